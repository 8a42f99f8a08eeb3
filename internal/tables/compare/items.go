package compare

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// An item's key is a byte for its kind, the packed names of some columns, and their values. It may outlive
// the definitions that it was made under, in a state file too: the names tell whether it still means a row.
const (
	// keyedRow is followed by a tables.Key.
	keyedRow = 'k'
	// keylessRow is followed by a packed image of the copied columns. Its names are only a checksum, since they are many.
	keylessRow = 'c'
	// referrers are the rows whose foreign key has a value, given as a tables.Key.
	referrers = 'r'
)

// An itemKey is the Key of a finder.Item, taken apart.
type itemKey struct {
	kind          byte
	names, values string
}

func (k itemKey) in(unit string) finder.Item {
	return finder.Item{Unit: unit, Key: string(append(tables.AppendPacked([]byte{k.kind}, k.names), k.values...))}
}

func parseItemKey(item finder.Item) itemKey {
	names, values := tables.CutPacked(item.Key[1:])
	return itemKey{kind: item.Key[0], names: names, values: values}
}

// No column's name has a NUL.
func joinNames(names []string) string { return strings.ToLower(strings.Join(names, "\x00")) }

func (k itemKey) columnNames() []string { return strings.Split(k.names, "\x00") }

// rowKey returns the key of a row's item. A column may be nil if it is not known.
func rowKey(kind byte, names []string, columns []*tables.Column, values []wire.Value) itemKey {
	key := itemKey{kind: kind, names: joinNames(names)}
	if kind != keylessRow {
		key.values = string(packValues(columns, values))
		return key
	}
	image := make(tables.Image, len(values))
	for i, value := range values {
		if image[i] = value; value.Form == wire.Number || value.Form == wire.String {
			image[i] = wire.Value{Form: wire.String, Text: canonical(columns[i], value)}
		}
	}
	key.names = string(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(key.names))))
	key.values = string(image.Pack())
	return key
}

func canonical(column *tables.Column, value wire.Value) string {
	if column == nil {
		return value.Text
	}
	return column.Canonical(value.Text)
}

func packValues(columns []*tables.Column, values []wire.Value) tables.Key {
	var packed []byte
	for i, value := range values {
		packed = tables.AppendPacked(packed, canonical(columns[i], value))
	}
	return tables.Key(packed)
}

func hasNull(values []wire.Value) bool {
	return slices.ContainsFunc(values, func(v wire.Value) bool { return v.Form == wire.Null })
}

// An identity is the columns whose values name a table's rows on one side.
type identity struct {
	kind    byte
	names   []string
	columns []*tables.Column
}

func (p *plan) identity(which finder.Side) identity {
	selection := p.side(which).selection
	id := identity{kind: keyedRow, columns: selection.Key.Own()}
	if p.isKeyless() {
		id = identity{kind: keylessRow, columns: selection.Copied.Own()}
	}
	id.names = namesOf(id.columns)
	return id
}

func namesOf(columns []*tables.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

func (id identity) keyOf(values []wire.Value) itemKey {
	return rowKey(id.kind, id.names, id.columns, values)
}

// blank returns what the keys of all its rows share.
func (id identity) blank() itemKey { return id.keyOf(nil) }

// Identify implements finder.Job.
func (j *LiveJob) Identify(d wire.Difference) (finder.Item, uint64) {
	row, _ := d.(wire.Row)
	if deferred, ok := d.(deferredRecord); ok {
		record, _ := wire.Parse([]byte(deferred.json), 0) // we have spelled it ourselves
		row, _ = record.Row()
	}
	return j.itemOf(row), stateOf(row)
}

// stateOf is never 0. For a row without a key, it is one more than its copies.
func stateOf(row wire.Row) uint64 {
	if row.Copies != nil {
		return uint64(*row.Copies) + 1
	}
	var packed []byte
	for _, field := range row.Row {
		packed = tables.AppendPacked(append(packed, byte(field.Form)), field.Text)
	}
	return xxh3.Hash(packed) | 1
}

func (j *LiveJob) itemOf(row wire.Row) finder.Item {
	kind, fields := byte(keyedRow), row.Key
	if row.Copies != nil {
		kind, fields = keylessRow, row.Row
	}
	names, columns, values := make([]string, len(fields)), make([]*tables.Column, len(fields)), make([]wire.Value, len(fields))
	p := j.layout.Load().byUnit[row.Table]
	for i, field := range fields {
		names[i], values[i] = field.Name, field.Value
		if p != nil {
			columns[i] = p.source.selection.Table.Column(field.Name)
		}
	}
	return rowKey(kind, names, columns, values).in(row.Table)
}

// ItemsOf implements finder.Job.
func (j *LiveJob) ItemsOf(_ context.Context, record wire.Record) ([]finder.Item, error) {
	row, err := record.Row()
	if err != nil {
		return nil, err
	}
	name, err := tables.ParseName(row.Table)
	if err != nil {
		return nil, err
	}
	l := j.layout.Load()
	unit := l.known[finder.Target][j.base.servers.Target.Fold(name)].Unit
	p := l.byUnit[unit]
	switch {
	case unit == "":
		return nil, fmt.Errorf("%s is %w", name, finder.ErrOutside)
	case p == nil: // its comparison tells what is wrong with it
		return []finder.Item{{Unit: unit}}, nil
	}
	id := p.identity(finder.Source)
	var items []finder.Item
	for _, fields := range []wire.Fields{slices.Concat(row.Key, row.Row), row.OldKey} {
		if len(fields) == 0 && len(items) > 0 {
			break
		}
		values, err := id.valuesIn(fields)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", unit, err)
		}
		items = append(items, id.keyOf(values).in(unit))
	}
	return items, nil
}

func (id identity) valuesIn(fields wire.Fields) ([]wire.Value, error) {
	values := make([]wire.Value, len(id.names))
	for i, name := range id.names {
		at := slices.IndexFunc(fields, func(f wire.Field) bool { return strings.EqualFold(f.Name, name) })
		if at < 0 {
			return nil, fmt.Errorf("the record has no value for %s, by which rows are identified; give the --key and the column flags that made it", name)
		}
		values[i] = fields[at].Value
	}
	if id.kind == keyedRow && hasNull(values) {
		return nil, errors.New("the record's key has a NULL")
	}
	return values, nil
}

// Describe implements finder.Job.
func (j *LiveJob) Describe(item finder.Item) string {
	p := j.layout.Load().byUnit[item.Unit]
	if item.Key == "" || p == nil {
		return item.Unit
	}
	key, id := parseItemKey(item), p.identity(finder.Source)
	if key.kind == keylessRow && key.names == id.blank().names {
		return fmt.Sprintf("%s %.200s", item.Unit, p.fieldsOf(tables.UnpackImage([]byte(key.values))))
	}
	if columns := columnsNamed(p.source.selection.Table, key.columnNames()); key.kind != keylessRow && columns != nil {
		return item.Unit + " " + tables.Key(key.values).Fields(columns).String()
	}
	return "a row of " + item.Unit
}

// fieldsOf spells the image of a row without a key as a record has it.
func (p *plan) fieldsOf(image tables.Image) wire.Fields {
	fields := make(wire.Fields, len(image))
	for i, column := range p.target.selection.Copied.Own() {
		fields[i] = wire.Field{Name: column.Name, Value: image[i]}
		if image[i].Form == wire.String {
			fields[i].Value = p.source.selection.Copied[i].Own.Value(image[i].Text)
		}
	}
	return fields
}
