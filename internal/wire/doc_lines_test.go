package wire

import (
	"bytes"
	"errors"
	"strconv"
	"testing"
)

func TestADumpIsTheSameHoweverItsRecordsAreGrouped(t *testing.T) {
	for _, groups := range [][]int{{1}, {2}, {5}, {1, 1}, {1, 3}, {3, 1, 2}} {
		var got, want bytes.Buffer
		grouped, single := &DumpWriter{Writer: NewWriter(&got, Style{})}, &DumpWriter{Writer: NewWriter(&want, Style{})}
		var lines DocLines
		var err error
		for group, size := range groups {
			for n := range size {
				doc := Doc{Op: Create, Index: "logs", ID: strconv.Itoa(n), Routing: strconv.Itoa(group), Source: []byte(`{"a":"\n"}`)}
				lines.Add(&doc)
				err = errors.Join(err, single.Print(doc))
			}
			err = errors.Join(err, grouped.PrintLines(&lines))
			lines.Reset()
		}
		err = errors.Join(err, grouped.End(true, ""), grouped.Close(nil), single.End(true, ""), single.Close(nil))
		if err != nil || got.String() != want.String() {
			t.Errorf("groups of %v: error %v, got\n%swant\n%s", groups, err, &got, &want)
		}
	}
}
