package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/duplex"
	"syncpipe/internal/files/rsync"
)

// inFlight is how many tasks may wait for an answer, beside those that work.
const inFlight = 256

// hosts has the far sides by their Place.Host.
type hosts map[string]*host

// connect starts a far side on each machine that has an operand, one after the
// other, for each may prompt.
func (w *walker) connect() error {
	places := []files.Place{w.Job.Target}
	for _, source := range w.Job.Sources {
		places = append(places, source.Place)
	}
	t := terms{Criteria: w.Criteria, Rules: w.Rules.ForRsync(), Part: w.Part, Workers: w.workers(), Updates: w.lister.updates}
	if !w.Job.Target.Remote() {
		t.User = &w.lister.user
	}
	for _, at := range places {
		switch {
		case at.Daemon():
			return fmt.Errorf("%s: an rsync daemon can't run find-diff; leave out --remote-bin", at)
		case at.Wildcard:
			return fmt.Errorf("%s: apply's rsync would take this for a pattern, and might work elsewhere than the scan; leave out --remote-bin, or go through a link", at)
		case !at.Remote() || w.hosts[at.Host] != nil:
			continue
		}
		h, err := w.dial(at)
		if err != nil {
			return err
		}
		w.hosts[at.Host] = h
		w.AtExit(h.close)
		a, err := h.ask(question{Terms: &t})
		if err != nil {
			return h.fail(err)
		}
		if t.User == nil {
			w.lister.user, w.owners = a.User, &owners{ctx: w.ctx, conn: h.conn}
		}
	}
	return nil
}

func (all hosts) close() {
	for _, h := range all {
		h.close()
	}
}

// Peek is rsync.Client's, without rsync.
func (all hosts) Peek(ctx context.Context, dir files.Place) (string, error) {
	if !dir.Remote() {
		return (*rsync.Client)(nil).Peek(ctx, dir)
	}
	a, err := all[dir.Host].ask(question{Peek: &peekQuestion{dir.Path}})
	if err != nil {
		return "", fmt.Errorf("on %s: %w", dir.Login(), err)
	}
	return a.Name, nil
}

// isDir leaves it to what opens the place to say why it can't.
func (all hosts) isDir(at files.Place) bool {
	if !at.Remote() {
		return isDir(at.Path)
	}
	a, _ := all[at.Host].ask(question{Peek: &peekQuestion{at.Path}})
	return a != nil && a.IsDir
}

// A farDir is a directory that a host holds open.
type farDir struct {
	*host
	handle handle
	only   []string // if set, the names that it was asked for
}

func (h *host) newDir() *farDir { return &farDir{host: h, handle: handle(h.lastHandle.Add(1))} }

// openRoot is openSource or openTarget on the far side.
func (h *host) openRoot(t *tree, q rootQuestion) (sighting, error) {
	d := h.newDir()
	if q.Handle, q.From, d.only = d.handle, t.from, q.Only; !t.isTarget() && q.Top != files.Root {
		d.only = []string{q.Top}
	}
	a, err := h.ask(question{Root: &q})
	switch {
	case err != nil, len(a.Items) == 0 && t.isTarget():
		return sighting{}, err
	case len(a.Items) != 1 || a.Items[0].Err != nil || !a.Items[0].plausible():
		return sighting{}, h.fail(fmt.Errorf("%w: no entry for an operand", duplex.ErrGarbled))
	}
	top := &a.Items[0]
	top.Name = q.Top
	s := &side{tree: t, far: d, quiet: len(q.Only) > 0}
	return sighting{top.entry(), s.noted(a.Items), q.Top}, nil
}

func (w *walker) openSource(from int, source files.Source) (sighting, error) {
	if !source.Remote() {
		at, err := openSource(from, source)
		if err == nil && w.owners != nil {
			at.side.owners = w.owners
			at.uid, at.gid = w.owners.ofEntry(&at.entry)
		}
		return at, err
	}
	return w.hosts[source.Host].openRoot(&tree{root: source.Base, from: from}, rootQuestion{Path: source.Base.Path, Top: source.Top})
}

// openTarget lists the target if a source's contents go straight into it.
func (w *walker) openTarget(listed bool) (sighting, error) {
	target := w.Job.Target
	if len(w.hosts) == 0 {
		return openTarget(target, listed)
	}
	var only []string
	if !listed {
		for _, source := range w.Job.Sources {
			only = append(only, source.Top)
		}
		slices.Sort(only)
	}
	if !target.Remote() {
		return openTargetFor(target, only)
	}
	return w.hosts[target.Host].openRoot(&tree{root: target, from: -1}, rootQuestion{Path: target.Path, Only: only})
}

// openTargetFor opens a target as if it had only these names; with none, it is listed.
func openTargetFor(target files.Place, only []string) (sighting, error) {
	at, err := openTarget(target, len(only) == 0)
	if err == nil && at.side != nil && len(only) > 0 {
		at.side.names, at.side.whole = only, true
	}
	return at, err
}

// enter doesn't wait: the far side reads the names while we look at ours.
func (d *farDir) enter(name string, extra bool) *farDir {
	sub := d.newDir()
	d.conn.Tell(question{Enter: &enterQuestion{Handle: sub.handle, Parent: d.handle, Name: name, Extra: extra}})
	return sub
}

func (d *farDir) leave() { d.conn.Tell(question{Leave: d.handle}) }

// list asks for the items in a span, unless their digest is ours, which covers so many.
func (d *farDir) list(in span, digest string, covered int) (*answer, error) {
	q := &spanQuestion{d.handle, in, digest}
	a, err := d.awaitAside(d.conn.Ask(question{Span: q}))
	if err != nil {
		return nil, err
	}
	err = q.check(a, covered)
	for _, it := range a.Items {
		if d.only != nil && !slices.Contains(d.only, it.Name) {
			err = cmp.Or(err, fmt.Errorf("%w: the name %.60q, from beside the operand", duplex.ErrGarbled, it.Name))
		}
	}
	if err != nil {
		return nil, d.fail(err)
	}
	return a, nil
}

// lookUp asks for the items of sorted names.
func (d *farDir) lookUp(names []string) (*answer, error) {
	a, err := d.awaitAside(d.conn.Ask(question{Names: &namesQuestion{d.handle, names}}))
	if err != nil {
		return nil, err
	}
	for _, it := range a.Items {
		at, asked := slices.BinarySearch(names, it.Name)
		if !asked || !it.plausible() || d.only != nil {
			return nil, d.fail(fmt.Errorf("%w: the entry %.60q, which was not asked for", duplex.ErrGarbled, it.Name))
		}
		names = names[at+1:]
	}
	return a, nil
}

// startSum has a file hashed, and returns a function that waits for the result.
func (d *farDir) startSum(name string) func() (string, error) {
	coming := d.conn.Ask(question{Sum: &sumQuestion{d.handle, name}})
	return func() (string, error) {
		a, err := d.awaitAside(coming)
		if err != nil {
			return "", err
		}
		return a.Sum, a.Err.orNil()
	}
}
