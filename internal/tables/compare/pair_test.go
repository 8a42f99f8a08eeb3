package compare

import (
	"database/sql"
	"testing"

	"syncpipe/internal/tables"
)

func pairOf(own, other string) pair {
	return pair{tables.NewColumn("c", own, "utf8mb4_bin"), tables.NewColumn("c", other, "utf8mb4_bin")}
}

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
		if got := pairOf(c.own, c.other).padding(); got != c.want {
			t.Errorf("%s against %s: got %q, want %q", c.own, c.other, got, c.want)
		}
	}
}

func TestLooseValuesAreJudgedByValue(t *testing.T) {
	for _, c := range []struct {
		own, other, a, b string
		equal            bool
	}{
		{"json", "longtext", `{"a": 1.0, "b": [1, "é"]}`, `{"b":[1,"\u00e9"],"a":1}`, true},
		{"json", "longtext", `{"a": 2}`, `{"a":1,"a":2}`, true},
		{"json", "longtext", `[1, 2]`, `[2,1]`, false},
		{"json", "longtext", `[[1], 2]`, `[[1,2]]`, false},
		{"json", "longtext", `9007199254740993`, `9007199254740992`, false},
		{"json", "longtext", `"1"`, `1`, false},
		{"json", "longtext", `"null"`, `null`, false},
		{"json", "longtext", `1`, `1e0,`, false},
		{"double", "decimal(10,2)", "1.5", "1.50", true},
		{"int(11)", "varchar(5)", "7", "07", false},
	} {
		p := pairOf(c.own, c.other)
		a, b := digest([]pair{p}, []sql.RawBytes{[]byte(c.a)}), digest(flipped([]pair{p}), []sql.RawBytes{[]byte(c.b)})
		if !p.loose() || (a == b) != c.equal {
			t.Errorf("%s against %s: loose %t, equal %t, want equal %t", c.a, c.b, p.loose(), a == b, c.equal)
		}
	}
	p := []pair{pairOf("int(11)", "varchar(5)")}
	if digest(p, []sql.RawBytes{nil}) == digest(p, []sql.RawBytes{{}}) {
		t.Error("NULL equals the empty string")
	}
}
