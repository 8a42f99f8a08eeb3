package compare

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/join"
	"syncpipe/internal/indices/compare/scroll"
	"syncpipe/internal/indices/compare/secondlook"
	"syncpipe/internal/wire"
)

const (
	// Suspects get their second look in groups of up to so many, or so many bytes.
	groupSuspects = 1000
	groupBytes    = 2 << 20
	// After so many suspects have proved equal, the sides evidently spell documents
	// differently. Hashing canonical JSON is then cheaper than looking each one up.
	maxFalseAlarms = 50
)

// A comparison is the reading of a job's sides into a join, with a second look at each suspect.
type comparison struct {
	job   *job
	sink  *finder.Sink
	pairs *join.Join

	falseAlarms atomic.Int64
	// sourceEmpty is set when the scrolls have ended, and the source's have shown nothing.
	sourceEmpty bool
	firstDelete sync.Once
}

func (j *job) compareSides(ctx context.Context, sides []*sideIndex) error {
	c := &comparison{job: j, sink: j.scan.sink, pairs: join.New(j.scan.options.Memory / j.scan.jobsAtOnce)}
	defer c.pairs.Close()
	sourceHits, err := j.scan.read(ctx, sides, c.comparesContent(), func() scroll.Worker {
		return &joiner{comparison: c, encoder: c.newEncoder()}
	})
	if err != nil {
		return err
	}
	c.sourceEmpty = sourceHits == 0
	// The leftovers hold the deletes, which can't be taken back.
	if err := j.checkNamesUnchanged(ctx); err != nil {
		return err
	}
	err = c.checkLeftovers(ctx)
	j.same.Add(c.pairs.Same() + c.falseAlarms.Load())
	return err
}

// comparesContent is false under an --only without update, for which ids are enough.
func (c *comparison) comparesContent() bool { return c.sink.Wants(wire.Update) }

func (c *comparison) newEncoder() *canonjson.Encoder {
	return canonjson.NewEncoder(canonjson.Options{Ignore: c.job.scan.options.IgnoreFields})
}

// parentOf returns a document's _parent, where both sides can keep one.
func (c *comparison) parentOf(hit *indices.Hit) string {
	clusters := c.job.scan.clusters
	if clusters.Source.Dialect.ManyTypes() && clusters.Target.Dialect.ManyTypes() {
		return hit.Parent
	}
	return ""
}

// A joiner is the scroll.Worker of a comparison. It hashes a whole page before
// it goes to the join, whose lock is thus taken once a page.
type joiner struct {
	comparison *comparison
	encoder    *canonjson.Encoder
	page       []join.Entry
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
	if parent := c.parentOf(hit); parent != "" {
		f.Raw = xxh3.Hash128(append(indices.Quote(nil, parent), hit.Source...))
		return f
	}
	f.Raw = xxh3.Hash128(hit.Source)
	bytesOftenDiffer := len(c.job.scan.options.IgnoreFields) > 0 || c.falseAlarms.Load() >= maxFalseAlarms
	if bytesOftenDiffer && hit.Source != nil {
		f.Canonical = xxh3.Hash128(w.encoder.Encode(hit.Source))
	}
	return f
}

func (w *joiner) EndOfPage(ctx context.Context) error {
	suspects, err := w.comparison.pairs.Add(w.page)
	w.page = w.page[:0]
	if err != nil {
		return err
	}
	var group suspectGroup
	for _, suspect := range suspects {
		if w.comparison.mayGiveWantedRecord(suspect) {
			group.add(suspect)
		}
		if !group.full() {
			continue
		}
		if err := w.comparison.check(ctx, group.take()); err != nil {
			return err
		}
	}
	return w.comparison.check(ctx, group.take())
}

// checkLeftovers gives the suspects that the join has left their second look, several groups at a time.
func (c *comparison) checkLeftovers(ctx context.Context) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(c.job.scan.options.jobs())
	start := func(suspects []join.Suspect) {
		workers.Go(func() error { return c.check(ctx, suspects) })
	}
	var group suspectGroup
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

// check gives suspects their second look, and prints the records that come of it.
func (c *comparison) check(ctx context.Context, suspects []join.Suspect) error {
	if len(suspects) == 0 {
		return nil
	}
	encoder := c.newEncoder()
	verdicts, err := c.newChecker(encoder).Check(ctx, suspects)
	if err != nil {
		return err
	}
	var withoutContent []indices.Ref
	for _, verdict := range verdicts {
		if verdict.Err != nil {
			c.sink.Fault(fmt.Errorf("%s: %w", c.job.Name(), verdict.Err))
			continue
		}
		if verdict.Op == wire.Create && verdict.Source.Source == nil {
			withoutContent = append(withoutContent, verdict.Source.Ref)
			continue
		}
		if err := c.report(verdict, encoder); err != nil {
			return err
		}
	}
	if !c.sink.Wants(wire.Create) {
		return nil
	}
	// Where only ids were compared, the missing documents are yet to be fetched.
	j := c.job
	return j.source.cluster.Get(ctx, withoutContent, j.source.index.WholeSource, func(_ int, hit *indices.Hit) error {
		return j.print(j.copyRecord(wire.Create, hit))
	})
}

func (c *comparison) newChecker(encoder *canonjson.Encoder) secondlook.Checker {
	j := c.job
	checker := secondlook.Checker{
		ByType:    j.byType,
		HasQuery:  j.scan.options.Query != "",
		NoRefresh: j.scan.options.NoRefresh,
		// If the scrolls have fetched no content, its size is unknown, and that of a whole group could be anything.
		NoSource: !c.comparesContent(),
		Equal: func(source, target *indices.Hit) bool {
			return c.parentOf(source) == c.parentOf(target) && encoder.Equal(source.Source, target.Source)
		},
	}
	checker.Clusters[indices.Source], checker.Indices[indices.Source] = j.source.cluster, j.source.index
	if j.targetHasDocuments() {
		checker.Clusters[indices.Target], checker.Indices[indices.Target] = j.target.cluster, j.target.index
	}
	return checker
}

func (c *comparison) report(verdict secondlook.Verdict, encoder *canonjson.Encoder) error {
	j := c.job
	switch verdict.Op {
	case wire.Create:
		return j.print(j.copyRecord(wire.Create, verdict.Source))
	case wire.Update:
		record := j.copyRecord(wire.Update, verdict.Source)
		if verdict.Target.Routing != verdict.Source.Routing {
			record.OldRouting = &verdict.Target.Routing
		}
		if c.sink.Text() {
			record.Differing = encoder.DifferingFields(verdict.Source.Source, verdict.Target.Source)
		}
		return j.print(record)
	case wire.Delete:
		if j.sourceHidesDocuments {
			return nil // that the account can't see it is no proof of absence
		}
		if c.sourceEmpty && c.sink.Wants(wire.Delete) {
			c.firstDelete.Do(j.warnOfEmptySource)
		}
		return j.print(j.deleteRecord(verdict.Target))
	default:
		c.falseAlarms.Add(1)
		return nil
	}
}
