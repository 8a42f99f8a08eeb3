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
		if err != nil {
			return false
		}
		// After the whole record, a changed one is first tried against its template.
		var reader, keyReader Reader
		first := wire.Record{Head: wire.Head{Kind: wire.KindRow, Op: wire.Create}, Raw: whole}
		_, _ = reader.Read(first)
		_, _ = keyReader.ReadKeys(first)
		got, _ := reader.Read(rec)
		if !reader.template.ready {
			return false
		} else if bytes.Equal(raw, whole) && !reader.Alike() {
			t.Error("a record doesn't match its own template")
		}
		want, err := rec.Row()
		if keys, err := keyReader.ReadKeys(rec); err != nil || keys.Table != want.Table || !slices.Equal(keys.Key, want.Key) {
			t.Errorf("%q: got the keys of %+v, %v, want %+v", raw, keys, err, want)
		}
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
