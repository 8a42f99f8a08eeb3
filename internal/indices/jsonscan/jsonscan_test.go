package jsonscan

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestEveryByteAtEveryPlaceOfAString(t *testing.T) {
	for c := range 256 {
		for at := 1; at <= 20; at++ {
			text := []byte(`"` + strings.Repeat("x", 20) + `"`)
			text[at] = byte(c)
			if got, want := Length(text) == len(text), jsontext.Value(text).IsValid(); got != want {
				t.Errorf("%q: valid is %t, want %t", text, got, want)
			}
		}
	}
}

func FuzzLengthAgreesWithDecoders(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,{},[ ]],"a long name, this":{"b":"é\n\u00e9\ud83d\ude00 and so on"}},`,
		"{ \"a\" :\r\n[ 1 ,\t2 ] }", `"text"x`, `0`, `01`, `-`, `1.`, `1e`, `.5`, ` 1`, ``, `tru`,
		`{"a"}`, `{"a":}`, `{"a":1,}`, `{"a","b"}`, `{"a":1:2}`, `{1:2}`, `{"a":1]`, `[1}`, `[1,]`, `["a":1]`, `[1 2]`, `[}`, `{"a":1/**/}`,
		`"\ud83d"`, `"\ude00\ud83d"`, `"\x"`, `"\u12g4"`, "\"a tab\tin the text\"", "\"not UTF-8: \xff, this\"", `"unfinished`,
		strings.Repeat(`[{"a":`, 32) + "1" + strings.Repeat("}]", 32),
		`{"a":` + strings.Repeat("[", 64) + "1" + strings.Repeat("]", 65),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := Length(text)
		if got > 0 && !json.Valid(text[:got]) {
			t.Fatalf("took %q", text[:got])
		}
		value, err := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true)).ReadValue()
		want := len(value)
		if err != nil || isSpace(text[0]) {
			want = 0
		}
		mayBeTooDeep := bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxDepth
		if got != want && (got != 0 || !mayBeTooDeep) {
			t.Fatalf("%q: got %d, want %d", text, got, want)
		}
	})
}
