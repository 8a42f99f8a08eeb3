package report

import (
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/wire"
)

// Counts are a number for each op.
type Counts struct {
	Create, Update, Delete int64
}

// Total is their sum.
func (c Counts) Total() int64 { return c.Create + c.Update + c.Delete }

// String spells them as differences.
func (c Counts) String() string {
	return fmt.Sprintf("%s to create, %s to update, %s to delete", humanize.Comma(c.Create), humanize.Comma(c.Update), humanize.Comma(c.Delete))
}

// Attrs are the counts for the JSON log.
func (c Counts) Attrs() []slog.Attr {
	return []slog.Attr{slog.Int64("create", c.Create), slog.Int64("update", c.Update), slog.Int64("delete", c.Delete)}
}

// A Tally adds up Counts. Its methods may be called at the same time.
type Tally struct {
	byOp [len(wire.Ops)]atomic.Int64
}

func (t *Tally) of(op wire.Op) *atomic.Int64 { return &t.byOp[slices.Index(wire.Ops[:], op)] }

// Add counts one more of an op.
func (t *Tally) Add(op wire.Op) { t.of(op).Add(1) }

// Counts returns the sums so far.
func (t *Tally) Counts() Counts {
	return Counts{Create: t.of(wire.Create).Load(), Update: t.of(wire.Update).Load(), Delete: t.of(wire.Delete).Load()}
}

// Plural spells a count with its noun: "1 record", "1,200 records".
func Plural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(n) + " " + many
}
