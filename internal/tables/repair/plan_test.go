package repair

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A tree is a table (id, place UNIQUE, parent REFERENCES id).
type tree struct {
	*table
	shape *shape
}

func newTree(t *testing.T) tree {
	t.Helper()
	id, place, parent := tables.NewColumn("id", "int", ""), tables.NewColumn("place", "int", ""), tables.NewColumn("parent", "int", "")
	name := tables.Name{Database: "d", Table: "tree"}
	all := []*tables.Column{id, place, parent}
	made := &table{Table: &tables.Table{Name: name, Columns: all, Unique: [][]*tables.Column{{id}, {place}}}, id: name, watched: all}
	key := &tables.ForeignKey{Child: name, Parent: name}
	up, badUp := made.link(key, []string{"parent"}, name, []string{"id"})
	down, badDown := made.link(key, []string{"id"}, name, []string{"parent"})
	if err := errors.Join(badUp, badDown); err != nil {
		t.Fatal(err)
	}
	made.parents, made.children = []link{up}, []link{down}
	return tree{made, &shape{keyColumns: all[:1], written: all}}
}

func row(numbers ...int) image {
	var values image
	for _, n := range numbers {
		values = append(values, wire.Value{Form: wire.Number, Text: strconv.Itoa(n)})
	}
	return values
}

func (tr tree) change(before, after image) *change {
	c := &change{table: tr.table, shape: tr.shape, op: wire.Update, before: before, values: after}
	if c.key = tr.tuple(after, c.keyColumns); after == nil {
		c.op, c.key = wire.Delete, tr.tuple(before, c.keyColumns)
	}
	return c
}

func TestAPassNamesNoRowTwice(t *testing.T) {
	tr := newTree(t)
	var changes []*change
	for _, id := range []int{1, 2, 1, 2, 3, 4} {
		changes = append(changes, tr.change(nil, row(id, 0, 0)))
	}
	changes[5].oldKey = changes[4].key
	if got := passes(changes); !slices.EqualFunc(got, [][]*change{changes[:2], changes[2:5], changes[5:]}, slices.Equal) {
		t.Errorf("got %d passes: %v", len(got), got)
	}
}

func TestChunksKeepToBothLimits(t *testing.T) {
	got := slices.Collect(chunks([]int{1, 1, 1, 1, 6, 20, 5, 5}, 3, 10, func(size int) int { return size }))
	if want := "[[1 1 1] [1 6] [20] [5 5]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAHeldChangeNeverUndoesALaterOne(t *testing.T) {
	tr := newTree(t)
	changes := []*change{tr.change(row(1, 0, 0), nil), tr.change(row(2, 0, 0), nil), tr.change(nil, row(1, 0, 0))}
	(&Target{}).postpone(changes, streaming)
	supersede(changes)
	if got := []verdict{changes[0].verdict, changes[1].verdict, changes[2].verdict}; !slices.Equal(got, []verdict{needless, referenced, clean}) {
		t.Errorf("got the verdicts %v", got)
	}
}

func TestAStoppedChangeStopsAllThatNeedIt(t *testing.T) {
	tr := newTree(t)
	needing := []*change{
		tr.change(row(1, 1, 50), row(1, 99, 0)), // stopped
		tr.change(row(2, 2, 0), row(2, 1, 0)),   // wants its place
		tr.change(nil, row(3, 2, 0)),            // wants the place of that one
		tr.change(nil, row(4, 4, 3)),            // is a child of that one
		tr.change(row(50, 50, 51), nil),         // is the parent that it was to leave
		tr.change(row(51, 51, 0), nil),          // is the parent of that one
	}
	free := []*change{
		tr.change(row(7, 7, 0), row(7, 8, 0)), tr.change(row(8, 8, 0), row(8, 7, 0)),
		tr.change(nil, row(9, 9, 1)), // its parent is there either way
	}
	needing[0].stop(blocked, errTaken(nil))
	all := slices.Concat(needing, free)
	stopDependents(all)
	for i, c := range all {
		if want := i < len(needing); isStopped(c) != want {
			t.Errorf("change %d: stopped is %v, for %v", i, !want, c.reason)
		}
	}
}
