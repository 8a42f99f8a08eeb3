package rowdiff

import (
	"testing"

	"syncpipe/internal/tables"
)

func pairOf(own, other string) tables.Pairs {
	return tables.Pairs{{Own: tables.NewColumn("c", own, "utf8mb4_bin"), Other: tables.NewColumn("c", other, "utf8mb4_bin")}}
}

func TestValuesAreEqualHoweverTheyAreSpelled(t *testing.T) {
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
		{"set('a','b')", "set('b','a')", "a,b", "b,a", true},
	} {
		pair := pairOf(c.own, c.other)
		if !pair[0].ComparedByValue() {
			t.Errorf("%s against %s is left to the hash", c.own, c.other)
		}
		a, b := digestValues(pair, [][]byte{[]byte(c.a)}), digestValues(pair.Flipped(), [][]byte{[]byte(c.b)})
		if (a == b) != c.equal {
			t.Errorf("%s against %s: equal is %t", c.a, c.b, a == b)
		}
	}
}

func TestNullIsNotTheEmptyString(t *testing.T) {
	pair := pairOf("int(11)", "varchar(5)")
	if digestValues(pair, [][]byte{nil}) == digestValues(pair, [][]byte{{}}) {
		t.Error("they have one digest")
	}
}
