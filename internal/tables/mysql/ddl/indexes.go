package ddl

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// isPlainIndex reports whether it only speeds up reading, and is on nothing but stored columns.
func (d *Definition) isPlainIndex(c Constraint) bool {
	table := d.Table("")
	isComputed := func(name string) bool { return table.Column(name) == nil || table.Column(name).Generated }
	return c.item.At(0).Is("KEY", "INDEX") && nameOf(c.item) != "" && !slices.ContainsFunc(c.Columns(), isComputed)
}

// PostponableIndexes returns those that are quicker to build after the rows. They are the plain ones that no other
// index follows: a server lists an added index last, and the order is to stay.
//
// Only InnoDB builds an index without copying the table. Without a primary key, any index may serve to find rows.
func (d *Definition) PostponableIndexes() []Constraint {
	if d.engine() != "innodb" || !d.HasPrimaryKey() || d.options.Find("SYSTEM", "VERSIONING") >= 0 {
		return nil
	}
	var last []Constraint
	for _, c := range d.Constraints() {
		if d.isPlainIndex(c) {
			last = append(last, c)
		} else if c.Kind == Index {
			last = nil
		}
	}
	return last
}

// LacksIndexes returns those whose names no index of the table has.
func (d *Definition) LacksIndexes(indexes []Constraint) []Constraint {
	own := d.Constraints()
	return slices.DeleteFunc(slices.Clone(indexes), func(index Constraint) bool {
		return slices.ContainsFunc(own, func(c Constraint) bool { return c.Kind == Index && strings.EqualFold(c.Label(), index.Label()) })
	})
}

// AddIndexes spells the part of an ALTER TABLE that adds them all in one pass.
func AddIndexes(indexes []Constraint) string {
	clauses := make([]string, len(indexes))
	for i, index := range indexes {
		clauses[i] = "ADD " + index.item.Line()
	}
	return strings.Join(clauses, ", ")
}

// DropIndexes spells the part of an ALTER TABLE that drops them.
func DropIndexes(indexes []Constraint) string {
	clauses := make([]string, len(indexes))
	for i, index := range indexes {
		clauses[i] = "DROP KEY " + tables.Quote(nameOf(index.item))
	}
	return strings.Join(clauses, ", ")
}
