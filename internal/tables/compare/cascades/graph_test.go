package cascades

import (
	"slices"
	"testing"

	"syncpipe/internal/tables"
)

func addKey(g *Graph, parent, child Table, onDelete tables.Rule) {
	g.Add(0, parent, child, &tables.ForeignKey{ParentColumns: []string{"id"}, ChildColumns: []string{"up"}, OnDelete: onDelete, OnUpdate: "RESTRICT"})
}

func always(*Link) bool { return true }

func TestACascadeGoesOnOnlyThroughRowsThatItDeletes(t *testing.T) {
	a, b, c := Table{Unit: "a"}, Table{Unit: "b"}, Table{Unit: "c"}
	for rule, want := range map[tables.Rule][]string{tables.Cascade: {"a", "b", "c"}, "SET NULL": {"a", "b"}, "RESTRICT": {"a"}} {
		g := New()
		addKey(g, a, b, rule)
		addKey(g, b, c, tables.Cascade)
		g.Trace(always, always)
		if got, chained := g.Reach(a), g.From(b)[0].Chained; !slices.Equal(got, want) || chained != (rule == tables.Cascade) {
			t.Errorf("%s reaches %q, want %q; chained: %t", rule, got, want, chained)
		}
	}
}

func TestAllBeyondABreakInTheTrailIsUntraced(t *testing.T) {
	a, outside, c, d := Table{Unit: "a"}, Table{Name: tables.Name{Table: "b"}}, Table{Unit: "c"}, Table{Unit: "d"}
	g := New()
	for _, pair := range [][2]Table{{a, outside}, {outside, c}, {c, d}, {d, d}} {
		addKey(g, pair[0], pair[1], tables.Cascade)
	}
	g.Trace(always, always)
	if got := g.From(a)[0].Untraced; !slices.Equal(got, []string{"c", "d"}) {
		t.Errorf("from above the break: %q", got)
	}
	if got := g.From(outside)[0].Untraced; got != nil {
		t.Errorf("from the table outside, whose own changes are logged: %q", got)
	}
}
