package wire

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestFileRecordsRoundTrip(t *testing.T) {
	for text, f := range map[string]File{
		`{"kind":"file","op":"update","path":"a \"b\"\n<é>","type":"file","size":0,"why":["size","mtime"]}`: {
			Op: Update, Path: "a \"b\"\n<é>", Type: Regular, Why: []Reason{WhySize, WhyMtime},
		},
		`{"kind":"file","op":"create","path":{"base64":"/w=="},"type":"symlink","from":2,"links":["b",{"base64":"/g=="}]}`: {
			Op: Create, Path: "\xff", Type: Symlink, From: 2, Links: []Bytes{"b", "\xfe"},
		},
		`{"kind":"file","op":"delete","path":"a","type":"file"}`: {Op: Delete, Path: "a", Type: Regular},
	} {
		if got := string(f.AppendJSON(nil)); got != text {
			t.Errorf("wrote %s, want %s", got, text)
		}
		rec, err := Parse([]byte(text), 1)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := rec.File(); err != nil || !reflect.DeepEqual(got, f) {
			t.Errorf("read %s as %+v, %v", text, got, err)
		}
	}
}

func TestBadRecords(t *testing.T) {
	for text, want := range map[string]string{
		`+ a.txt`:                      "not a record",
		`{"op":"create"}`:              `no "kind"`,
		`{"kind":"other"}`:             "want a file record",
		`{"kind":"file","path":7}`:     "field /path",
		`{"kind":"file","path":{}}`:    "base64",
		`{"kind":"file","op":"create"`: "malformed",
		// The delete gate reads only the head.
		`{"kind":"file","op":"create","op":"delete"}`: "duplicate",
	} {
		rec, err := Parse([]byte(text), 1)
		if err == nil {
			_, err = rec.File()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", text, err, want)
		}
	}
}

func TestWithErrorKeepsValuesAndReplacesTheOldError(t *testing.T) {
	got, err := WithError([]byte(`{"error":"old", "n":1.10e400,"in":{"error":1}}`+"\r"), "new\xff")
	if want := `{"n":1.10e400,"in":{"error":1},"error":"new` + "\ufffd" + `"}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestAsIncomplete(t *testing.T) {
	if got := AsIncomplete([]byte(`{"message": "m", "kind": "error"}`)); got == nil || got.Message != "m" {
		t.Errorf("got %v", got)
	}
	if got := AsIncomplete([]byte(`{"kind":"file","path":"error","error":"x"}`)); got != nil {
		t.Errorf("a failed record reads as %v", got)
	}
}

func TestViews(t *testing.T) {
	records := []File{
		{Op: Create, Path: "#a\x1b[0m\xff\u202e", Type: Regular, Links: []Bytes{"-b"}},
		{Op: Update, Path: "é", Type: Dir, Why: []Reason{WhyMode}},
		{Op: Delete, Path: "c"},
	}
	for want, style := range map[string]Style{
		`+ #a\x1b[0m\xff\u202e = -b` + "\n~ é/  (mode)\n- c\n": {Framing: Lines, Text: true},
		"./#a\x1b[0m\xff\u202e\x00./-b\x00é\x00":               {Framing: Paths},
	} {
		var out bytes.Buffer
		w := NewWriter(&out, style)
		for _, f := range records {
			if err := w.Print(f); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(nil); err != nil || out.String() != want {
			t.Errorf("got %q, %v; want %q", out.String(), err, want)
		}
	}
}

func TestALoneRecordLeavesTheWriterEvenCompressed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		w := NewWriter(&out, Style{Framing: Lines, Compress: true})
		if _, err := w.Write([]byte("a\n")); err != nil {
			t.Fatal(err)
		}
		time.Sleep(flushAfter)
		synctest.Wait()
		if entry, err := NewScanner(&out, Lines, 10).Next(); string(entry) != "a" {
			t.Errorf("read %q, %v", entry, err)
		}
	})
}
