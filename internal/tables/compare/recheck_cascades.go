package compare

import (
	"context"
	"maps"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/cascades"
	"syncpipe/internal/tables/mysql/reader"
	"syncpipe/internal/wire"
)

// maxReferrers bounds the memory of one recheck. Past so many rows, a table is compared whole.
const maxReferrers = 50_000

// findReferrers adds the rows that have one of the work's values in a foreign key, on either side.
func (r *recheck) findReferrers(ctx context.Context, p *plan, work *tableWork) error {
	for names, values := range work.referrers {
		for _, which := range p.sidesWithTable() {
			by := columnsNamed(p.side(which).selection.Table, itemKey{names: names}.columnNames())
			if by == nil || r.whole[p.name] {
				r.compareWhole(p.name)
				return nil
			}
			id, room := p.identity(which), maxReferrers-r.found
			lookup := reader.Lookup{Columns: id.columns, By: by, Values: values, SelectedOnly: true, Limit: room + 1}
			rows, err := p.side(which).reader().Within(p.keys).Find(ctx, lookup)
			if err != nil {
				return err
			}
			if len(rows) > room {
				r.compareWhole(p.name)
				return nil
			}
			r.found += len(rows)
			for _, row := range rows {
				key := id.keyOf(row).values
				suspect := work.rows[key]
				suspect.cascadedTo = true
				work.rows[key] = suspect
			}
		}
	}
	return nil
}

// followLinks goes on from some rows that have been looked at to the rows that refer to them. That is for two reasons.
// A cascade may have gone on through them. And before a record that can cascade, the children that have moved need theirs.
func (r *recheck) followLinks(ctx context.Context, p *plan, rows map[string]rowSuspect, mayCascade map[tables.Key]bool) error {
	for _, link := range r.layout.cascades.From(cascades.Table{Unit: p.name}) {
		child := link.Child.Unit
		if r.layout.byUnit[child] == nil || r.whole[child] {
			continue
		}
		if p.isKeyless() || !link.Searchable || !hasAll(p.source.selection.Compared, link.ParentColumns) {
			if len(mayCascade) > 0 && link.Acts {
				r.compareWhole(child)
			}
			continue
		}
		values, err := p.valuesInDoubt(ctx, link, rows, mayCascade)
		if err != nil {
			return err
		}
		for _, value := range values {
			if value != "" {
				r.addReferrers(child, itemKey{kind: referrers, names: joinNames(link.ChildColumns), values: string(value)})
			}
		}
	}
	return nil
}

// valuesInDoubt returns the values of a link's parents whose children are to be looked at. Some may be "", for none.
func (p *plan) valuesInDoubt(ctx context.Context, link *cascades.Link, rows map[string]rowSuspect, mayCascade map[tables.Key]bool) ([]tables.Key, error) {
	keys := slices.Collect(maps.Keys(mayCascade))
	if !link.Chained {
		inTarget, err := p.referencedValues(ctx, finder.Target, link, keys)
		return slices.Collect(maps.Values(inTarget)), err
	}
	for key := range rows {
		keys = append(keys, tables.Key(key))
	}
	var found [2]map[tables.Key]tables.Key
	for _, which := range p.sidesWithTable() {
		var err error
		if found[which], err = p.referencedValues(ctx, which, link, keys); err != nil {
			return nil, err
		}
	}
	inSource, inTarget := found[finder.Source], found[finder.Target]
	var values []tables.Key
	for _, key := range slices.Concat(keys, slices.Collect(maps.Keys(inSource)), slices.Collect(maps.Keys(inTarget))) {
		switch {
		case inSource[key] == "" && inTarget[key] == "":
			values = append(values, p.valueInKey(link, key))
		case inSource[key] != inTarget[key] || rows[string(key)].cascadedTo || mayCascade[key]:
			values = append(values, inSource[key], inTarget[key])
		}
	}
	return values, nil
}

// referencedValues returns the value that each of some rows offers to a link, by the row's key as it is stored.
func (p *plan) referencedValues(ctx context.Context, which finder.Side, link *cascades.Link, keys []tables.Key) (map[tables.Key]tables.Key, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	from := p.side(which)
	key, referenced := from.selection.Key.Own(), columnsNamed(from.selection.Table, link.ParentColumns)
	rows, err := from.reader().Find(ctx, reader.Lookup{Columns: slices.Concat(key, referenced), By: key, Values: keys})
	values := make(map[tables.Key]tables.Key, len(rows))
	for _, row := range rows {
		if value := row[len(key):]; !hasNull(value) {
			values[packValues(key, row[:len(key)])] = packValues(referenced, value)
		}
	}
	return values, err
}

// valueInKey returns "" unless the link refers to columns of the key.
func (p *plan) valueInKey(link *cascades.Link, key tables.Key) tables.Key {
	columns := p.source.selection.Key.Own()
	referenced := columnsNamed(&tables.Table{Columns: columns}, link.ParentColumns)
	fields, values := key.Fields(columns), make([]wire.Value, len(referenced))
	for i, column := range referenced {
		values[i] = fields[slices.Index(columns, column)].Value
	}
	return packValues(referenced, values)
}
