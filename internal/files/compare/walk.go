// Package compare finds the differences between file trees by walking them in parallel.
//
// The operands are opened as one directory (roots.go). Each directory's names
// are spread over the threads (descend.go), by way of exchange.go if a side is on
// another machine, or of selection.go if only some paths are compared. Each name is looked up on every side (visit.go), and unless the
// filter rules (rules.go) or other options (skip.go) leave it out, the two entries are compared (differ.go).
package compare

import (
	"cmp"
	"context"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/hardlinks"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/wire"
)

const (
	// defaultWorkers is far above the number of cores because on network
	// storage they mostly wait.
	defaultWorkers = 64
	// maxWaitingForHosts is how many tasks may wait for another machine, beside those that work.
	maxWaitingForHosts = 256
)

// A walker is one pass over the trees.
type walker struct {
	options scan.Options
	scope   *scan.Scope
	focus   scan.Focus
	report  scan.Report
	ctx     context.Context //nolint:containedctx // it is the session's
	stop    context.CancelCauseFunc

	lister    *listing.Lister
	hosts     hosts
	tasks     *taskPool
	hardLinks *hardlinks.Groups
	differ    *differ
	// links, if set, takes the names of the source's files that have several.
	links *linkCollector

	// missedByListing warns that a source has an entry which its directory's listing didn't show.
	missedByListing *secondlook.Warning
}

func newWalker(e *Engine, s *session, focus scan.Focus, report scan.Report) *walker {
	return &walker{
		options: e.options, scope: e.scope, focus: focus, report: report, ctx: s.ctx, stop: s.stop,
		lister: s.lister, hosts: s.hosts, tasks: s.tasks,
		hardLinks:       hardlinks.New(report.Found),
		differ:          newDiffer(s.lister, focus, report),
		missedByListing: secondlook.WarningFor(focus, report),
	}
}

func (w *walker) walk(selected *selection) error {
	unreadable, err := w.refuseEmptySources()
	if err != nil {
		return err
	}
	if err := w.queueOperands(unreadable, selected); err != nil {
		return err
	}
	maxWaiting := 0
	if len(w.hosts) > 0 {
		maxWaiting = maxWaitingForHosts
	}
	w.tasks.run(workers(w.options), maxWaiting)
	return nil
}

func workers(options scan.Options) int { return cmp.Or(options.Workers, defaultWorkers) }

func (w *walker) stopped() bool { return w.ctx.Err() != nil }

// A dir is one directory, open in each operand that has it.
type dir struct {
	path   string
	parent *dir
	// sides has the sources in order, and then the target.
	sides []*side
	// rules is nil if there are none.
	rules *dirRules
	// selected is nil if all that it holds is compared.
	selected *selection
	// refs counts the tasks and subdirectories that still need the sides.
	refs atomic.Int32
	// toBeDeleted marks a directory that only the target has.
	toBeDeleted bool
	// isHidden says that the rules hide it, or a directory above it, in a source that has it.
	isHidden bool
	// mustStay is set once it is known to hold something that gets no delete.
	mustStay atomic.Bool
	// isSpan marks no directory of its own, but a range of its parent's names. It borrows the parent's sides.
	isSpan bool
	// onDone, if set, is called when refs has fallen to 0.
	onDone func()
}

func (d *dir) pathOf(name string) string { return files.JoinPath(d.path, name) }

// newSpan returns a dir for some of d's names. The caller has counted it among d's refs.
func (d *dir) newSpan() *dir {
	return &dir{path: d.path, parent: d, rules: d.rules, selected: d.selected, isHidden: d.isHidden, toBeDeleted: d.toBeDeleted, isSpan: true}
}

// spawn queues a task, and keeps d open until that has run.
func (w *walker) spawn(d *dir, task func()) {
	d.refs.Add(1)
	w.tasks.push(func() {
		if !w.stopped() {
			task()
		}
		w.release(d)
	})
}

// release gives up one reference to d. The last finishes it, which releases its parent in turn.
func (w *walker) release(d *dir) {
	for ; d != nil; d = d.parent {
		left := d.refs.Add(-1)
		if left > 0 {
			return
		}
		w.finish(d)
	}
}

// finish closes a directory. Its own delete is reported only here, when all
// that it holds is known to be deleted too.
func (w *walker) finish(d *dir) {
	if d.onDone != nil {
		d.onDone()
	}
	mustStay := d.mustStay.Load()
	if mustStay && d.parent != nil {
		d.parent.mustStay.Store(true)
	}
	if d.isSpan {
		return
	}
	for _, s := range d.sides {
		s.close()
	}
	if d.toBeDeleted && !mustStay && !w.stopped() {
		w.found(deleteRecord(d.path, wire.Dir, d.isHidden))
	}
}

// deleteRecord says of a hidden entry that it is, or apply would find it in the source and copy it.
func deleteRecord(path string, entryType wire.FileType, isHidden bool) wire.File {
	record := wire.File{Op: wire.Delete, Path: wire.Bytes(path), Type: entryType}
	if isHidden {
		record.Why = []wire.Reason{wire.WhyExcluded}
	}
	return record
}

func (w *walker) found(record wire.File) {
	if err := w.report.Found(record); err != nil {
		w.stop(err)
	}
}

// fault reports that d, or an entry of it, couldn't be compared. The walk goes on.
func (w *walker) fault(d *dir, path string, err error) {
	d.mustStay.Store(true)
	if !w.stopped() {
		w.report.Fault(scan.PathError{Path: path, Err: err})
	}
}
