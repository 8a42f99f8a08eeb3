package tables

import (
	"database/sql"
	"strings"
	"testing"
)

func keyOf(columns []*Column, texts ...string) Key {
	cells := make([]sql.RawBytes, len(texts))
	for i, text := range texts {
		cells[i] = sql.RawBytes(text)
	}
	return KeyOf(columns, cells)
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	columns := []*Column{NewColumn("a", "varbinary(999)", ""), NewColumn("b", "varbinary(9)", "")}
	seen := map[Key]bool{}
	for _, parts := range [][]string{{"ab", "c"}, {"a", "bc"}, {"", "abc"}, {"abc", ""}, {"AB", "c"}, {"a\x01", ""}, {strings.Repeat("\xff", 300), "c"}} {
		key := keyOf(columns, parts...)
		if fields := key.Fields(columns); seen[key] || fields[0].Text != parts[0] || fields[1].Text != parts[1] {
			t.Errorf("%q is taken, or came back as %v", parts, fields)
		}
		seen[key] = true
	}
}

func TestConditionsOnKeys(t *testing.T) {
	var (
		pair    = []*Column{NewColumn("a", "int", ""), NewColumn("b", "varchar(9)", "utf8mb4_bin")}
		latin   = []*Column{NewColumn("l", "char(9)", "latin1_bin")}
		decimal = []*Column{NewColumn("d", "decimal(30,2)", "")}
		enum    = []*Column{NewColumn("e", "enum('z','a','m')", "utf8mb4_bin").Ordered()}
	)
	for want, st := range map[string]*Statement{
		"`a` IN (1,-2)": SQL().In("", pair[:1], keyOf(pair[:1], "1"), keyOf(pair[:1], "-2")),
		"(t.`a`=1 AND t.`b`='x' OR t.`a`=2 AND t.`b`='')":       SQL().In("t.", pair, keyOf(pair, "1", "x"), keyOf(pair, "2", "")),
		"(`a`>1 OR `a`=1 AND (`b`>'x'))":                        SQL().After(pair, keyOf(pair, "1", "x")),
		"(`a`<1 OR `a`=1 AND (`b`<='x'))":                       SQL().UpTo(pair, keyOf(pair, "1", "x")),
		"(`l`>CONVERT('é' USING latin1) COLLATE `latin1_bin`)":  SQL().After(latin, keyOf(latin, "é")),
		"(`d`>CAST('12345678901234567890.5' AS DECIMAL(65,1)))": SQL().After(decimal, keyOf(decimal, "12345678901234567890.50")),
		"(`e` IN (0,1,2))":                                      SQL().UpTo(enum, keyOf(enum, "2")),
		"(`e` IN (3))":                                          SQL().After(enum, keyOf(enum, "2")),
		"(FALSE)":                                               SQL().After(enum, keyOf(enum, "3")),
	} {
		if got := string(st.Script()); got != want+";\n" {
			t.Errorf("got %swant %s", got, want)
		}
	}
}
