package compare

import (
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/cascades"
	"syncpipe/internal/tables/mysql/binlog"
	"syncpipe/internal/wire"
)

// A rowMapper turns the changed rows of one table into items: the row's own, and the referrers of the values that it gives up.
type rowMapper struct {
	// columns are those that the feed is asked for. A cellList has places among them.
	columns []*tables.Column
	// unit is "" for a table outside the job.
	unit     string
	identity identity
	own      cellList
	// compared is nil unless an update could leave all that matters as it is.
	compared cellList
	links    []mappedLink
	// unreadable says that the table is not as the layout has it, so that any change stands for all the units in its reach.
	unreadable bool
	reach      []string
}

type cellList []int

type mappedLink struct {
	*cascades.Link
	columns []*tables.Column
	cells   cellList
}

func newRowMapper(l *layout, side finder.Side, known cascades.Table, table *tables.Table) *rowMapper {
	m := &rowMapper{unit: known.Unit, reach: l.cascades.Reach(known)}
	if p := l.byUnit[known.Unit]; p != nil {
		m.identity = p.identity(side)
		m.own = m.ask(table, m.identity.names)
		selection := p.side(side).selection
		compared := selection.Compared.Own()
		isGenerated := func(c *tables.Column) bool { return c.Generated }
		if len(compared) < len(table.Columns) && selection.Where == "" && !slices.ContainsFunc(compared, isGenerated) {
			m.compared = m.ask(table, namesOf(compared))
		}
	} else if known.Unit != "" {
		m.unreadable = true
	}
	for _, link := range l.cascades.From(known) {
		if link.Acts {
			m.links = append(m.links, mappedLink{link, columnsNamed(table, link.ParentColumns), m.ask(table, link.ParentColumns)})
		}
	}
	return m
}

func (m *rowMapper) ask(table *tables.Table, names []string) cellList {
	columns := columnsNamed(table, names)
	m.unreadable = m.unreadable || columns == nil
	var places cellList
	for _, column := range columns {
		if !slices.Contains(m.columns, column) {
			m.columns = append(m.columns, column)
		}
		places = append(places, slices.Index(m.columns, column))
	}
	return places
}

func (m *rowMapper) mapping() binlog.Mapping {
	return binlog.Mapping{Columns: m.columns, Items: m.items}
}

func (m *rowMapper) items(row binlog.Row) (items []finder.Item, ok bool) {
	if m.unreadable {
		return wholeUnits(m.reach), true
	}
	images := [][]binlog.Cell{row.Before, row.After}
	if m.unit != "" && (m.compared == nil || !m.compared.unchangedIn(row)) {
		for _, image := range images {
			values, known := m.own.valuesIn(image)
			switch {
			case !known:
				return nil, false
			case image == nil:
				continue
			case m.identity.kind == keyedRow && hasNull(values): // the comparison tells if that is a fault
				return nil, false
			}
			items = append(items, m.identity.keyOf(values).in(m.unit))
		}
	}
	for _, link := range m.links {
		// A new parent has no children yet, unless it takes the place of one that a cascade has removed.
		isInsert := row.Before == nil
		if link.cells.unchangedIn(row) || isInsert && (!link.Chained || m.unit == "") {
			continue
		}
		if !isInsert {
			items = append(items, wholeUnits(link.Untraced)...)
		}
		for _, image := range images {
			values, known := link.cells.valuesIn(image)
			if !known {
				return nil, false
			}
			if image != nil && link.Searchable && !hasNull(values) {
				items = append(items, rowKey(referrers, link.ChildColumns, link.columns, values).in(link.Child.Unit))
			}
		}
	}
	return slices.Compact(items), true
}

func wholeUnits(units []string) []finder.Item {
	items := make([]finder.Item, len(units))
	for i, unit := range units {
		items[i].Unit = unit
	}
	return items
}

// valuesIn returns none for no image.
func (list cellList) valuesIn(image []binlog.Cell) (values []wire.Value, known bool) {
	if image == nil {
		return nil, true
	}
	values = make([]wire.Value, len(list))
	for i, place := range list {
		if !image[place].Known {
			return nil, false
		}
		values[i] = image[place].Value
	}
	return values, true
}

// unchangedIn reports whether a row is an update that is sure to have left these cells as they were.
func (list cellList) unchangedIn(row binlog.Row) bool {
	if row.Before == nil || row.After == nil {
		return false
	}
	return !slices.ContainsFunc(list, func(place int) bool {
		before, after := row.Before[place], row.After[place]
		isSame := after.Untouched || before.Known && after.Known && before.Value == after.Value
		return !isSame
	})
}
