package compare

import (
	"cmp"
	"context"
	"slices"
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
	user   user
	tasks  *stack
	groups *linkGroups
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
}

func (s *Scan) walk(ctx context.Context, report Report) error {
	u, err := currentUser()
	if err != nil {
		return err
	}
	w := &walker{Scan: s, report: report, user: u, tasks: newStack(), groups: newLinkGroups(report.Found)}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	defer w.groups.close()
	if err := w.start(); err != nil {
		return err
	}
	w.tasks.run(cmp.Or(s.Workers, defaultWorkers))
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return w.groups.flush(ctx)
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
		for _, s := range d.sides {
			s.close()
		}
		if d.kept.Load() && d.parent != nil {
			d.parent.kept.Store(true)
		} else if d.extra && w.ctx.Err() == nil {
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

// A fate says what becomes of a directory's entries that only the target has.
type fate int

const (
	extrasGo fate = iota
	extrasKept
	allGoes // the directory too
)

// descend queues the directory name, which the sides of parent in from have.
func (w *walker) descend(parent *dir, name string, from []*side, below fate) {
	d := &dir{path: files.JoinPath(parent.path, name), parent: parent, extra: below == allGoes}
	parent.users.Add(1)
	w.spawn(d, func() {
		for _, above := range from {
			s, err := above.enter(name)
			switch {
			case err == nil:
				s.quiet = s.isTarget() && below == extrasKept
				d.sides = append(d.sides, s)
			case !gone(err):
				w.fault(d, above.fault("read the directory", d.path, err))
				return
			case !above.isTarget():
				return // its next scan will see what has become of it
			default:
				d.extra = false
			}
		}
		w.scan(d)
	})
}

// scan queues the names of every side, those of the first side to run first.
func (w *walker) scan(d *dir) {
	for i, s := range slices.Backward(d.sides) {
		if !s.quiet && (!s.isTarget() || w.report.Wants(wire.Delete)) {
			w.scanPage(d, i, s.names, s.whole)
		}
	}
}

func (w *walker) scanPage(d *dir, origin int, names []string, last bool) {
	if !last {
		// Queued below this page's chunks, so it is read only when they are taken.
		w.spawn(d, func() {
			s := d.sides[origin]
			if names, last, err := s.page(); err == nil {
				w.scanPage(d, origin, names, last)
			} else if !gone(err) {
				w.fault(d, s.fault("read the directory", d.path, err))
			}
		})
	}
	for _, earlier := range d.sides[:origin] {
		if earlier.whole {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !earlier.lacks(name) })
		}
	}
	size := chunkSize
	if w.Checksum {
		size = 1 // a single file may take minutes
	}
	for _, chunk := range slices.Backward(slices.Collect(slices.Chunk(names, size))) {
		w.spawn(d, func() {
			scanned := 0
			for _, name := range chunk {
				if w.ctx.Err() == nil && w.visit(d, origin, name) {
					scanned++
				}
			}
			w.report.Scanned(int64(scanned))
		})
	}
}
