package multiset

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A row has two names here. Its group stands for the values of its compared columns, and decides whether the sides
// differ. Its spelling stands for all that a record holds, as the target stores it, which is what apply counts.
// A group has several spellings if a column is only copied, or if the target keeps JSON as text.

// A count is how many copies the sides have of a group, or of a spelling.
type count struct {
	source, target int64
	// outside are further copies in the target, which its condition leaves out.
	outside int64
}

func (c count) pack(dst []byte) []byte {
	return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, c.source), c.target), c.outside)
}

// addPacked adds the count at the start of data, and returns what follows it.
func (c *count) addPacked(data []byte) (rest []byte) {
	for _, sum := range []*int64{&c.source, &c.target, &c.outside} {
		n, size := binary.Varint(data)
		*sum, data = *sum+n, data[size:]
	}
	return data
}

// rowCounts gathers the rows of the second look, on disk if they are many.
type rowCounts struct {
	table Table
	out   Output
	// entries has two for each row: a count under its group, and a count with its values under its group and its spelling.
	// So a group's total is known before its first spelling.
	entries *spill.Sorter
	// compared says of each copied column whether it is compared.
	compared []bool
	// comparesAll says that the rows of a group are alike in all that the target stores.
	comparesAll bool

	anyInTarget bool
	// uncopyable is the first row of the source that no record can hold.
	uncopyable wire.Fields
}

func newRowCounts(table Table, out Output) *rowCounts {
	r := &rowCounts{table: table, out: out, entries: spill.NewSorter(sorterMemory)}
	selection := table.Target.Selection
	for _, p := range selection.Copied {
		r.compared = append(r.compared, slices.Contains(selection.Compared, p))
	}
	compared := selection.Compared.Own()
	r.comparesAll = !slices.ContainsFunc(selection.Table.Columns, func(c *tables.Column) bool { return !c.Generated && !slices.Contains(compared, c) })
	return r
}

func (r *rowCounts) close() { r.entries.Close() }

func (r *rowCounts) add(side int, copies tables.RowCopies) error {
	return r.spell(side, copies, r.entries.Add)
}

// spell gives the entries for some copies to addEntry.
func (r *rowCounts) spell(side int, copies tables.RowCopies, addEntry func(key, value []byte) error) error {
	columns := r.table.sides()[side].Selection.Copied
	values := make(tables.Image, len(columns))
	var group, spelling []byte
	for i, p := range columns {
		values[i] = copies.Row.Value(i, p.Own)
		if r.compared[i] {
			group = p.AppendCanonical(group, values[i])
		}
		spelling = r.spelledAs(i).AppendCanonical(spelling, values[i])
	}
	counted := count{source: copies.Selected}
	switch {
	case side == target:
		counted, r.anyInTarget = count{target: copies.Selected, outside: copies.Count - copies.Selected}, true
	case copies.Selected == 0:
		return nil
	case copies.Row.Lossy && r.uncopyable == nil:
		r.uncopyable = r.fields(values)
		return nil
	case copies.Row.Lossy:
		return nil
	}
	key, packed := spill.HashOf(group).Append(nil), counted.pack(nil)
	if err := addEntry(key, packed); err != nil {
		return err
	}
	return addEntry(spill.HashOf(spelling).Append(key), append(packed, values.Pack()...))
}

// spelledAs returns a pair that tells a copied column's values apart as the target does.
func (r *rowCounts) spelledAs(place int) tables.Pair {
	p := r.table.Target.Selection.Copied[place]
	if p.Own.Class == tables.Text && !p.Own.IsSet() {
		p.Other = p.Own // the source's may be JSON
	}
	return p
}

func (r *rowCounts) fields(values tables.Image) wire.Fields {
	fields := make(wire.Fields, len(values))
	for i, p := range r.table.Target.Selection.Copied {
		fields[i] = wire.Field{Name: p.Own.Name, Value: values[i]}
	}
	return fields
}

// report prints the deletes first, since they free the unique values that a changed row needs.
func (r *rowCounts) report(ctx context.Context) error {
	if r.uncopyable != nil {
		r.out.Fault(fmt.Errorf("the source's row %.200s of %s has bytes that don't convert to Unicode and back, so it can't be copied, "+
			"nor told from the target's extra rows, which are left out; correct such rows or the column's character set",
			r.uncopyable, r.table.Source.Selection.Table.Name))
	}
	if r.anyInTarget && r.uncopyable == nil && r.out.Wants(wire.Delete) {
		if err := r.reportOp(ctx, wire.Delete); err != nil {
			return err
		}
	}
	if r.out.Wants(wire.Create) {
		return r.reportOp(ctx, wire.Create)
	}
	return nil
}

// A run is the entries that share a key, summed up.
type run struct {
	key   []byte
	count count
	// values are those of the last entry, packed.
	values []byte
}

func (r *rowCounts) eachRun(ctx context.Context, each func(run) error) error {
	var current run
	for entry, err := range r.entries.All() {
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		if current.key != nil && !bytes.Equal(entry.Key, current.key) {
			if err := each(current); err != nil {
				return err
			}
			current = run{}
		}
		current.key, current.values = entry.Key, current.count.addPacked(entry.Value)
	}
	if current.key == nil {
		return nil
	}
	return each(current)
}

func (r *rowCounts) reportOp(ctx context.Context, op wire.Op) error {
	// left is how many copies of the present group are still to be added or removed.
	var left int64
	var ambiguous bool
	var group count
	return r.eachRun(ctx, func(current run) error {
		if len(current.key) == spill.HashSize {
			group, left = current.count, current.count.difference(op)
			ambiguous = current.count.isAmbiguous(op, r.comparesAll)
			return nil
		}
		if ambiguous {
			r.out.Fault(fmt.Errorf("%s has copies of the row %.200s that its condition leaves out, and without a key no record can tell them from the others; "+
				"compare the columns that the condition reads, or drop it", r.table.Name, r.fields(tables.UnpackImage(current.values))))
			left, ambiguous = 0, false
		}
		share := min(left, current.count.difference(op))
		if share <= 0 {
			return nil
		}
		left -= share
		held := current.count.target + current.count.outside
		record := wire.Row{Op: op, Table: r.table.Name, Row: r.fields(tables.UnpackImage(current.values)), Copies: new(held + share)}
		if op == wire.Delete {
			record.Copies, record.Surplus = new(held-share), share
		} else if slices.Contains(r.compared, false) {
			record.Alike = group.source
		}
		if r.table.CatchUp != nil {
			record.Seen = string(tables.SeenCopies(held))
		}
		return r.out.FoundCopies(ctx, record)
	})
}

// difference is how many copies an op has to add or remove, if it is above 0. A copy outside the target's condition
// is not missing, and is never removed.
func (c count) difference(op wire.Op) int64 {
	if op == wire.Delete {
		return c.target - c.source
	}
	return c.source - c.target - c.outside
}

// isAmbiguous reports whether a group needs the op, but apply would count, or remove, the copies outside the condition too.
func (c count) isAmbiguous(op wire.Op, comparesAll bool) bool {
	if op == wire.Delete {
		return c.outside > 0 && c.target > c.source
	}
	return c.outside > 0 && c.source > c.target && !comparesAll
}
