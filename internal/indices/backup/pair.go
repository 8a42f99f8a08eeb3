package backup

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/indices/compare/scroll"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// A pair is an index of the file with its counterpart. It is a finder.Unit.
type pair struct {
	check *check
	index *fileIndex
	// target is nil if the index doesn't exist.
	target *compare.TargetIndex
	// byType says that documents are told apart by type as well as by id.
	byType bool
	failed bool

	same  int64
	tally report.Tally
	// unproven are the documents that only the target has, where the file is no proof of their absence.
	unproven examples
}

// readTarget returns a pair for each chosen index, by its number, and has the target's fingerprints taken.
func (c *check) readTarget(ctx context.Context) ([]*pair, error) {
	target := compare.NewTarget(ctx, c.cluster, c.options, c.sink, c.caveats)
	var pairs, existing []*pair
	byConcreteName := map[string]*pair{}
	for _, index := range c.choice.chosen {
		p := &pair{check: c, index: index}
		pairs = append(pairs, p)
		if err := p.findTarget(ctx, target); err != nil {
			if err := p.fail(ctx, err); err != nil {
				return nil, err
			}
		}
		if p.failed || p.target == nil {
			continue
		}
		// Two aliases may lead to one index. Each pair would take the other's documents for extra.
		concrete := p.target.Index().Name
		if other := byConcreteName[concrete]; other != nil {
			return nil, fmt.Errorf("both %s and %s would go to %s", other.Name(), p.Name(), concrete)
		}
		byConcreteName[concrete] = p
		existing = append(existing, p)
	}
	if err := c.noteOnlyInTarget(ctx, byConcreteName); err != nil {
		return nil, err
	}
	for _, p := range pairs {
		if err := p.compareDefinition(); err != nil {
			return nil, err
		}
	}
	loop := finder.Loop[*pair]{Sink: c.sink, AtOnce: target.AtOnce(), Finished: func(p *pair, failed bool) { p.failed = failed }}
	return pairs, loop.Run(ctx, existing)
}

func (c *check) noteOnlyInTarget(ctx context.Context, compared map[string]*pair) error {
	if c.options.Indices.TargetIndex != "" {
		return nil
	}
	listing, err := c.cluster.List(ctx, "_all")
	if indices.Status(err) == http.StatusForbidden {
		c.sink.NotCompared("any index that only the target has, since the account may not list them")
		return nil
	}
	if err != nil {
		return err
	}
	names, err := c.choice.onlyInTarget(listing.Names())
	for _, name := range names {
		if compared[name] == nil {
			c.caveats.Omit(caveats.TargetOnlyIndices, name)
		}
	}
	return err
}

// Name implements finder.Unit.
func (p *pair) Name() string { return p.index.name }

// fail makes an error the pair's fault, so that the others go on. It returns one that must end the scan.
func (p *pair) fail(ctx context.Context, err error) error {
	err = fmt.Errorf("%s: %w", p.Name(), err)
	if len(p.check.choice.chosen) == 1 || !(finder.Loop[*pair]{}).CanGoOn(ctx, err) {
		return err
	}
	p.failed = true
	p.check.sink.Fault(err)
	return nil
}

func (p *pair) findTarget(ctx context.Context, target *compare.Target) error {
	var err error
	p.target, err = target.Find(ctx, p.index.targetName)
	if err != nil {
		return err
	}
	severalInFile := p.index.multitype || len(p.index.types) > 1
	severalInTarget := p.target != nil && len(p.target.Index().Types) > 1
	if severalInTarget && len(p.index.types) == 0 && p.index.documents > 0 {
		return fmt.Errorf("%s has several types in the target and none in the file, so its documents can't be paired", p.index.targetName)
	}
	p.byType = severalInTarget || severalInFile && p.check.cluster.Dialect.ManyTypes()
	return nil
}

