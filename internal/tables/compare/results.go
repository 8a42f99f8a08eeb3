package compare

import (
	"fmt"
	"log/slog"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// results tells how each table of a run over several has come out.
type results struct {
	sink       *finder.Sink
	namesEqual bool

	compared int64
	// differing wait for the end, where they stand together and their deferred records are counted.
	differing []*job
}

// add takes a table that has been read to its end.
func (r *results) add(j *job) {
	r.compared++
	isMissing := j.plan.isNew() && r.sink.Wants(wire.Create)
	switch {
	case isMissing || j.tally.Counts().Total() > 0 || j.deferred.count.Load() > 0:
		r.differing = append(r.differing, j)
	case r.namesEqual:
		r.describe(j)
	}
}

// list names the tables that differ. failed counts those that were not fully compared.
func (r *results) list(failed int) {
	heading := report.Plural(r.compared, "table", "tables") + " read"
	if failed > 0 {
		heading += ", " + report.Plural(int64(failed), "has errors", "have errors")
	}
	if len(r.differing) > 0 {
		heading += ", " + report.Plural(int64(len(r.differing)), "differs:", "differ:")
	}
	r.sink.Note(heading, slog.Int64("tables_read", r.compared), slog.Int("tables_differing", len(r.differing)), slog.Int("tables_failed", failed))
	for _, j := range r.differing {
		r.describe(j)
	}
}

func (r *results) describe(j *job) {
	scanned, counts := j.scanned.Load(), j.tally.Counts()
	text := fmt.Sprintf("%s: %s scanned, %s", j.plan.name, humanize.Comma(scanned), counts)
	if j.plan.isNew() {
		text += "; the target lacks the table"
	}
	r.sink.Note(text, append([]slog.Attr{slog.String("table", j.plan.name), slog.Int64("scanned", scanned)}, counts.Attrs()...)...)
}
