package wire

import "testing"

func TestATemplateSpellsARecordAsAppendJSONDoes(t *testing.T) {
	values := []Value{{Number, "-1"}, {}, {String, "é\"\x00\n"}, {String, "\xff"}, EncodedValue("sjis", "\x81")}
	row := Row{Op: Create, Table: "d.\x00", Key: Fields{{"id", values[0]}}, NotCompared: []string{}, Seen: "absent"}
	for i, name := range []string{"a", "\x00", `"`, "é"} {
		row.Row = append(row.Row, Field{name, values[1+i]})
	}
	got := NewRowTemplate(row).AppendLine(nil, values)
	if want := string(row.AppendJSON(nil)) + "\n"; string(got) != want {
		t.Errorf("got %swant %s", got, want)
	}
}
