package dumpfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"syncpipe/internal/wire"
)

const (
	sampleRecords = `{"kind":"doc","op":"create","index":"a","id":"1","source":{"n":1.0}}
{"kind":"doc","op":"create","index":"a","id":"é","routing":"u7","source":{}}
`
	sampleElasticdump = `{"_index":"a","_type":"_doc","_id":"1","_score":1,"_source":{"n":1.0}}
{"_index":"a","_id":"é","fields":{"_routing":"u7"},"_source":{}}
`
	sampleBulk = `{"index":{"_index":"a","_id":1}}
{"n":1.0}
{"create":{"_index":"a","_id":"\u00e9","_routing":"u7"}}
{}
`
)

// readAll returns a file's records as lines.
func readAll(file []byte) (string, *Reader, error) {
	reader := NewReader(bytes.NewReader(file), 1<<20)
	var lines []byte
	for {
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return string(lines), reader, nil
		}
		if err != nil {
			return string(lines), reader, err
		}
		lines = append(entry.Record.AppendJSON(lines), '\n')
	}
}

func gzipped(t testing.TB, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func dump(t testing.TB, style wire.Style, documents int) []byte {
	var out bytes.Buffer
	style.Framing = wire.Lines
	w := &wire.DumpWriter{Writer: wire.NewWriter(&out, style)}
	err := w.Print(wire.Index{Index: "a", Definition: wire.Definition{Settings: []byte("{}"), Mappings: []byte("{}")}})
	for n := range documents {
		err = errors.Join(err, w.Print(wire.Doc{Op: wire.Create, Index: "a", ID: `,"source` + strconv.Itoa(n), Source: []byte(`{"source":1}`)}))
	}
	if err := errors.Join(err, w.End(true, ""), w.Close(nil)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEveryFormatGivesTheSameRecordsHoweverItIsSaved(t *testing.T) {
	for _, clean := range []string{sampleRecords, sampleElasticdump, sampleBulk} {
		for _, file := range []string{
			clean,
			"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
			"\n" + strings.ReplaceAll(clean, "\n", " \n\n"),
			strings.TrimSpace(clean),
			gzipped(t, clean[:20]) + gzipped(t, clean[20:]),
		} {
			if got, _, err := readAll([]byte(file)); err != nil || got != sampleRecords {
				t.Errorf("%q gave %s, %v", file, got, err)
			}
		}
	}
}

func TestABadFileIsNamedWithItsLine(t *testing.T) {
	const action = `{"index":{"_index":"a","_id":"1"}}` + "\n"
	for file, want := range map[string]string{
		"\n":                               "the file is empty",
		"id,name\n":                        "line 1: not a dump",
		"[\n":                              "line 1: not a dump of esdump or elasticdump, nor a _bulk body: it starts a JSON array",
		"{\"n\":NaN}\n":                    "line 1: malformed line of JSON, at byte 6",
		"{}\r{}\r":                         "line 1: the lines end in CR alone",
		`{"n":1}`:                          "--sourceOnly",
		"\x1f\x8b":                         "line 1: the compressed input is cut short",
		action + "{\"n\":\"\xe9\"}\n":      "line 2: this is not UTF-8",
		action + "\n":                      "line 1: the file is cut short",
		action + action + "{}\n":           "line 2: want the document for the action in line 1",
		action + "[1]\n":                   "line 2: the document is not one JSON object",
		action + "{}\n{}\n":                "line 3: want an action",
		`{"update":{"_id":"1"}}`:           "line 1: an update holds only a part",
		`{"index":{}}`:                     `line 1: the action has no "_id"`,
		`{"index":{"_id":1,"pipeline":2}}`: `line 1: the pipeline "2"`,
		`{"_index":"a","_id":"1"}`:         `it has no "_source"`,
		sampleRecords + sampleBulk:         "line 3: a line of a _bulk body among records",
		sampleElasticdump + sampleRecords:  "line 3: not a line of elasticdump's output",
		`{"kind":"row","op":"create"}`:     `line 1: want a doc, index or object record, got kind "row"`,
		`{"kind":"error","message":"x"}`:   "line 1: the run that wrote the file failed: x",

		`{"_index":"a*","_id":"1","_source":{}}`:            `line 1: "a*" is no name of an index`,
		`{"kind":"doc","op":"create","index":"a","id":"1"}`: `line 1: the record has no "source"`,
		`{"kind":"index","op":"create","index":"a"}`:        "line 1: an index record must be",

		`{"_type":"x","_id":"1","_source":{}}` + "\n" + `{"_type":"y","_id":"1","_source":{}}`: `line 2: index _ has the types "x" and "y"`,
	} {
		if _, _, err := readAll([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", file, err, want)
		}
	}
}

func TestADumpThatIsCutAtAnyByteIsKnownToBe(t *testing.T) {
	plain := dump(t, wire.Style{}, 4)
	for _, whole := range [][]byte{bytes.TrimSpace(plain), dump(t, wire.Style{Compress: true}, 4), []byte(gzipped(t, string(plain)))} {
		if _, reader, err := readAll(whole); err != nil || reader.Doubt() != "" {
			t.Fatalf("a whole dump gave %v, and the doubt %q", err, reader.Doubt())
		}
		for length := range whole {
			if _, reader, err := readAll(whole[:length]); err == nil && reader.Missing() == nil {
				t.Errorf("the first %d of %d bytes passed", length, len(whole))
			}
		}
	}
}

func TestNoChoiceOfADumpsLinesPassesForAllOfThem(t *testing.T) {
	lines := slices.Collect(bytes.Lines(dump(t, wire.Style{}, 3)))
	// Four lines are drawn in every way, so that lines are also repeated in place of others.
	for draw := range 4 * 4 * 4 * 4 {
		drawn := []int{draw % 4, draw / 4 % 4, draw / 16 % 4, draw / 64}
		for count := 1; count <= len(drawn); count++ {
			var file []byte
			for _, i := range drawn[:count] {
				file = append(file, lines[i]...)
			}
			hasAll := len(slices.Compact(slices.Sorted(slices.Values(drawn[:count])))) == len(lines)
			if _, reader, err := readAll(file); err != nil || (reader.Doubt() == "") != hasAll {
				t.Fatalf("the lines %v gave %v, and the doubt %q", drawn[:count], err, reader.Doubt())
			}
		}
	}
}

// Whatever is read must come out as records that read the same again.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		sampleRecords, sampleElasticdump, sampleBulk, gzipped(f, sampleBulk), string(dump(f, wire.Style{}, 2)),
		`{"delete":{"_id":"1","parent":2}}` + "\n" + `{"index":{"_id":"1"}}` + "\n" + `{"a":1, /* twice */ "a":2}` + "\n",
		`{"kind":"object","op":"create","type":"pipeline","name":"p","definition":{},"after_data":true}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		records, _, _ := readAll(file)
		if records == "" {
			return
		}
		again, reader, err := readAll([]byte(records))
		if err != nil || again != records {
			t.Fatalf("%q was read again as %q, %v", records, again, err)
		}
		if reader.Doubt() == "" {
			t.Fatalf("%q has no marks, and passes for a whole dump", records)
		}
	})
}
