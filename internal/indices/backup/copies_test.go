package backup

import (
	"slices"
	"testing"

	"syncpipe/internal/indices"
)

func TestACopyComesBackFromTheSorterAsItWent(t *testing.T) {
	want := docCopy{side: indices.Target, routing: "u\x007", docType: "é", backing: ".ds-a-000001", content: fingerprint{1, 15: 2}, bytes: 3, line: 1 << 40, ifAbsent: true}
	if got := decodeCopy(want.encode()); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestARepeatedDocumentIsWhatWritingItsLinesWouldLeave(t *testing.T) {
	first := docCopy{line: 1, content: fingerprint{1}}
	for name, c := range map[string]struct {
		second    docCopy
		kept      []int64
		overruled int64
	}{
		"the same again":        {docCopy{content: fingerprint{1}}, []int64{1}, 0},
		"other content":         {docCopy{}, []int64{2}, 1},
		"a create of _bulk":     {docCopy{ifAbsent: true}, []int64{1}, 2},
		"another routing":       {docCopy{routing: "u7"}, []int64{1, 2}, 0},
		"another type":          {docCopy{docType: "t"}, []int64{1, 2}, 0},
		"another backing index": {docCopy{backing: "b"}, []int64{1, 2}, 0},
	} {
		c.second.line = 2
		kept, overruled := lastWrites([]docCopy{first, c.second})
		isLine := func(one docCopy, line int64) bool { return one.line == line }
		if !slices.EqualFunc(kept, c.kept, isLine) || overruled != c.overruled {
			t.Errorf("%s: kept %+v, and overruled line %d", name, kept, overruled)
		}
	}
}
