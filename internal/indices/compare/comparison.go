package compare

import (
	"cmp"
	"context"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
	"syncpipe/internal/indices/compare/scroll"
	"syncpipe/internal/wire"
)

const (
	// Suspects get their second look in groups of up to so many, or so many bytes.
	groupSuspects = 1000
	groupBytes    = 2 << 20
	// A group that isn't full waits while so many documents are read. Most of a small look's cost is the requests.
	groupPatience = 100_000
	// After so many suspects have proved equal, the sides evidently spell documents
	// differently. Hashing canonical JSON is then cheaper than looking each one up.
	maxFalseAlarms = 50
)

// A comparison is the reading of a job's sides into a join, with a second look at each suspect.
type comparison struct {
	job   *job
	sink  *finder.Sink
	pairs *join.Join
	look  *secondLook

	mu sync.Mutex
	// pending has the suspects that wait for their group to fill, and unchecked counts the documents since the last group.
	pending   suspectGroup
	unchecked int
}

func (j *job) compareSides(ctx context.Context, sides []*sideIndex) error {
	c := &comparison{job: j, sink: j.scan.sink, look: j.newSecondLook(sides), pairs: join.New(j.scan.options.Memory / j.scan.jobsAtOnce)}
	defer c.pairs.Close()
	sourceHits, err := j.read(ctx, sides, c.look.comparesContent(), func() scroll.Worker {
		return &joiner{comparison: c, encoder: c.look.newEncoder()}
	})
	if err != nil {
		return err
	}
	c.look.sourceEmpty = sourceHits == 0
	// The leftovers hold the deletes, which can't be taken back.
	if err := j.checkNamesUnchanged(ctx); err != nil {
		return err
	}
	err = c.checkLeftovers(ctx)
	j.same.Add(c.pairs.Same() + c.look.falseAlarms.Load())
	return err
}

// A joiner is the scroll.Worker of a comparison. It hashes a whole page before
// it goes to the join, whose lock is thus taken once a page.
type joiner struct {
	comparison *comparison
	encoder    *canonjson.Encoder
	page       []join.Entry
	// canonical says that this page's documents are hashed in their canonical spelling too.
	canonical bool
}

// NeedsJSON settles how the next page is hashed. Equal bytes are equal whatever their
// syntax, and the second look checks the documents whose bytes differ.
func (w *joiner) NeedsJSON() bool {
	c := w.comparison
	w.canonical = len(c.job.scan.options.IgnoreFields) > 0 || c.look.falseAlarms.Load() >= maxFalseAlarms
	return w.canonical
}

func (w *joiner) Hit(side indices.Side, hit *indices.Hit) error {
	docType := ""
	if w.comparison.job.byType {
		docType = hit.Type
	}
	w.page = append(w.page, join.Entry{Key: join.NewKey(hit.ID, docType, hit.Routing), Fingerprint: w.fingerprint(side, hit)})
	return nil
}

func (w *joiner) fingerprint(side indices.Side, hit *indices.Hit) join.Fingerprint {
	c := w.comparison
	f := join.Fingerprint{Bytes: uint32(len(hit.Source)), Side: side}
	if parent := c.look.parentOf(hit); parent != "" {
		f.Raw = xxh3.Hash128(append(indices.Quote(nil, parent), hit.Source...))
		return f
	}
	f.Raw = xxh3.Hash128(hit.Source)
	if w.canonical && hit.Source != nil {
		f.Canonical = xxh3.Hash128(w.encoder.Encode(hit.Source))
	}
	return f
}

func (w *joiner) EndOfPage(ctx context.Context) error {
	suspects, err := w.comparison.pairs.Add(w.page)
	documents := len(w.page)
	w.page = w.page[:0]
	if err != nil {
		return err
	}
	for _, group := range w.comparison.gather(suspects, documents) {
		if err := w.comparison.look.check(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// gather takes the suspects from a page of so many documents, and returns the groups that are due.
func (c *comparison) gather(suspects []join.Suspect, documents int) (due [][]join.Suspect) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, suspect := range suspects {
		if c.mayGiveWantedRecord(suspect) {
			c.pending.add(suspect)
		}
		if c.pending.full() {
			due = append(due, c.pending.take())
		}
	}
	c.unchecked += documents
	if c.unchecked >= groupPatience {
		due = append(due, c.pending.take())
	}
	if len(due) > 0 {
		c.unchecked = 0
	}
	return due
}

// checkLeftovers gives the suspects that the join has left their second look, several groups at a time.
func (c *comparison) checkLeftovers(ctx context.Context) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(c.job.scan.options.jobs())
	start := func(suspects []join.Suspect) {
		workers.Go(func() error { return c.look.check(ctx, suspects) })
	}
	group := &c.pending // no worker is left to add to it
	for suspect, err := range c.pairs.Leftovers() {
		if err != nil || ctx.Err() != nil {
			cause := cmp.Or(context.Cause(ctx), err)
			workers.Go(func() error { return cause }) // which stops the others
			return workers.Wait()
		}
		if c.mayGiveWantedRecord(suspect) {
			group.add(suspect)
		}
		if group.full() {
			start(group.take())
		}
	}
	start(group.take())
	return workers.Wait()
}

// mayGiveWantedRecord spares a second look whose result --only would drop.
func (c *comparison) mayGiveWantedRecord(suspect join.Suspect) bool {
	mayBeMissing := len(suspect.Routings[indices.Source]) > 0
	mayBeExtra := len(suspect.Routings[indices.Target]) > 0
	return c.sink.Wants(wire.Update) || (mayBeMissing && c.sink.Wants(wire.Create)) || (mayBeExtra && c.sink.Wants(wire.Delete))
}

// A suspectGroup gathers suspects for one second look.
type suspectGroup struct {
	suspects []join.Suspect
	bytes    int
}

func (g *suspectGroup) add(suspect join.Suspect) {
	g.suspects = append(g.suspects, suspect)
	g.bytes += suspect.Bytes
}

func (g *suspectGroup) full() bool { return len(g.suspects) >= groupSuspects || g.bytes >= groupBytes }

// take empties the group.
func (g *suspectGroup) take() []join.Suspect {
	suspects := g.suspects
	*g = suspectGroup{}
	return suspects
}
