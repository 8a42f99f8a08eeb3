package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func scanAll(r io.Reader, framing Framing, limit int) ([]string, error) {
	var entries []string
	for s := NewScanner(r, framing, limit); ; {
		entry, err := s.Next()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return entries, err
		}
		entries = append(entries, string(entry))
	}
}

func compressed(t testing.TB, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := NewWriter(&out, Style{Compress: true})
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close(nil)) != nil {
		t.Fatal("cannot compress")
	}
	return out.String()
}

func TestScanner(t *testing.T) {
	long := strings.Repeat("x", 3*readSize)
	packed := compressed(t, "a\nb\n")
	for name, c := range map[string]struct {
		in      string
		framing Framing
		want    []string
		err     string
	}{
		"lines":                {"a\n\nb\n", Lines, []string{"a", "", "b"}, ""},
		"CRLF and BOM":         {"\ufeffa\r\n\r\n \t\n", Lines, []string{"a\r", "", ""}, ""},
		"UTF-16":               {"\xff\xfea\x00\n\x00", Lines, []string{"a"}, ""},
		"whole last object":    {`{"a":1}`, Lines, []string{`{"a":1}`}, ""},
		"cut last line":        {"a\n{\"a\":", Lines, []string{"a"}, "line 2: the input is cut short"},
		"at the limit":         {long + "\n", Lines, []string{long}, ""},
		"past the limit":       {"a\n" + long + "x\n", Lines, []string{"a"}, "line 2: the record is longer"},
		"paths":                {"a\nb\x00\x00 \x00", Paths, []string{"a\nb", "", " "}, ""},
		"cut last path":        {"a\x00b", Paths, []string{"a"}, "entry 2: the input is cut short"},
		"failed among paths":   {"a\x00" + `{"kind":"error","message":"m"}` + "\n", Paths, []string{"a"}, "incomplete: m"},
		"paths read as lines":  {"a\x00", Lines, nil, "give -0 to every stage"},
		"lines read as paths":  {"{}\n", Paths, nil, "give -0 to every stage"},
		"zstd, two frames":     {packed + packed, Lines, []string{"a", "b", "a", "b"}, ""},
		"zstd, nothing inside": {compressed(t, ""), Lines, nil, ""},
		"zstd, cut":            {packed[:len(packed)-5], Lines, []string{"a", "b"}, "compressed input is cut short"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := scanAll(strings.NewReader(c.in), c.framing, len(long))
			if !slices.Equal(got, c.want) {
				t.Errorf("entries %.60q, want %.60q", got, c.want)
			}
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("error %v, want %q", err, c.err)
			}
		})
	}
}

func TestNoCutOfACompressedStreamLooksWhole(t *testing.T) {
	packed := compressed(t, "a\nb\n")
	for n := 1; n < len(packed); n++ {
		if _, err := scanAll(strings.NewReader(packed[:n]), Lines, 100); err == nil {
			t.Errorf("the first %d of %d bytes read without an error", n, len(packed))
		}
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return copy(p, bytes.Repeat([]byte("x"), len(p))), nil
}

func TestAnOversizedRecordIsNotReadToItsEnd(t *testing.T) {
	var in endless
	if _, err := scanAll(&in, Lines, 1000); err == nil || in.read > 2*readSize {
		t.Errorf("error %v after %d bytes", err, in.read)
	}
}

func FuzzReader(f *testing.F) {
	record := `{"kind":"file","op":"update","path":{"base64":"/w=="},"type":"file","size":3,"why":["size"],"links":["b"]}`
	for _, seed := range []string{record + "\n\n", "\ufeff" + record + "\r\n", `{"kind":"error","message":"m"}`, "a\x00\x00", compressed(f, record+"\n")} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, in string, paths bool) {
		framing := Lines
		if paths {
			framing = Paths
		}
		entries, err := scanAll(strings.NewReader(in), framing, 1<<10)
		slowly, slowErr := scanAll(iotest.OneByteReader(strings.NewReader(in)), framing, 1<<10)
		if !slices.Equal(entries, slowly) || (err == nil) != (slowErr == nil) {
			t.Fatalf("%q, %v at once, but %q, %v byte by byte", entries, err, slowly, slowErr)
		}
		for _, entry := range entries {
			rec, err := Parse([]byte(entry), 1)
			if err != nil {
				continue
			}
			file, err := rec.File()
			if err != nil {
				continue
			}
			if file.Op != rec.Op {
				t.Fatalf("the head of %q says %q, the record %q", entry, rec.Op, file.Op)
			}
			marked, err := WithError(rec.Raw, "e")
			if err != nil {
				t.Fatal(err)
			}
			if again, err := (Record{Head: rec.Head, Raw: marked}).File(); err != nil || !slices.Equal(again.Paths(), file.Paths()) {
				t.Fatalf("%q reads as %v, %v", marked, again, err)
			}
		}
	})
}

func TestCompressedStreamIsUnfinishedFromItsStart(t *testing.T) {
	var out bytes.Buffer
	NewWriter(&out, Style{Compress: true})
	if _, err := NewScanner(&out, Lines, 100).Next(); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("the stream of a writer that was never closed ends with %v", err)
	}
}
