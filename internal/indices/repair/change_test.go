package repair

import (
	"fmt"
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

// parse decodes a record for the index i, given its members after the op.
func parse(t *testing.T, op wire.Op, members string) (*change, error) {
	t.Helper()
	rec, err := wire.Parse(fmt.Appendf(nil, `{"kind":"doc","op":"%s","index":"i",%s}`, op, members), 1)
	if err != nil {
		t.Fatal(err)
	}
	c := &change{}
	return c, c.decode(rec)
}

func mustParse(t *testing.T, op wire.Op, members string) *change {
	t.Helper()
	c, err := parse(t, op, members)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSourceIsSentAsWritten(t *testing.T) {
	for members, want := range map[string]string{
		`"source":{"n": 1.10, "e":1E400}`:                 `{"n": 1.10, "e":1E400}`,
		`"source":{"a":"\u00e9"},"error":"x"`:             `{"a":"\u00e9"}`,
		`"source_text":"{\"a\":1,\"a\":2} // twice"`:      `{"a":1,"a":2} // twice`,
		`"source_text":"{\"a\": 1.0, // x\n\"a\":\" \"}"`: `{"a":1.0,"a":" "}`,
		`"source_text":"\ufeff{\n\"s\":\"\\ud800/*\"}\n"`: `{"s":"\ud800/*"}`,
		`"source_text":{"base64":"eyJzIjoi/yIKfQ=="}`:     "{\"s\":\"\xff\"}",
	} {
		if got := mustParse(t, wire.Create, `"id":"1",`+members).doc.Source; string(got) != want {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
}

func TestBadSourcesAreRefused(t *testing.T) {
	for _, members := range []string{
		`"source":"{}"`, `"source":{},"source_text":"{}"`, `"source_text":""`, `"source_text":"[]"`,
		`"source_text":"{} {}"`, `"source_text":"{\"a\":\"line\nbreak\"}"`, `"source_text":"{ /* open"`,
	} {
		if _, err := parse(t, wire.Update, `"id":"1",`+members); err == nil {
			t.Errorf("%s was taken", members)
		}
	}
}

func TestIDIsMeasuredInBytes(t *testing.T) {
	if _, err := parse(t, wire.Delete, `"id":"`+strings.Repeat("é", 257)+`"`); err == nil {
		t.Error("514 bytes were taken")
	}
}

func TestSameContent(t *testing.T) {
	const doc = `{"a":9007199254740993,"b":[1,2]}`
	for other, want := range map[string]bool{
		`{ "b":[1,2], /* c */ "a":9007199254740993 }`: true,
		`{"a":9007199254740992,"b":[1,2]}`:            false,
		`{"a":9007199254740993,"b":[2,1]}`:            false,
		``:                                            false,
	} {
		if sameContent([]byte(doc), []byte(other)) != want {
			t.Errorf("%s: want %v", other, want)
		}
	}
}

func TestGroupsKeepTheOrderOfAnID(t *testing.T) {
	var changes []*change
	for _, id := range "abacab" {
		changes = append(changes, &change{doc: wire.Doc{ID: string(id)}})
	}
	var got string
	for _, group := range groupsWithDistinctIDs(changes) {
		for _, c := range group {
			got += c.doc.ID
		}
		got += "|"
	}
	if got != "abc|ab|a|" {
		t.Errorf("got %s", got)
	}
}
