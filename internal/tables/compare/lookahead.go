package compare

import (
	"context"
	"slices"
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/rowdiff"
)

// smallTable is the highest estimate of rows at which a table may still fit into one block.
const smallTable = 1000

// A lookahead probes the next small tables side by side, since most of their time is the wait for an answer.
//
// A probe prints nothing, and only spares an equal table its comparison. All else happens
// in the table's turn, so records, warnings and faults come in the order of the tables.
type lookahead struct {
	keys *foreignKeys
	// width is how many tables are probed at a time.
	width int
	// waiting are the jobs whose turn has not come, in their order.
	waiting []*job
	probes  map[*job]*probe
	running sync.WaitGroup
}

// A probe is one checksum of a whole table on each side. Its results are set once done is closed.
type probe struct {
	done  chan struct{}
	rows  int
	equal bool
	err   error
	// outdated says that a table which this one may refer to has been compared since the probe began.
	outdated bool
}

func newLookahead(jobs []*job, keys *foreignKeys, width int) *lookahead {
	return &lookahead{keys: keys, width: width, waiting: jobs, probes: map[*job]*probe{}}
}

// provesEqual is called in a job's turn, for one job at a time. It reports whether the table needs no comparison.
func (l *lookahead) provesEqual(ctx context.Context, j *job) (bool, error) {
	l.waiting = l.waiting[slices.Index(l.waiting, j):]
	for _, next := range l.waiting[:min(l.width, len(l.waiting))] {
		if !next.plan.suitsProbe() {
			break // its blocks are to have the servers to themselves
		}
		if p := l.probes[next]; p != nil && p.outdated {
			<-p.done
			if p.equal {
				delete(l.probes, next)
			}
		}
		if l.probes[next] == nil {
			l.probes[next] = l.start(ctx, next)
		}
	}
	if p := l.probes[j]; p != nil {
		<-p.done
		delete(l.probes, j)
		if p.err != nil {
			return false, p.err
		}
		if p.equal {
			j.Scanned(p.rows)
			return true, nil
		}
	}
	l.outdateChildren()
	return false, nil
}

// outdateChildren has children read after their parents. Else the source could move a child that
// was found equal and delete its old parent, and that delete would come without the child's update.
func (l *lookahead) outdateChildren() {
	for j, p := range l.probes {
		p.outdated = l.keys.someHidden || len(l.keys.byChild[j.plan.id]) > 0
	}
}

func (l *lookahead) start(ctx context.Context, j *job) *probe {
	p := &probe{done: make(chan struct{})}
	l.running.Go(func() {
		defer close(p.done)
		if p.err = j.effort.Throttle(ctx); p.err == nil {
			p.rows, p.equal, p.err = rowdiff.SmallAndEqual(ctx, j.table(tables.Span{}), j.effort)
		}
	})
	return p
}

// wait is for after the probes' context has ended.
func (l *lookahead) wait() { l.running.Wait() }

func (p *plan) suitsProbe() bool {
	return !p.isNew() && !p.isKeyless() && p.estimatedRows <= smallTable
}
