package wire

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

var rowRecords = map[string]Row{
	`{"kind":"row","op":"create","table":"shop.orders","key":{"id":7},"row":{"id":7,"total":"19.90","note":null,"f":1.0000000000000002e-7}}`: {
		Op: Create, Table: "shop.orders", Key: Fields{{"id", Value{Number, "7"}}},
		Row: Fields{{"id", Value{Number, "7"}}, {"total", Value{String, "19.90"}}, {"note", Value{}}, {"f", Value{Number, "1.0000000000000002e-7"}}},
	},
	`{"kind":"row","op":"update","table":"a.b","key":{"k":"abc"},"old_key":{"k":"ABC"},"row":{"k":"abc","\"":""}}`: {
		Op: Update, Table: "a.b", Key: Fields{{"k", Value{String, "abc"}}}, OldKey: Fields{{"k", Value{String, "ABC"}}},
		Row: Fields{{"k", Value{String, "abc"}}, {`"`, Value{String, ""}}},
	},
	`{"kind":"row","op":"delete","table":"a.b","key":{"z":{"base64":"/wA="},"a":18446744073709551615}}`: {
		Op: Delete, Table: "a.b", Key: Fields{{"z", Value{String, "\xff\x00"}}, {"a", Value{Number, "18446744073709551615"}}},
	},
}

func readRow(line []byte) (Row, error) {
	rec, err := Parse(line, 1)
	if err != nil {
		return Row{}, err
	}
	return rec.Row()
}

func TestRowRecordsRoundTrip(t *testing.T) {
	for text, row := range rowRecords {
		if got := string(row.AppendJSON(nil)); got != text {
			t.Errorf("wrote %s, want %s", got, text)
		}
		if got, err := readRow([]byte(text)); err != nil || !reflect.DeepEqual(got, row) {
			t.Errorf("read %s as %+v, %v", text, got, err)
		}
	}
}

func TestRowRecordsOfOtherWriters(t *testing.T) {
	got, err := readRow([]byte(`{ "row": {"yes": true, "no": false}, "old_key": null, "error": "x", "op": "update", "kind": "row" }`))
	want := Row{Op: Update, Row: Fields{{"yes", Value{Number, "1"}}, {"no", Value{Number, "0"}}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadRowRecords(t *testing.T) {
	for rest, want := range map[string]string{
		`"key":7}`:                       "object of columns",
		`"key":{"id":[1]}}`:              "write JSON as a string",
		`"row":{"doc":{"a":1}}}`:         "base64",
		`"row":{"blob":{"base64":"!"}}}`: "base64",
		`"key":{"id":1,"id":2}}`:         "duplicate",
		`"key":{"id":1},"key":{"id":2}}`: "duplicate",
		`"key":{"id":"\ud800"}}`:         "malformed",
		`"key":{"id":1`:                  "malformed",
	} {
		if _, err := readRow([]byte(`{"kind":"row","op":"create",` + rest)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", rest, err, want)
		}
	}
}

func TestTableRecordsRoundTrip(t *testing.T) {
	want := Table{Table: "a.b", Definition: "CREATE TABLE `b` (\n  `x` binary(1) DEFAULT '\xff'\n)"}
	rec, err := Parse(want.AppendJSON(nil), 1)
	if err != nil || !rec.Kind.Defines() {
		t.Fatalf("got %+v, %v", rec.Head, err)
	}
	if got, err := rec.Table(); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestARowIsDescribedByItsKeys(t *testing.T) {
	row := Row{Table: "a.b", Key: Fields{{"n", Value{Number, "1"}}, {"k", Value{String, "abc"}}}, OldKey: Fields{{"k", Value{String, "abc "}}}}
	if got, want := row.Describe(), `a.b n=1, k="abc"  (the target has k="abc ")`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzRowRecords(f *testing.F) {
	for text := range rowRecords {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		row, err := readRow(line)
		if err != nil {
			return
		}
		if !json.Valid(line) {
			t.Fatalf("took %q, which is not JSON", line)
		}
		if row.Op.Check() != nil {
			return
		}
		written := row.AppendJSON(nil)
		if again, err := readRow(written); err != nil || !reflect.DeepEqual(again, row) {
			t.Fatalf("read %q as %+v, but %q as %+v, %v", line, row, written, again, err)
		}
	})
}
