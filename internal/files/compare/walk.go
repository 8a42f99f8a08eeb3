package compare

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

const (
	// defaultWorkers is far above the number of cores because on network
	// storage they mostly wait.
	defaultWorkers = 64
	// chunkSize is how many names of a directory one task compares.
	chunkSize = 32
)

type walker struct {
	*Scan
	ctx    context.Context //nolint:containedctx // it lasts for one call of walk
	stop   context.CancelCauseFunc
	report Report
	lister *lister
	hosts  hosts
	owners *owners // nil unless the target is far
	tasks  *stack
	groups *linkGroups

	unlisted, sharedInode, otherOwner sync.Once // for one notice each
}

// A dir is one directory, open in each tree that has it: the sources in order,
// then the target.
type dir struct {
	path   string
	parent *dir
	sides  []*side
	// users counts the tasks and subdirectories that still need the sides.
	users atomic.Int32
	// extra marks a directory that only the target has, and kept one that
	// holds something that is not to be deleted.
	extra bool
	kept  atomic.Bool
	// borrowed marks one span of its parent, whose sides it only views.
	borrowed bool
	// done, if set, is called after the last use.
	done func()
}

func (d *dir) below(name string) string { return files.JoinPath(d.path, name) }

func (s *Scan) walk(ctx context.Context, report Report) error {
	u, err := currentUser()
	if err != nil {
		return err
	}
	w := &walker{
		Scan: s, report: report, lister: &lister{s, report.Wants(wire.Update), u},
		hosts: hosts{}, tasks: newStack(), groups: newLinkGroups(report.Found),
	}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	defer w.groups.close()
	if err := w.run(); err != nil {
		return err
	}
	return w.groups.flush(ctx)
}

func (w *walker) workers() int { return cmp.Or(w.Workers, defaultWorkers) }

func (w *walker) run() (err error) {
	defer w.hosts.close()
	// What stopped the walk says more than the call that it cut short.
	defer func() { err = cmp.Or(context.Cause(w.ctx), err) }()
	if err := w.connect(); err != nil {
		return err
	}
	w.warnOfSplitLinks(w.report)
	unreadable := map[int]bool{}
	for i, source := range w.Job.Sources {
		if w.AllowEmptySource || !w.hosts.isDir(source.Place) {
			continue
		}
		err := w.refuseEmpty(w.ctx, w.hosts, source)
		if err != nil && (errors.Is(err, files.ErrEmptySource) || !w.standsApart(i)) {
			return err
		} else if err != nil {
			unreadable[i] = true
			w.report.Fault(err)
		}
	}
	if err := w.start(unreadable); err != nil {
		return err
	}
	w.tasks.run(w.workers(), min(len(w.hosts), 1)*inFlight)
	return nil
}

// spawn queues a task that uses d.
func (w *walker) spawn(d *dir, task func()) {
	d.users.Add(1)
	w.tasks.push(func() {
		if w.ctx.Err() == nil {
			task()
		}
		w.release(d)
	})
}

// release closes d after its last use. An extra directory is reported only
// now, when all that it holds is known to be extra too.
func (w *walker) release(d *dir) {
	for ; d != nil && d.users.Add(-1) == 0; d = d.parent {
		if d.done != nil {
			d.done()
		}
		if !d.borrowed {
			for _, s := range d.sides {
				s.close()
			}
		}
		if d.kept.Load() && d.parent != nil {
			d.parent.kept.Store(true)
		} else if d.extra && !d.borrowed && w.ctx.Err() == nil {
			w.found(wire.File{Op: wire.Delete, Path: wire.Bytes(d.path), Type: wire.Dir})
		}
	}
}

func (w *walker) found(f wire.File) {
	if err := w.report.Found(f); err != nil {
		w.stop(err)
	}
}

func (w *walker) fault(d *dir, err error) {
	d.kept.Store(true)
	if w.ctx.Err() == nil {
		w.report.Fault(err)
	}
}
