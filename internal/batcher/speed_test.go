package batcher

import (
	"bytes"
	"io"
	"log/slog"
	"testing"
	"time"

	"syncpipe/internal/wire"
)

func BenchmarkPipe(b *testing.B) {
	stream := bytes.Repeat([]byte(`{"kind":"file","op":"create","path":"photos/2024/holiday/00000000001.jpg","type":"file","size":4096}`+"\n"), 100_000)
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		stage := Stage{Limits: Limits{Records: 1000, Timeout: time.Second, Queue: 10000}, Log: slog.New(slog.DiscardHandler)}
		in, out := wire.NewScanner(bytes.NewReader(stream), wire.Lines, 1<<20), wire.NewWriter(io.Discard, wire.Style{Framing: wire.Lines})
		if err := stage.Pipe(b.Context(), in, out); err != nil {
			b.Fatal(err)
		}
	}
}
