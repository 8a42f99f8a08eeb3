package mysql

import (
	"testing"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

func TestAValueStaysAValueInAScript(t *testing.T) {
	for _, c := range []struct {
		columnType string
		form       wire.Form
		text, want string
	}{
		{"int", wire.Null, "", "NULL"},
		{"text", wire.String, "NULL", "'NULL'"},
		{"bit(64)", wire.String, "18446744073709551615", "18446744073709551615"},
		{"year", wire.String, "0", "0"},
		{"int", wire.String, "1 OR 1", "'1 OR 1'"},
		{"text", wire.Number, "1e3", "'1e3'"},
		{"text", wire.String, "it's \\ é?\r\n", `'it''s \\ é?\r\n'`},
		{"text", wire.String, "\x1b\x00", "_utf8mb4 X'1b00'"},
		{"text", wire.String, "\xff", "_binary X'ff'"},
		{"blob", wire.String, "", "_binary X''"},
	} {
		column := tables.NewColumn("why?", c.columnType, "")
		got := SQL(column.Quoted(), "=").Value(column, wire.Value{Form: c.form, Text: c.text}).Script()
		if want := "`why?`=" + c.want + ";\n"; string(got) != want {
			t.Errorf("%s %q: got %swant %s", c.columnType, c.text, got, want)
		}
	}
}
