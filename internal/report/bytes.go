package report

import (
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// Bytes counts the content of the files that a run copies. Its methods may be
// called at the same time. A nil *Bytes counts nothing.
type Bytes struct {
	expected, settled, copied atomic.Int64
}

// Expect takes the size of a file whose record has been read.
func (b *Bytes) Expect(size int64) {
	if b != nil {
		b.expected.Add(size)
	}
}

// Settle takes the size of an expected file that is done with, copied or not.
func (b *Bytes) Settle(size int64) {
	if b != nil {
		b.settled.Add(size)
	}
}

// Add is for a copier, each time that it has come n bytes further in a file.
// A hole counts, and so does a stretch that the target had already.
func (b *Bytes) Add(n int64) {
	if b != nil {
		b.copied.Add(n)
	}
}

// Copied is the sum of what Add was given.
func (b *Bytes) Copied() int64 {
	if b == nil {
		return 0
	}
	return b.copied.Load()
}

// Left is how much of what is expected has still to be copied. It may be too
// high for a while after files were passed over.
func (b *Bytes) Left() int64 {
	if b == nil {
		return 0
	}
	return max(0, b.expected.Load()-max(b.settled.Load(), b.copied.Load()))
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(0, bytes))) }

func perSecond(n int64, elapsed time.Duration) int64 {
	return int64(float64(n) / max(elapsed, time.Millisecond).Seconds())
}

// copiedText ends the summary of a run that has copied some bytes.
func copiedText(bytes int64, elapsed time.Duration) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("; %s copied, %s/s", size(bytes), size(perSecond(bytes, elapsed)))
}

func (b *Bytes) attrs(elapsed time.Duration) []slog.Attr {
	if b == nil {
		return nil
	}
	return []slog.Attr{slog.Int64("bytes", b.Copied()), slog.Int64("bytes_per_second", perSecond(b.Copied(), elapsed))}
}
