package tables

import (
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	exact := func(n Name) Name { return n }
	for _, c := range []struct {
		pattern, table string
		want           bool
	}{
		{"shop.log_*", "log_2024", true},
		{"log_*", "log_", true},
		{"sh*.l?g", "lög", true},
		{"log_*", "logs", false},
		{"log", "log_1", false},
		{"other.*", "log", false},
		{"LOG", "log", false},
		{"[a]+*", "[a]+b", true},
		{`a\*`, `a\b`, true},
		{"`a*`", "ab", false},
		{"`a*`", "a*", true},
		{"shop.`a.b`", "a.b", true},
	} {
		pattern, err := ParsePattern(c.pattern)
		if err != nil || pattern.Matches(Name{"shop", c.table}, exact) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
	lower := func(n Name) Name { return Name{strings.ToLower(n.Database), strings.ToLower(n.Table)} }
	if !(Pattern{"Shop", "LOG*"}).Matches(Name{"shop", "Logs"}, lower) {
		t.Error("letter case counts on a server that folds it")
	}
}

func TestCutColumn(t *testing.T) {
	for text, want := range map[string]string{
		"t.c": "* t c", "d.t.c": "d t c", "`a.b`.`c.d`": "* `a.b` c.d", "c": "", "`a.b`": "", "a.b.c.d": "", "t.": "",
	} {
		got := ""
		if table, column, ok := CutColumn(text); ok {
			got = string(table.Database) + " " + string(table.Table) + " " + column
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
