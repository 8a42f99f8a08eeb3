package rowreader

import (
	"bytes"
	"slices"
	"testing"

	"syncpipe/internal/wire"
)

func TestTheShortWayAgreesWithTheDecoder(t *testing.T) {
	whole := []byte(`{"kind":"row","op":"create","table":"d.t","key":{"id":10},"row":{"id":10,"neg":-0.25,"text":"é\"\\\u00e9,}","none":null},` +
		`"why":["neg","text"],"old":{"neg":1},"not_compared":["none"]}`)
	check := func(raw []byte) bool {
		rec, err := wire.Parse(raw, 1)
		got, taken := new(Reader).readQuickly(rec)
		if err != nil || !taken {
			return false
		}
		want, err := rec.Row()
		sameLists := slices.Equal(got.Why, want.Why) && slices.Equal(got.Old, want.Old) && slices.Equal(got.NotCompared, want.NotCompared) &&
			got.SaysWhatWasCompared() == want.SaysWhatWasCompared()
		if err != nil || !sameLists || got.Op != want.Op || got.Table != want.Table || want.OldKey != nil || !slices.Equal(got.Key, want.Key) || !slices.Equal(got.Row, want.Row) {
			t.Errorf("%q: got %+v, want %+v, %v", raw, got, want, err)
		}
		return true
	}
	const create = `{"kind":"row","op":"create","table":"d.t","key":{"id":1},"row":{"id":1}`
	if !check(whole) || !check([]byte(create+`}`)) || !check([]byte(create+`,"not_compared":[]}`)) {
		t.Fatal("a finder's record went the long way")
	}
	for at := range whole {
		check(whole[:at])
		check(slices.Delete(bytes.Clone(whole), at, at+1))
		for b := range 256 {
			check(slices.Insert(bytes.Clone(whole), at, byte(b)))
			check(slices.Replace(bytes.Clone(whole), at, at+1, byte(b)))
		}
	}
}
