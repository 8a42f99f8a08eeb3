package repair

import (
	"strings"
	"testing"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

func BenchmarkRecordToAction(b *testing.B) {
	line := []byte(`{"kind":"doc","op":"create","index":"logs","id":"a1","source":{"n":7,"note":"` + strings.Repeat("text ", 96) + `"}}`)
	rec, _ := wire.Parse(line, 1)
	dialect, _ := indices.ParseDialect("opensearch 2.19.1")
	var body []byte
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		e := entry{change: &change{}, verb: verbIndex, index: "logs"}
		if err := e.decode(rec); err != nil {
			b.Fatal(err)
		}
		body = append(e.appendAction(body[:0], dialect), e.Source...)
	}
}
