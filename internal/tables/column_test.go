package tables

import (
	"testing"

	"syncpipe/internal/wire"
)

func TestTypesAreRead(t *testing.T) {
	type facts struct {
		class         Class
		length, scale int
		large         bool
	}
	for columnType, want := range map[string]facts{
		"int(10) unsigned zerofill": {Integer, 10, -1, false},
		"bit(64)":                   {Integer, 64, -1, false},
		"decimal(10,2) unsigned":    {Decimal, 10, 2, false},
		"decimal(10)":               {Decimal, 10, 0, false},
		"datetime":                  {Time, -1, 0, false},
		"timestamp(6)":              {Time, -1, 6, false},
		"enum('1','(2,3)')":         {Text, -1, -1, false},
		"mediumtext":                {Text, -1, -1, true},
		"json":                      {JSON, -1, -1, true},
		"varbinary(16)":             {Binary, 16, -1, false},
		"multipolygon":              {Binary, -1, -1, true},
	} {
		c := NewColumn("c", columnType, "")
		if got := (facts{c.Class, c.Length, c.Scale, c.Large()}); got != want {
			t.Errorf("%s: got %+v, want %+v", columnType, got, want)
		}
	}
}

func TestNoReaderOfJSONCanRoundAValue(t *testing.T) {
	for _, c := range []struct {
		columnType, sent string
		want             wire.Value
	}{
		{"bigint", "9007199254740992", wire.Value{Form: wire.Number, Text: "9007199254740992"}},
		{"bigint", "9007199254740993", wire.Value{Form: wire.String, Text: "9007199254740993"}},
		{"bigint", "-9007199254740993", wire.Value{Form: wire.String, Text: "-9007199254740993"}},
		{"bigint unsigned", "18446744073709551615", wire.Value{Form: wire.String, Text: "18446744073709551615"}},
		{"decimal(4,2)", "19.90", wire.Value{Form: wire.String, Text: "19.90"}},
		{"double", "0.30000000000000004", wire.Value{Form: wire.Number, Text: "0.30000000000000004"}},
		{"double", "1e300", wire.Value{Form: wire.Number, Text: "1e+300"}},
		{"json", "1", wire.Value{Form: wire.String, Text: "1"}},
	} {
		if got := NewColumn("c", c.columnType, "").Value(c.sent); got != c.want {
			t.Errorf("%s %s: got %+v, want %+v", c.columnType, c.sent, got, c.want)
		}
	}
}

func TestCanonicalDropsOnlyPadding(t *testing.T) {
	for _, c := range []struct {
		columnType, a, b string
		same             bool
	}{
		{"decimal(9,4)", "10.5000", "10.5", true},
		{"decimal(9,4)", "100.0000", "100", true},
		{"decimal(9,4)", "100", "1", false},
		{"datetime(6)", "2024-01-10 00:00:00.000000", "2024-01-10", true},
		{"datetime(6)", "2024-01-10 10:00:10.000000", "2024-01-10 10:00:10", true},
		{"time(3)", "00:00:10.000", "00:00:01", false},
		{"double", "1e15", "1000000000000000", true},
		{"double", "0.3", "0.30000000000000004", false},
		{"varchar(9)", "1.50", "1.5", false},
	} {
		column := NewColumn("c", c.columnType, "")
		if a, b := column.Canonical(c.a), column.Canonical(c.b); (a == b) != c.same {
			t.Errorf("%s: %s and %s became %s and %s", c.columnType, c.a, c.b, a, b)
		}
	}
}