// compareDefinition prints the index record of an index that the target lacks, and else tells of what no document repairs.
func (p *pair) compareDefinition() error {
	c, definition := p.check, p.index.definition
	switch {
	case p.failed:
		return nil
	case p.target == nil && definition == nil:
		c.caveats.WarnOnce("the target lacks %s, and the file has no definition of it; make it before the records are applied", p.index.targetName)
		return nil
	case p.target == nil:
		return c.sink.Found(*definition)
	case definition == nil:
		return nil
	}
	inFile := &indices.Index{Definition: definition.Definition}
	if !mapping.SameMappings(inFile, p.target.Index()) {
		c.caveats.Omit(caveats.DifferentMappings, p.index.targetName)
		c.caveats.WarnOnce("the mapping of %s is not the one in the file, so a document may be indexed otherwise than it was", p.index.targetName)
	}
	inTarget := *p.target.Index()
	if c.hasObjects {
		inTarget.Settings = mapping.WithoutActingSettings(&inTarget)
	}
	if !mapping.SameSettings(inFile, &inTarget) {
		c.caveats.Omit(caveats.DifferentSettings, p.index.targetName)
	}
	return nil
}

// Compare implements finder.Unit. It only takes the target's fingerprints, since all indices are sorted together.
func (p *pair) Compare(ctx context.Context) error {
	return p.target.Read(ctx, func() scroll.Worker { return targetReader{pair: p, hasher: p.check.newHasher()} })
}

// A targetReader is the scroll.Worker of a pair.
type targetReader struct {
	pair   *pair
	hasher hasher
}

func (r targetReader) Hit(_ indices.Side, hit *indices.Hit) error {
	inTarget := docCopy{
		side: indices.Target, routing: hit.Routing, docType: hit.Type,
		content: r.hasher.fingerprint(hit.Source, hit.Parent), bytes: uint32(len(hit.Source)),
	}
	return r.pair.check.copies.Add(sortKey(r.pair.index.number, hit.ID), inTarget.encode())
}

func (targetReader) NeedsJSON() bool { return true }

func (targetReader) EndOfPage(context.Context) error { return nil }

// summarise logs the pair's counts, as a comparison of two clusters does.
func (p *pair) summarise() {
	if p.failed {
		return
	}
	sink, counts := p.check.sink, p.tally.Counts()
	attrs := []slog.Attr{slog.String("source", p.Name()), slog.String("target", p.index.targetName)}
	var phrases []string
	for _, figure := range []struct {
		word  string
		count int64
		op    wire.Op
	}{
		{"same", p.same, wire.Update}, {"missing", counts.Create, wire.Create},
		{"changed", counts.Update, wire.Update}, {"extra", counts.Delete + p.unproven.count, wire.Delete},
	} {
		if sink.Wants(figure.op) {
			phrases = append(phrases, humanize.Comma(figure.count)+" "+figure.word)
			attrs = append(attrs, slog.Int64(figure.word, figure.count))
		}
	}
	sink.Note(fmt.Sprintf("%s -> %s: %s", p.Name(), p.index.targetName, strings.Join(phrases, ", ")), attrs...)
	if p.unproven.count > 0 {
		sink.Fault(fmt.Errorf("%s: the target has %s that %s lacks (%s), and no delete is printed, since %s; "+
			"--only create,update leaves such documents out, and a new dump by esdump proves that it is whole",
			p.index.targetName, report.Plural(p.unproven.count, "document", "documents"), p.check.file.Name, p.unproven, p.doubt()))
	}
}

// doubt says why the file is no proof that a document of this index is absent, or is "".
func (p *pair) doubt() string {
	if p.check.doubt == "" && p.index.byBacking {
		return backingIndicesDoubt
	}
	return p.check.doubt
}

// examples counts documents, and keeps the ids of the first few.
type examples struct {
	count int64
	ids   []string
}

func (e *examples) add(id string) {
	const shown = 5
	e.count++
	if e.count <= shown {
		e.ids = append(e.ids, strconv.Quote(id))
	} else if e.count == shown+1 {
		e.ids = append(e.ids, "...")
	}
}

func (e examples) String() string { return strings.Join(e.ids, ", ") }
