package report

import (
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/wire"
)

// Counts are a number for each op.
type Counts struct {
	Create, Update, Delete int64
	Definitions            Definitions
}

// Total is their sum.
func (c Counts) Total() int64 { return c.Create + c.Update + c.Delete }

// String spells them as differences.
func (c Counts) String() string {
	return strings.Join(c.phrases("%s to create", "%s to update", "%s to delete"), ", ")
}

// Attrs are the counts for the JSON log.
func (c Counts) Attrs() []slog.Attr {
	attrs := []slog.Attr{slog.Int64("create", c.Create), slog.Int64("update", c.Update), slog.Int64("delete", c.Delete)}
	return append(attrs, c.Definitions.attrs()...)
}

// A Tally adds up Counts. Its methods may be called at the same time.
type Tally struct {
	byOp, objects   [len(wire.Ops)]atomic.Int64
	tables, indices atomic.Int64
}

func (t *Tally) of(op wire.Op) *atomic.Int64 { return &t.byOp[slices.Index(wire.Ops[:], op)] }

// Add counts one more of an op.
func (t *Tally) Add(op wire.Op) { t.of(op).Add(1) }

// AddMany counts so many more of an op.
func (t *Tally) AddMany(op wire.Op, n int) { t.of(op).Add(int64(n)) }

// AddRecord is Add for a record that may define a table, an index or an object.
func (t *Tally) AddRecord(head wire.Head) {
	t.Add(head.Op)
	switch head.Kind {
	case wire.KindTable:
		t.tables.Add(1)
	case wire.KindIndex:
		t.indices.Add(1)
	case wire.KindObject:
		t.objects[slices.Index(wire.Ops[:], head.Op)].Add(1)
	default:
	}
}

// Counts returns the sums so far.
func (t *Tally) Counts() Counts {
	counts := Counts{Create: t.of(wire.Create).Load(), Update: t.of(wire.Update).Load(), Delete: t.of(wire.Delete).Load()}
	counts.Definitions.Tables = t.tables.Load()
	counts.Definitions.Indices = t.indices.Load()
	for i := range t.objects {
		counts.Definitions.Objects[i] = t.objects[i].Load()
	}
	return counts
}

// Plural spells a count with its noun: "1 record", "1,200 records".
func Plural(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(n) + " " + many
}
