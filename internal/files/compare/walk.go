// Package compare finds the differences between file trees by walking them in parallel.
//
// The operands are opened as one directory (roots.go). Each directory's names
// are spread over the threads (descend.go), by way of exchange.go if a side is on
// another machine. Each name is looked up on every side (visit.go), and unless the
// filter rules (rules.go) or other options (skip.go) leave it out, the two entries are compared (differ.go).
package compare

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/hardlinks"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

const (
	// defaultWorkers is far above the number of cores because on network
	// storage they mostly wait.
	defaultWorkers = 64
	// maxWaitingForHosts is how many tasks may wait for another machine, beside those that work.
	maxWaitingForHosts = 256
)

// A walker is one run.
type walker struct {
	options scan.Options
	scope   *scan.Scope
	report  scan.Report
	ctx     context.Context //nolint:containedctx // it lasts for one call of Run
	stop    context.CancelCauseFunc

	lister    *listing.Lister
	hosts     hosts
	tasks     *taskPool
	hardLinks *hardlinks.Groups
	differ    *differ

	// missedByListing warns that a source has an entry which its directory's listing didn't show.
	missedByListing *secondlook.Warning
}

// Run reports every difference. far says how to reach the operands that are on other machines.
func Run(ctx context.Context, options scan.Options, far remote.Settings, report scan.Report) error {
	if err := options.CheckHardLinks(report); err != nil {
		return err
	}
	if options.Transfer.ACLs && !tree.ReadsACLs {
		return errors.New("the walker can't read this system's ACLs; use --engine=rsync")
	}
	user, err := tree.CurrentUser()
	if err != nil {
		return err
	}
	scope := options.Scope()
	report = scope.OnlyThisPart(report)
	w := &walker{
		options: options, scope: scope, report: report,
		lister:          &listing.Lister{Criteria: options.Criteria, Transfer: options.Transfer, Scope: scope, WantsUpdates: report.Wants(wire.Update), User: user},
		hosts:           hosts{},
		tasks:           newTaskPool(),
		hardLinks:       hardlinks.New(report.Found),
		missedByListing: secondlook.NewWarning(report.Warn),
	}
	w.differ = newDiffer(w.lister, report)
	defer w.hardLinks.Close()
	w.ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)

	err = w.walk(far)
	// What stopped the walk says more than the call that it cut short.
	err = cmp.Or(context.Cause(w.ctx), err)
	w.hosts.close()
	if err != nil {
		return err
	}
	return w.hardLinks.Flush(ctx)
}

func (w *walker) walk(far remote.Settings) error {
	if err := w.connect(far); err != nil {
		return err
	}
	unreadable, err := w.refuseEmptySources()
	if err != nil {
		return err
	}
	if err := w.queueOperands(unreadable); err != nil {
		return err
	}
	maxWaiting := 0
	if len(w.hosts) > 0 {
		maxWaiting = maxWaitingForHosts
	}
	w.tasks.run(w.workers(), maxWaiting)
	return nil
}

func (w *walker) workers() int { return cmp.Or(w.options.Workers, defaultWorkers) }

func (w *walker) stopped() bool { return w.ctx.Err() != nil }

// A dir is one directory, open in each operand that has it.
type dir struct {
	path   string
	parent *dir
	// sides has the sources in order, and then the target.
	sides []*side
	// rules is nil if there are none.
	rules *dirRules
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

// fault reports something in d that couldn't be compared. The walk goes on.
func (w *walker) fault(d *dir, err error) {
	d.mustStay.Store(true)
	if !w.stopped() {
		w.report.Fault(err)
	}
}
