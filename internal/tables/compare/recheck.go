package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/cascades"
	"syncpipe/internal/wire"
)

// A recheck is one call of LiveJob.Recheck. It goes from table to table, parents
// first, for as long as what it finds in one gives it rows to look at in another.
type recheck struct {
	scan     *scan
	layout   *layout
	deferred *deferredRecords

	// waiting is by unit, and so are the other maps.
	waiting map[string]*tableWork
	// whole are to be compared whole, after the rest.
	whole  map[string]bool
	jobs   map[string]*job
	faults map[string]error

	// searched has the referrers that have been looked for, which ends a cycle. found counts their rows.
	searched map[finder.Item]bool
	found    int
	// restatedDeletes come last, since they may meet a row after all, and cascade.
	restatedDeletes []wire.Row
}

// tableWork is what waits to be looked at in one table.
type tableWork struct {
	// rows go by the values of their item's key.
	rows map[string]rowSuspect
	// referrers are values of foreign keys, by the joined names of their columns.
	referrers map[string][]tables.Key
}

// A rowSuspect is a row to look at.
type rowSuspect struct {
	// restate and lastState are as in a finder.Suspect.
	restate   bool
	lastState uint64
	// cascadedTo says that a cascade may have reached it.
	cascadedTo bool
}

func newRecheck(s *scan, l *layout) *recheck {
	s.failed = slices.Clone(l.failed)
	return &recheck{
		scan: s, layout: l, deferred: newDeferredRecords(l.targetKeys, l.plans, s.sink),
		waiting: map[string]*tableWork{}, whole: map[string]bool{}, jobs: map[string]*job{}, faults: map[string]error{},
		searched: map[finder.Item]bool{},
	}
}

func (r *recheck) close() { r.deferred.close() }

func (r *recheck) workFor(unit string) *tableWork {
	if r.waiting[unit] == nil {
		r.waiting[unit] = &tableWork{rows: map[string]rowSuspect{}, referrers: map[string][]tables.Key{}}
	}
	return r.waiting[unit]
}

// add passes over a suspect whose table the operands no longer reach.
func (r *recheck) add(suspect finder.Suspect) {
	p, key := r.layout.byUnit[suspect.Unit], parseItemKey(suspect.Item)
	if p == nil {
		if err := r.layout.unplanned[suspect.Unit]; err != nil {
			r.faults[suspect.Unit] = err
		}
		return
	}
	blank := p.identity(finder.Source).blank()
	switch {
	case key.kind == referrers:
		r.addReferrers(p.name, key)
	case key.kind == blank.kind && key.names == blank.names:
		r.workFor(p.name).rows[key.values] = rowSuspect{restate: suspect.Restate, lastState: suspect.LastState}
	default: // the table has another key by now
		r.compareWhole(p.name)
	}
}

func (r *recheck) addReferrers(unit string, key itemKey) {
	if item := key.in(unit); !r.searched[item] {
		r.searched[item] = true
		work := r.workFor(unit)
		work.referrers[key.names] = append(work.referrers[key.names], tables.Key(key.values))
	}
}

func (r *recheck) compareWhole(unit string) {
	if !r.whole[unit] {
		maps.Copy(r.whole, r.layout.withDescendants([]string{unit}))
	}
}

func (r *recheck) jobFor(p *plan) *job {
	if r.jobs[p.name] == nil {
		r.jobs[p.name] = r.scan.newJob(p, r.layout.risks[p], r.deferred, new(sync.Once))
	}
	return r.jobs[p.name]
}

func (r *recheck) run(ctx context.Context) error {
	for len(r.waiting) > 0 {
		for _, p := range r.layout.plans {
			work := r.waiting[p.name]
			if work == nil {
				continue
			}
			delete(r.waiting, p.name)
			if err := r.try(ctx, p, func(j *job) error { return r.lookAt(ctx, j, work) }); err != nil {
				return err
			}
		}
	}
	for _, p := range r.layout.plansOf(r.whole) {
		if err := r.try(ctx, p, func(j *job) error { return j.Compare(ctx) }); err != nil {
			return err
		}
	}
	r.tellFaults()
	if err := r.scan.release(ctx, r.deferred); err != nil {
		return err
	}
	for _, record := range r.restatedDeletes {
		if err := r.scan.sink.Restate(record); err != nil {
			return err
		}
	}
	return nil
}

// try does some work on a table, and returns only an error that is not that table's alone.
func (r *recheck) try(ctx context.Context, p *plan, work func(*job) error) error {
	if _, hasFailed := r.faults[p.name]; hasFailed {
		return nil
	}
	if err := r.scan.printDefinitions([]*plan{p}); err != nil {
		return err
	}
	err := work(r.jobFor(p))
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w", p.name, err)
	if !r.scan.loop().CanGoOn(ctx, err) {
		return err
	}
	r.faults[p.name] = err
	return nil
}

// tellFaults also keeps open the suspects that have led to a table with a fault, since nothing else would lead there again.
func (r *recheck) tellFaults() {
	sink := r.scan.sink
	for _, unit := range slices.Sorted(maps.Keys(r.faults)) {
		sink.FaultAt(finder.Item{Unit: unit}, r.faults[unit])
	}
	hasFailed := func(unit string) bool { return r.jobs[unit] != nil && r.faults[unit] != nil }
	for unit, j := range r.jobs {
		if hasFailed(unit) || j.hadFault.Load() {
			r.scan.failed = append(r.scan.failed, j.plan.id)
		}
		if len(r.faults) == 0 || hasFailed(unit) {
			continue
		}
		if slices.ContainsFunc(r.layout.cascades.Reach(cascades.Table{Unit: unit}), hasFailed) {
			sink.FaultAt(finder.Item{Unit: unit}, fmt.Errorf("%s waits for a table that refers to it", unit))
		}
	}
}

func (r *recheck) lookAt(ctx context.Context, j *job, work *tableWork) error {
	if err := j.effort.Throttle(ctx); err != nil {
		return err
	}
	if err := r.findReferrers(ctx, j.plan, work); err != nil || len(work.rows) == 0 {
		return err
	}
	if err := j.checkErrorValues(ctx); err != nil {
		return err
	}
	j.Scanned(len(work.rows))
	look := &rowLook{job: j, rows: work.rows, mayCascade: map[tables.Key]bool{}, reported: map[string]bool{}}
	var err error
	if j.plan.isKeyless() {
		err = look.atKeyless(ctx)
	} else {
		err = look.atKeys(ctx)
	}
	if err != nil {
		return err
	}
	r.restatedDeletes = append(r.restatedDeletes, look.restatedDeletes...)
	return r.followLinks(ctx, j.plan, work.rows, look.mayCascade)
}
