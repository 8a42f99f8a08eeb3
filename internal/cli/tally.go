package cli

import (
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/wire"
)

// A Tally counts differences by op. Its methods may be called at the same time.
type Tally struct {
	counts [len(wire.Ops)]atomic.Int64
}

func (t *Tally) of(op wire.Op) *atomic.Int64 { return &t.counts[slices.Index(wire.Ops[:], op)] }

// Count returns the differences of one op.
func (t *Tally) Count(op wire.Op) int64 { return t.of(op).Load() }

// Total returns those of all ops.
func (t *Tally) Total() int64 {
	return t.Count(wire.Create) + t.Count(wire.Update) + t.Count(wire.Delete)
}

// Found is Report.Found for a table or an index that has a summary of its own.
func (t *Tally) Found(r *Report, d wire.Difference) error {
	if op := d.Head().Op; r.Wants(op) {
		t.of(op).Add(1)
	}
	return r.Found(d)
}

func (t *Tally) String() string {
	return fmt.Sprintf("%s to create, %s to update, %s to delete",
		humanize.Comma(t.Count(wire.Create)), humanize.Comma(t.Count(wire.Update)), humanize.Comma(t.Count(wire.Delete)))
}

// Attrs are the counts for the JSON log.
func (t *Tally) Attrs() (attrs []slog.Attr) {
	for _, op := range wire.Ops {
		attrs = append(attrs, slog.Int64(string(op), t.Count(op)))
	}
	return attrs
}
