package compare

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables/compare/schemadiff"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/wire"
)

// A LiveJob is the finder.Job for tables.
type LiveJob struct {
	// base is copied for each call.
	base scan

	layout atomic.Pointer[layout]
	// stale says that the layout is to be read again before it is relied on.
	stale atomic.Bool
	// reading is held while a layout is read, by the comparison or by a feed. It also guards feeds.
	reading sync.Mutex
	// feeds take the news of what a side's log doesn't show.
	feeds [2]finder.Changes

	hasCompared bool
}

var _ finder.Job = (*LiveJob)(nil)

// definitionsUnit stands for the definitions, so that one which can't be read costs no comparison of rows. A table's unit has a dot.
const definitionsUnit = "the definitions"

// NewLiveJob fails for whatever keeps Run from starting.
func NewLiveJob(ctx context.Context, servers Servers, options Options, sink *finder.Sink, log *slog.Logger) (*LiveJob, error) {
	s, err := newScan(ctx, servers, options, sink, log)
	if err != nil {
		return nil, err
	}
	j := &LiveJob{base: *s}
	j.base.itemOf = j.itemOf
	l, err := s.readLayout(ctx, true)
	if err != nil {
		return nil, err
	}
	j.layout.Store(l)
	if !options.Schema {
		err = s.coverage.noteDefinitions(ctx, servers.Source, l.databases)
	}
	return j, err
}

func (j *LiveJob) newScan() *scan {
	s := j.base
	s.coverage = newCoverage(s.sink)
	return &s
}

// currentLayout reads it again if it is stale.
func (j *LiveJob) currentLayout(ctx context.Context) (*layout, error) {
	j.reading.Lock()
	defer j.reading.Unlock()
	if !j.stale.Swap(false) {
		return j.layout.Load(), nil
	}
	l, err := j.newScan().readLayout(ctx, false)
	if err != nil {
		j.stale.Store(true)
		return nil, err
	}
	j.oweNewcomers(l, j.layout.Load().roster) // before a position can be saved with the new roster
	j.layout.Store(l)
	for _, side := range bothSides {
		j.tellBlind(side)
	}
	return l, nil
}

// layoutFor also reads it again if one of the units had a fault, or has since been made in the target. No feed may tell of either.
func (j *LiveJob) layoutFor(ctx context.Context, isWanted func(unit string) bool) (*layout, error) {
	l := j.layout.Load()
	for unit := range l.unplanned {
		if isWanted(unit) {
			j.stale.Store(true)
		}
	}
	for _, p := range l.plans {
		if !p.isNew() || !isWanted(p.name) || j.stale.Load() {
			continue
		}
		table, err := p.target.server.Table(ctx, p.target.selection.Table.Name)
		if err != nil || table != nil {
			j.stale.Store(true)
		}
	}
	return j.currentLayout(ctx)
}

// Compare implements finder.Job. With a unit it compares those that its changes could have cascaded to.
func (j *LiveJob) Compare(ctx context.Context, units []string) error {
	j.stale.Store(true)
	l, err := j.currentLayout(ctx)
	if err != nil {
		return err
	}
	s, plans, wanted := j.newScan(), l.plans, l.withDescendants(units)
	if units != nil {
		plans = l.plansOf(wanted)
	}
	if units == nil || wanted[definitionsUnit] {
		if err := s.beginObjects(ctx, l); err != nil {
			return err
		}
	}
	s.failed = slices.Clone(l.failed)
	for _, unit := range slices.Sorted(maps.Keys(l.unplanned)) {
		if units == nil || wanted[unit] {
			s.sink.FaultAt(finder.Item{Unit: unit}, l.unplanned[unit])
		}
	}
	if !j.hasCompared {
		j.hasCompared = true
		s.expectRows(plans)
	}
	if slices.ContainsFunc(plans, func(p *plan) bool { return l.risks[p].deletesCascade }) {
		s.sink.Repeat() // a parent's delete must not come without the records that move its children away
	}
	if err := s.compareAll(ctx, plans); err != nil {
		return err
	}
	return s.printObjects(s.afterRows)
}

// Definitions implements finder.Job.
func (j *LiveJob) Definitions(ctx context.Context) error {
	l, err := j.layoutFor(ctx, func(string) bool { return true })
	if err != nil {
		return err
	}
	s := j.newScan()
	if err := s.beginObjects(ctx, l); err != nil {
		return err
	}
	if err := s.printDefinitions(l.plans); err != nil {
		return err
	}
	return s.printObjects(s.afterRows)
}

// beginObjects is compareDefinitions for a LiveJob. A counter waits for the end, since every insert moves it.
func (s *scan) beginObjects(ctx context.Context, l *layout) error {
	if !s.options.Schema {
		return nil
	}
	records, err := s.findObjects(ctx, l.databases, definitionsOutput{s.sink})
	if err != nil {
		return err
	}
	s.afterRows = records.AfterRows
	for i, object := range s.afterRows {
		s.afterRows[i].AfterData = object.AfterData || object.Type == ddl.TypeCounter
	}
	return s.printObjects(records.BeforeTables)
}

// A definitionsOutput is a schemadiff.Output that lays its faults to definitionsUnit.
type definitionsOutput struct{ *finder.Sink }

var _ schemadiff.Output = definitionsOutput{}

func (o definitionsOutput) Fault(err error) { o.FaultAt(finder.Item{Unit: definitionsUnit}, err) }

// Recheck implements finder.Job.
func (j *LiveJob) Recheck(ctx context.Context, suspects []finder.Suspect) error {
	asked := map[string]bool{}
	for _, suspect := range suspects {
		asked[suspect.Unit] = true
	}
	l, err := j.layoutFor(ctx, func(unit string) bool { return asked[unit] })
	if err != nil {
		return err
	}
	r := newRecheck(j.newScan(), l)
	defer r.close()
	for _, suspect := range suspects {
		r.add(suspect)
	}
	err = r.run(ctx)
	if err != nil || len(r.faults) > 0 {
		j.stale.Store(true)
	}
	return err
}

// wantsAll reports whether --only lets all these ops through.
func wantsAll(sink *finder.Sink, ops ...wire.Op) bool {
	return !slices.ContainsFunc(ops, func(op wire.Op) bool { return !sink.Wants(op) })
}
