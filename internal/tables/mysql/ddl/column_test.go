package ddl

import "testing"

func TestColumnsAreComparedByMeaning(t *testing.T) {
	const jsonCheck = " CHECK (json_valid(`c`))"
	for _, c := range []struct {
		source, target string
		same           bool
	}{
		{"year(4)", "year", true},
		{"year(2)", "year(4)", false},
		{"varbinary(2) DEFAULT 0x6162", "varbinary(2) DEFAULT 'ab'", true},
		{"int DEFAULT (0x31 + 0)", "int DEFAULT ('1' + 0)", false},
		{"json", "longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin" + jsonCheck, true},
		{"json", "longtext CHARACTER SET latin1" + jsonCheck, false},
	} {
		table := func(column string) *Definition { return mustParse(t, "CREATE TABLE t (`c` "+column+")") }
		comparison := Comparison{Skips: func(string) bool { return false }}
		if changes := comparison.Compare(table(c.source), table(c.target)).Changes; (len(changes) == 0) != c.same {
			t.Errorf("%s against %s: got the changes %q", c.source, c.target, changes)
		}
	}
}

func TestAQuestionMarkThatMayHideACharacterIsNoted(t *testing.T) {
	for item, want := range map[string]int{
		"`c` varchar(4) DEFAULT '?'":                      1,
		"`c` set('a','?')":                                1,
		"CONSTRAINT `k` CHECK ((`c` <> _utf8mb4'????'))":  1,
		"CONSTRAINT `k` CHECK ((`c` <> _utf8mb4'?'))":     0,
		"`c` varchar(4) CHARACTER SET latin1 DEFAULT '?'": 0,
		"`c` varchar(4) COMMENT 'why?'":                   0,
	} {
		if notes := mustParse(t, "CREATE TABLE t ("+item+") CHARSET=utf8mb4").HiddenCharacters(); len(notes) != want {
			t.Errorf("%s: got %q, want %d", item, notes, want)
		}
	}
}
