package rowreader

import (
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

func BenchmarkReadRow(b *testing.B) {
	line := []byte(`{"kind":"row","op":"create","table":"shop.orders","key":{"id":7},"row":{"id":7,"total":"19.90","note":"` + strings.Repeat("text ", 36) + `"}}`)
	rec, _ := wire.Parse(line, 1)
	var reader Reader
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		if _, err := reader.Read(rec); err != nil {
			b.Fatal(err)
		}
	}
}
