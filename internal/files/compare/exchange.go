package compare

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// maxRunningSpans is how many spans of one directory are under way at a time.
const maxRunningSpans = 64

// An exchange fetches the entries of a directory that has a side on another machine.
//
// It cuts the sorted names into spans. For each span it reads the local sides'
// items, gets the remote sides', and takes the second look. The names are then
// visited as in any directory, with the items in place of the storage.
type exchange struct {
	walker *walker
	dir    *dir
	// localNames has the names of each side; nil for a remote one.
	localNames []*listing.SortedNames
	// failed is set once the directory has been given up.
	failed atomic.Bool

	mu      sync.Mutex
	waiting []listing.Span // the next to start is last
	running int
}

// spanItems has each side's items in one span.
type spanItems [][]listing.Item

func (w *walker) startExchange(d *dir) {
	x := &exchange{walker: w, dir: d, localNames: make([]*listing.SortedNames, len(d.sides))}
	d.onDone = x.close
	var cuts []string
	var everything listing.Span
	for i, s := range d.sides {
		if s.remote != nil {
			continue
		}
		names, err := w.lister.SortNames(s.local, d.path, d.toBeDeleted)
		if err != nil {
			goOn := x.handleUnreadable(s, err)
			if !goOn {
				return
			}
			names = &listing.SortedNames{}
		}
		x.localNames[i] = names
		cuts = append(cuts, names.Cuts(everything)...)
	}
	slices.Sort(cuts)
	x.addSpans(everything.Cut(slices.Compact(cuts)))
}

func (x *exchange) close() {
	for _, names := range x.localNames {
		names.Close()
	}
}

// handleUnreadable is the walker's, but reports a fault only for the first span that meets it.
func (x *exchange) handleUnreadable(s *side, err error) (goOn bool) {
	if x.walker.stopped() {
		return false
	}
	// A directory that has gone from the target is just empty.
	if goneFromTarget := s.operand.isTarget && tree.IsGone(err); !goneFromTarget {
		failedBefore := x.failed.Swap(true)
		if failedBefore {
			return false
		}
	}
	return x.walker.handleUnreadable(x.dir, s.operand, err)
}

// addSpans queues spans, which are in order, ahead of those that wait.
func (x *exchange) addSpans(spans []listing.Span) {
	x.mu.Lock()
	defer x.mu.Unlock()
	slices.Reverse(spans)
	x.waiting = append(x.waiting, spans...)
	x.startWaitingSpans()
}

// spanDone is called only when the subdirectories in a span are done too, which bounds what is held.
func (x *exchange) spanDone() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.running--
	x.startWaitingSpans()
}

// startWaitingSpans starts as many as there is room for. The caller holds mu.
func (x *exchange) startWaitingSpans() {
	if x.failed.Load() || x.walker.stopped() {
		return
	}
	room := maxRunningSpans - x.running
	stillWaiting := max(len(x.waiting)-room, 0)
	for _, span := range x.waiting[stillWaiting:] {
		x.running++
		x.dir.refs.Add(1)
		spanDir := x.dir.newSpan()
		spanDir.onDone = x.spanDone
		x.walker.spawn(spanDir, func() { x.readLocalItems(spanDir, span) })
	}
	x.waiting = x.waiting[:stillWaiting]
}

// readLocalItems spreads the local sides' names over several tasks. The one that ends last goes on to compareSpan.
func (x *exchange) readLocalItems(spanDir *dir, span listing.Span) {
	items := make(spanItems, len(x.dir.sides))
	var unfinished atomic.Int32
	finishOne := func() {
		left := unfinished.Add(-1)
		if left == 0 {
			x.compareSpan(spanDir, span, items)
		}
	}
	unfinished.Add(1) // this task, so that none is the last before all are queued
	for i, s := range x.dir.sides {
		if s.remote != nil {
			continue
		}
		names, err := x.localNames[i].Read(span)
		if err != nil {
			x.handleUnreadable(s, err)
			return
		}
		items[i] = make([]listing.Item, len(names))
		for start := 0; start < len(names); start += listing.NamesPerThread {
			end := min(start+listing.NamesPerThread, len(names))
			unfinished.Add(1)
			x.walker.spawn(spanDir, func() {
				x.walker.lister.Fill(items[i][start:end], s.local, spanDir.path, names[start:end], s.operand.isTarget)
				finishOne()
			})
		}
	}
	finishOne()
}

// compareSpan adds the remote sides' items to the local ones, and queues their names.
func (x *exchange) compareSpan(spanDir *dir, span listing.Span, items spanItems) {
	for i := range items {
		items[i] = listing.WithoutBlanks(items[i])
	}
	digest := x.localDigest(items)
	for i, s := range x.dir.sides {
		if s.remote == nil {
			continue
		}
		remoteItems, cuts, err := s.remote.List(span, digest)
		if err != nil {
			goOn := x.handleUnreadable(s, err)
			if !goOn {
				return
			}
		}
		if len(cuts) > 0 { // that side has far more names here, so start again with smaller spans
			x.addSpans(span.Cut(cuts))
			return
		}
		items[i] = remoteItems
	}
	goOn := x.takeSecondLook(items)
	if !goOn {
		return
	}
	for i, s := range x.dir.sides {
		spanDir.sides = append(spanDir.sides, s.withItems(items[i]))
	}
	x.walker.queueListings(spanDir)
}

// localDigest returns the digest that the remote side's should match. There is
// one only where the directory has just one source and the target.
func (x *exchange) localDigest(items spanItems) listing.Digest {
	sides := x.dir.sides
	if len(sides) != 2 || !sides[1].operand.isTarget {
		return listing.Digest{}
	}
	local := 0
	if sides[0].remote != nil {
		local = 1
	}
	return x.walker.lister.Digest(x.dir.path, items[local], sides[local].operand.isTarget)
}

// takeSecondLook asks the sources by name for what only the target has listed,
// and adds what they have to items. It reports whether the span can be compared.
func (x *exchange) takeSecondLook(items spanItems) (goOn bool) {
	last := len(x.dir.sides) - 1
	sources, target := x.dir.sides[:last], x.dir.sides[last]
	mayDelete := target.operand.isTarget && !target.keepsExtras && x.walker.report.Wants(wire.Delete)
	if !mayDelete {
		return true
	}
	unlisted := onlyInTarget(items[last], items[:last])
	if len(unlisted) == 0 {
		return true
	}
	for i, s := range sources {
		found, err := s.lookUp(x.walker.lister, x.dir.path, unlisted)
		if err != nil {
			return x.handleUnreadable(s, err)
		}
		if len(found) > 0 {
			x.walker.missedByListing.Unlisted(s.operand.base.Join(x.dir.pathOf(found[0].Name)))
			items[i] = slices.Concat(items[i], found)
			slices.SortFunc(items[i], func(a, b listing.Item) int { return strings.Compare(a.Name, b.Name) })
		}
	}
	return true
}

// onlyInTarget leaves out the target's entries that couldn't be read, since those get no delete.
func onlyInTarget(target []listing.Item, sources spanItems) []string {
	readable := make([]string, 0, len(target))
	for i := range target {
		if target[i].Err == nil {
			readable = append(readable, target[i].Name)
		}
	}
	listed := make([][]string, len(sources))
	for i, items := range sources {
		listed[i] = listing.Names(items)
	}
	return secondlook.OnlyInTarget(readable, listed)
}
