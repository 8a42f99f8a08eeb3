package compare

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/rowdiff"
	"syncpipe/internal/wire"
)

// A job is the comparison of one table. It is a finder.Unit, and the rowdiff.Output for its own rows.
type job struct {
	// figures are the table's in the report, over all of its jobs.
	figures *report.Unit

	plan     *plan
	risk     cascadeRisk
	effort   rowdiff.Options
	sink     *finder.Sink
	deferred *deferredTable
	// writesWarning is shared by the jobs of a scan.
	writesWarning *sync.Once
	// itemOf is nil in a plain run.
	itemOf func(wire.Row) finder.Item
	// lookahead is shared by the jobs of a scan, and nil where nothing can run side by side.
	lookahead *lookahead

	firstDelete sync.Once
	hadFault    atomic.Bool
	scanned     atomic.Int64
	tally       report.Tally
}

// Name implements finder.Unit.
func (j *job) Name() string { return j.plan.name }

// Compare implements finder.Unit.
func (j *job) Compare(ctx context.Context) error {
	j.sink.Comparing(j.plan.name)
	if err := j.checkErrorValues(ctx); err != nil {
		return err
	}
	if j.lookahead != nil {
		if equal, err := j.lookahead.provesEqual(ctx, j); err != nil || equal {
			return err
		}
	}
	targetHasRows, err := j.targetHasRows(ctx)
	switch {
	case err != nil:
		return err
	case j.plan.isKeyless():
		return j.compareKeyless(ctx, targetHasRows)
	case targetHasRows:
		return rowdiff.Compare(ctx, j.table(tables.Span{}), j.effort, j)
	case j.sink.Wants(wire.Create):
		return rowdiff.CopyAll(ctx, j.table(tables.Span{}), j.effort, j)
	}
	return nil
}

// targetHasRows ignores the condition, since a row outside it needs an update, not a create.
func (j *job) targetHasRows(ctx context.Context) (bool, error) {
	if j.plan.isNew() {
		return false, nil
	}
	if j.plan.mayLag() { // its rows may be on their way
		return true, nil
	}
	return j.plan.target.reader().HasRowsIn(ctx, j.plan.keys)
}

// table has both sides also hash the columns that decide whether an update can cascade.
// A row is found by its key only within keySpan.
func (j *job) table(keySpan tables.Span) rowdiff.Table {
	source, target := j.plan.source, j.plan.target
	source.selection.Referenced, target.selection.Referenced = j.risk.referenced.others, j.risk.referenced.others.Flipped()
	source.selection.Referring, target.selection.Referring = j.risk.referring.others, j.risk.referring.others.Flipped()
	return rowdiff.Table{
		Name: j.plan.name, Keys: j.plan.keys, SortsAlike: j.plan.sortsAlike, Replica: j.plan.replica(),
		Source: rowdiff.Side{Label: source.server.Label, Selection: source.selection, Reader: source.reader().Within(keySpan)},
		Target: rowdiff.Side{Label: target.server.Label, Selection: target.selection, Reader: target.reader().Within(keySpan)},
	}
}

// Wants implements rowdiff.Output.
func (j *job) Wants(op wire.Op) bool { return j.sink.Wants(op) }

// Found implements rowdiff.Output. It prints a record, or holds it back if it can cascade.
func (j *job) Found(ctx context.Context, d rowdiff.Difference) error {
	if d.Record.Op == wire.Delete {
		var err error
		j.firstDelete.Do(func() { err = j.warnIfSourceIsEmpty(ctx) })
		if err != nil {
			return err
		}
	}
	record := j.complete(d.Record)
	if place := j.risk.rankOf(d); place != immediate {
		return finder.Fatal(j.deferred.add(place, record))
	}
	return j.sink.FoundIn(&j.tally, record)
}

// complete adds to a record what the plan knows.
func (j *job) complete(record wire.Row) wire.Row {
	if record.Op != wire.Delete {
		record.NotCompared = j.plan.notCompared
		if !record.SaysWhatWasCompared() {
			record.NotCompared = []string{}
		}
	}
	if j.plan.link != nil && j.plan.isNew() {
		record.Seen = string(tables.SeenAbsent)
	}
	if part := j.sink.Part(); !part.Whole() && record.Op != wire.Create {
		record.Part = part.Name()
	}
	return record
}

// Scanned implements rowdiff.Output.
func (j *job) Scanned(rows int) {
	j.scanned.Add(int64(rows))
	j.figures.Scanned(int64(rows))
	j.sink.Scanned(int64(rows))
}

// Fault implements rowdiff.Output.
func (j *job) Fault(err error) {
	j.hadFault.Store(true)
	item := finder.Item{Unit: j.plan.name}
	if row, ok := errors.AsType[rowdiff.RowError](err); ok && j.itemOf != nil {
		item = j.itemOf(wire.Row{Table: j.plan.name, Key: row.Key})
	}
	j.sink.FaultAt(item, err)
}

// SawWrites implements rowdiff.Output.
func (j *job) SawWrites() {
	if j.sink.Following() {
		return
	}
	j.writesWarning.Do(func() {
		j.sink.Warn(j.plan.name + " is being written to, and the scan is no snapshot; repeat the run until it finds nothing, with writes stopped for the last one")
	})
}

// warnIfSourceIsEmpty comes before a table's first delete. An empty source can be meant, but is more often the wrong server.
func (j *job) warnIfSourceIsEmpty(ctx context.Context) error {
	if j.scanned.Load() > 0 {
		return nil
	}
	hasRows, err := j.plan.source.reader().HasSelectedRows(ctx)
	if err != nil || hasRows {
		return err
	}
	source, target := j.plan.source.selection, j.plan.target.selection
	if source.Where == "" && target.Where == "" {
		j.sink.Warn(fmt.Sprintf("%s is empty in the source, so apply --delete would remove every row of %s from the target", source.Table.Name, j.plan.name))
	} else {
		j.sink.Warn(fmt.Sprintf("the selection from %s is empty in the source, so apply --delete would remove every selected row of %s from the target",
			source.Table.Name, j.plan.name))
	}
	return nil
}
