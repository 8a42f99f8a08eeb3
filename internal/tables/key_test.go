package tables

import (
	"strings"
	"testing"
)

func keyOf(columns []*Column, texts ...string) Key {
	cells := make([][]byte, len(texts))
	for i, text := range texts {
		cells[i] = []byte(text)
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
