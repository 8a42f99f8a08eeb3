package tables

import "testing"

func TestAKeyIsEnforcedByAnIndexWithinIt(t *testing.T) {
	a, b, c := NewColumn("a", "int", ""), NewColumn("b", "int", ""), NewColumn("c", "int", "")
	table := &Table{Columns: []*Column{a, b, c}, Unique: [][]*Column{{a, b}}}
	for _, test := range []struct {
		key  []*Column
		want bool
	}{
		{[]*Column{b, a}, true},
		{[]*Column{a, b, c}, true},
		{[]*Column{a}, false},
		{[]*Column{a, c}, false},
	} {
		if got := table.Enforces(test.key); got != test.want {
			t.Errorf("%s: got %v", NameList(test.key), got)
		}
	}
}
