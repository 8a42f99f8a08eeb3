package remote

import (
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/tree"
)

// A Dir is a directory that the far side holds open. An error of its methods is
// the far side's about this directory, unless the scan has stopped.
type Dir struct {
	host   *Host
	handle handle
	// only, if set, has the names that it may list, because it is just the parent of operands.
	only []string
	// below is, for a directory above a source, the path from its one entry down to the source.
	below string
}

// An Operand is a tree.Operand on the far side.
type Operand struct {
	Item    listing.Item
	Dir     *Dir
	Support tree.Support
}

func (h *Host) newDir() *Dir { return &Dir{host: h, handle: handle(h.lastHandle.Add(1))} }

// OpenSource is tree.OpenSource on the far side. from is the source's position.
func (h *Host) OpenSource(from int, source files.Source, lists tree.Listing) (Operand, error) {
	dir := h.newDir()
	if source.Top != files.Root {
		dir.leadTo(source.Top)
	}
	return h.openOperand(dir, &rootQuestion{Handle: dir.handle, Path: source.Base.Path, From: from, Source: source, Lists: lists})
}

// leadTo makes d a directory that may list only the first name of the path to a source.
func (d *Dir) leadTo(source string) {
	name, below, _ := strings.Cut(source, "/")
	d.only, d.below = []string{name}, below
}

// OpenTarget is tree.OpenTarget on the far side.
func (h *Host) OpenTarget(target files.Place, only []string, lists tree.Listing) (Operand, error) {
	dir := h.newDir()
	dir.only = only
	return h.openOperand(dir, &rootQuestion{Handle: dir.handle, Path: target.Path, From: fromTarget, Only: only, Lists: lists})
}

func (h *Host) openOperand(dir *Dir, q *rootQuestion) (Operand, error) {
	a, err := h.ask(question{Root: q})
	if isMissingTarget := err == nil && q.From == fromTarget && len(a.Items) == 0; err != nil || isMissingTarget {
		dir.Close()
		return Operand{}, err
	}
	if len(a.Items) != 1 || a.Items[0].Err != nil || !a.Items[0].IsPlausible() {
		return Operand{}, h.fail(garbled("no entry for an operand"))
	}
	item := a.Items[0]
	item.Name = tree.OperandName(q.Source) // the name that we asked for, whatever the far side calls it
	return Operand{Item: item, Dir: dir, Support: a.Support}, nil
}

// Enter opens a subdirectory. It doesn't wait, so the far side reads its names
// while we read ours, and a failure shows in the first List.
func (d *Dir) Enter(name string, toBeDeleted bool) *Dir {
	return d.enter(&enterQuestion{Name: name, Extra: toBeDeleted})
}

// EnterUnlisted is Enter for a directory that is only asked to LookUp.
func (d *Dir) EnterUnlisted(name string) *Dir {
	return d.enter(&enterQuestion{Name: name, Lists: tree.Unlisted})
}

func (d *Dir) enter(q *enterQuestion) *Dir {
	sub := d.host.newDir()
	if d.below != "" {
		sub.leadTo(d.below)
	}
	q.Handle, q.Parent = sub.handle, d.handle
	d.host.conn.Tell(question{Enter: q})
	return sub
}

// Close lets the far side close the directory.
func (d *Dir) Close() { d.host.conn.Tell(question{Leave: d.handle}) }

// await lets the caller's thread do other work until an answer comes.
func (d *Dir) await(coming <-chan *answer) (a *answer, err error) {
	d.host.caller.WhileWaiting(func() { a, err = d.host.await(coming) })
	return a, err
}

// List returns the items in a span. They cross the network only if their digest
// is not ours. If the span holds too many, it returns the names after which to cut it.
func (d *Dir) List(span listing.Span, ours listing.Digest) (items []listing.Item, cuts []string, err error) {
	a, err := d.await(d.host.conn.Ask(question{Span: &spanQuestion{d.handle, span, ours.Hash}}))
	if err != nil {
		return nil, nil, err
	}
	if err := checkSpanAnswer(a, span, ours); err != nil {
		return nil, nil, d.host.fail(err)
	}
	for _, item := range a.Items {
		if d.only != nil && !slices.Contains(d.only, item.Name) {
			return nil, nil, d.host.fail(garbled("the name %.60q, from beside the operand", item.Name))
		}
	}
	switch {
	case a.Err != nil:
		return nil, nil, a.Err
	case len(a.Cuts) > 0:
		return nil, a.Cuts, nil
	case a.Same:
		return withLinks(ours.Items, a.Links), nil, nil
	}
	return a.Items, nil, nil
}

// withLinks turns our items into the far side's, which differ only in their hard links.
func withLinks(items []listing.Item, theirs []linksAt) []listing.Item {
	for i := range items {
		items[i].Links = listing.Links{}
	}
	for _, links := range theirs {
		items[links.At].Links = links.Links
	}
	return items
}

// LookUp is listing.Lister's on the far side. The names are sorted.
func (d *Dir) LookUp(names []string) ([]listing.Item, error) {
	a, err := d.await(d.host.conn.Ask(question{Names: &namesQuestion{d.handle, names}}))
	if err != nil {
		return nil, err
	}
	for _, item := range a.Items {
		at, asked := slices.BinarySearch(names, item.Name)
		if !asked || !item.IsPlausible() || d.only != nil && !slices.Contains(d.only, item.Name) {
			return nil, d.host.fail(garbled("the entry %.60q, which was not asked for", item.Name))
		}
		names = names[at+1:] // so that the items must be in order too
	}
	return a.Items, a.Err.OrNil()
}

// StartSum has a file hashed, and returns a function that waits for the result.
func (d *Dir) StartSum(name string) func() (string, error) {
	coming := d.host.conn.Ask(question{Sum: &sumQuestion{d.handle, name}})
	return func() (string, error) {
		a, err := d.await(coming)
		if err != nil {
			return "", err
		}
		return a.Sum, a.Err.OrNil()
	}
}
