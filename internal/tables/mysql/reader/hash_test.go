package reader

import (
	"testing"

	"syncpipe/internal/tables"
)

func TestNarrowTypesArePadded(t *testing.T) {
	for _, c := range []struct{ own, other, want string }{
		{"int(11)", "decimal(10,2)", ".00"},
		{"decimal(10,1)", "decimal(10,3)", "00"},
		{"decimal(10,3)", "decimal(10,1)", ""},
		{"date", "datetime(2)", " 00:00:00.00"},
		{"timestamp", "datetime", ""},
		{"time", "time(6)", ".000000"},
		{"time", "datetime(6)", ""},
	} {
		pair := tables.Pair{Own: tables.NewColumn("c", c.own, ""), Other: tables.NewColumn("c", c.other, "")}
		if got := padding(pair); got != c.want {
			t.Errorf("%s against %s: got %q, want %q", c.own, c.other, got, c.want)
		}
	}
}
