package repair

import (
	"fmt"
	"testing"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A testTable makes changes, which their lines tell apart.
type testTable struct {
	table     *tables.LinkedTable
	columnSet *columnSet
}

func newTestTable(depth int) testTable {
	return testTable{&tables.LinkedTable{Table: &tables.Table{}, Depth: depth}, &columnSet{}}
}

func (t testTable) change(line int64, op wire.Op) *change {
	c := &change{table: t.table, columnSet: t.columnSet, line: line, op: op}
	if op != wire.Create {
		c.before = tables.Image{}
	}
	return c
}

func expectStatements(t *testing.T, changes []*change, want string) {
	t.Helper()
	var got [][]int64
	for statement := range statements(arrange(changes), 1<<20) {
		var lines []int64
		for _, c := range statement {
			lines = append(lines, c.line)
		}
		got = append(got, lines)
	}
	if fmt.Sprint(got) != want {
		t.Errorf("the statements hold the lines %v, want %s", got, want)
	}
}

func TestChildrenAreDeletedFirstAndCreatedLast(t *testing.T) {
	parent, child := newTestTable(0), newTestTable(1)
	expectStatements(t, []*change{
		child.change(1, wire.Create), parent.change(2, wire.Create), parent.change(3, wire.Delete),
		child.change(4, wire.Delete), child.change(5, wire.Create),
	}, "[[4] [3] [2] [1 5]]")
}

func TestUpdatesFreeValuesBeforeInserts(t *testing.T) {
	table := newTestTable(0)
	renaming := table.change(4, wire.Update)
	renaming.renames = true
	expectStatements(t, []*change{table.change(1, wire.Create), table.change(2, wire.Update), table.change(3, wire.Update), renaming}, "[[4] [2 3] [1]]")
}

func TestALevelOfTheOrderOutranksTheKindOfChange(t *testing.T) {
	table := newTestTable(0)
	late := table.change(1, wire.Delete)
	late.placement.Level = 1
	expectStatements(t, []*change{late, table.change(2, wire.Update)}, "[[2] [1]]")
}
