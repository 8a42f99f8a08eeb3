package mysql

import (
	"testing"

	"syncpipe/internal/tables"
)

func keyOf(columns []*tables.Column, texts ...string) tables.Key {
	cells := make([][]byte, len(texts))
	for i, text := range texts {
		cells[i] = []byte(text)
	}
	return tables.KeyOf(columns, cells)
}

func TestConditionsOnKeys(t *testing.T) {
	var (
		pair    = []*tables.Column{tables.NewColumn("a", "int", ""), tables.NewColumn("b", "varchar(9)", "utf8mb4_bin")}
		latin   = []*tables.Column{tables.NewColumn("l", "char(9)", "latin1_bin")}
		decimal = []*tables.Column{tables.NewColumn("d", "decimal(30,2)", "")}
		enum    = []*tables.Column{tables.NewColumn("e", "enum('z','a','m')", "utf8mb4_bin").Ordered()}
	)
	for want, st := range map[string]*Statement{
		"`a` IN (1,-2)": SQL().In(pair[:1], keyOf(pair[:1], "1"), keyOf(pair[:1], "-2")),
		"(`a`=1 AND `b`='x' OR `a`=2 AND `b`='')":               SQL().In(pair, keyOf(pair, "1", "x"), keyOf(pair, "2", "")),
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
