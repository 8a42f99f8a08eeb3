package fit

import (
	"strings"
	"testing"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

func TestWhatWouldBeStoredOtherwiseDoesNotFit(t *testing.T) {
	const misfit = "misfit"
	for _, c := range []struct{ columnType, text, want string }{
		{"int", "-7", "-7"}, {"int", "5.00", "5"}, {"bigint", "1e+17", "100000000000000000"}, {"int", "007", misfit},
		{"int", "1.5", misfit}, {"int", "", misfit}, {"int", "0x10", misfit}, {"int", "1e999999999", misfit},
		{"year", "0", "0"}, {"year", "24", misfit},
		{"decimal(5,2)", "1.2300", "1.23"}, {"decimal(5,2)", "-0.5", "-0.50"}, {"decimal(5,2)", "1.234", misfit}, {"decimal(5,2)", "1e-3", misfit},
		{"float", "16777215", "16777215"}, {"float", "16777217", misfit}, {"float", "1e39", misfit}, {"double", "NaN", misfit},
		{"double(9,3)", "1.1179999999999999", "1.1179999999999999"}, {"double(9,3)", "1.1185", misfit},
		{"datetime(3)", "2020-01-01 00:00:00.120000", "2020-01-01 00:00:00.120000"}, {"time", "00:00:00.1", misfit},
		{"date", "2020-01-01 00:00:00", "2020-01-01 00:00:00"}, {"date", "2020-01-01 00:00:01", misfit},
		{"varchar(2)", "éé", "éé"}, {"varchar(2)", "ab ", misfit}, {"char(5)", "a ", misfit},
		{"binary(2)", "ab", "ab"}, {"binary(2)", "a", misfit},
		{"enum('a','2')", "2", "2"}, {"enum('a','b')", "2", misfit}, {"enum('new')", "New", misfit},
		{"set('a','it''s')", "it's,a", "it's,a"}, {"set('a','b')", "", ""}, {"set('a','b')", "a,B", misfit},
		{"date", "2020-1-2", misfit}, {"datetime", "10:00:00", misfit}, {"time", "-838:59:59", "-838:59:59"}, {"time", "1000", misfit},
		{"tinytext", strings.Repeat(" ", 256), misfit}, {"uuid", "6CCD780C-BABA-1026-9564-5B8C656024DB", misfit},
		{"inet6", "2001:db8:0:0:0:0:0:1", misfit}, {"inet6", "2001:db8::1", "2001:db8::1"},
		{"json", "[1e-400]", misfit}, {"json", "[0.1234567890123456789012]", "[0.1234567890123456789012]"},
	} {
		got, err := Value(tables.NewColumn("c", c.columnType, ""), wire.Value{Form: wire.String, Text: c.text})
		if err != nil {
			got.Text = misfit
		}
		if got.Text != c.want {
			t.Errorf("%q as %s: got %q (%v), want %q", c.text, c.columnType, got.Text, err, c.want)
		}
	}
}
