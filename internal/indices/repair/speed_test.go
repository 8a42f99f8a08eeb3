package repair

import (
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

func BenchmarkDecodeChange(b *testing.B) {
	line := []byte(`{"kind":"doc","op":"create","index":"logs","id":"a1","source":{"n":7,"note":"` + strings.Repeat("text ", 96) + `"}}`)
	record, _ := wire.Parse(line, 1)
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		var c change
		if err := c.decode(record); err != nil {
			b.Fatal(err)
		}
	}
}
