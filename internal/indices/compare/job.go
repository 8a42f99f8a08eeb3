package compare

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"syncpipe/internal/indices"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// A job is the dump of one index, or the comparison of one pair.
type job struct {
	*Scan
	name  string   // in the target
	sides [2]*side // the target's is nil if there is none
	// byType says that documents are told apart by type as well as by id.
	byType    bool
	byMeaning atomic.Bool
	// planned are the sides of a comparison as they were found, even an empty target.
	planned []*side
	// mayHide says that the source doesn't show the account every document.
	mayHide bool
	// sourceEmpty is set when the scrolls have ended, and the source's gave nothing.
	sourceEmpty atomic.Bool
	firstDelete sync.Once
	firstCopied atomic.Pointer[indices.Ref]

	same    int64
	cleared atomic.Int64 // suspects that proved to be the same
	tally   report.Tally
}

// plan checks all that can be checked before the scrolls open.
func (s *Scan) plan(ctx context.Context, r route) (*job, error) {
	j := &job{Scan: s, name: r.to, sides: [2]*side{{Cluster: s.Source, index: r.from, name: cmp.Or(r.alias, r.from.Name)}}}
	j.byMeaning.Store(len(s.IgnoreField) > 0)
	if s.Target != nil {
		if err := j.findTarget(ctx); err != nil {
			return nil, err
		}
	} else if len(r.from.Types) > 1 {
		s.sink.Warn(fmt.Sprintf("%s has the types %s; where they share an id, only Elasticsearch 5 can take them into one index", r.from.Name, strings.Join(r.from.Types, ", ")))
	}
	for place, x := range j.sides {
		if x == nil {
			continue
		}
		if err := s.checkSource(x); err != nil {
			return nil, err
		}
		if err := x.sample(ctx, s.filter(x)); err != nil {
			return nil, fmt.Errorf("cannot search %s: %w", x.index.Name, err)
		}
		j.checkRights(place)
	}
	return j, nil
}

func (j *job) findTarget(ctx context.Context) error {
	found, err := j.Target.Resolve(ctx, j.name)
	if err != nil || len(found) == 0 {
		return err
	} else if len(found) > 1 {
		return severalError(j.Target, j.name, found)
	}
	from, to := j.sides[source].index, found[0]
	if j.Source.UUID == j.Target.UUID && sameIndex(from, to) {
		return fmt.Errorf("source and target are the same index: %s and %s are one cluster, and both lead to %s", j.Source.Label, j.Target.Label, to.Name)
	}
	if len(to.Types) > 1 && !j.Source.ManyTypes() && len(from.Types) < 2 {
		return fmt.Errorf("%s has several types in the target and not in the source, so its documents can't be paired", j.name)
	}
	j.sides[target] = &side{Cluster: j.Target, index: to, name: j.name}
	j.planned = []*side{j.sides[source], j.sides[target]}
	j.omitted.addDefinitions(from, to)
	j.byType = len(to.Types) > 1 || len(from.Types) > 1 && j.Target.ManyTypes()
	return nil
}

// Name implements finder.Unit.
func (j *job) Name() string { return j.sides[source].index.Name }

// Compare prints the job's records, and then tells of the hazards that they have shown.
func (j *job) Compare(ctx context.Context) error {
	checkWrites := j.watchWrites(ctx)
	if err := j.printRecords(ctx); err != nil {
		return err
	}
	if err := j.checkNames(ctx); err != nil {
		return err
	}
	checkWrites()
	j.checkVersions(ctx)
	j.explainUpdates()
	return nil
}

func (j *job) printRecords(ctx context.Context) error {
	for place, x := range j.sides {
		if x == nil {
			continue
		}
		if err := j.refresh(ctx, x); err != nil {
			return err
		}
		// A target is empty only if it has nothing outside the query either.
		if x.docBytes == 0 {
			if err := x.sample(ctx, [...]string{source: j.filter(x), target: ""}[place]); err != nil {
				return err
			}
		}
	}
	if to := j.sides[target]; to != nil && to.docBytes == 0 {
		j.sides[target] = nil
	}
	mayCollide := j.Target != nil && len(j.sides[source].index.Types) > 1 && !j.Target.ManyTypes()
	switch {
	case j.sides[target] != nil || mayCollide:
		return j.compare(ctx)
	case !j.sink.Wants(wire.Create):
		return nil
	}
	return j.read(ctx, []int{source}, "", func() pageWorker {
		return pageWorker{hit: func(_ int, hit *indices.Hit) error { return j.found(j.record(wire.Create, hit)) }}
	})
}

func (j *job) compare(ctx context.Context) error {
	places, wanted := []int{source, target}, ""
	if j.sides[target] == nil {
		places = places[:1]
	}
	if !j.sink.Wants(wire.Update) {
		wanted = indices.NoSource
	}
	pairs := newJoin(int(j.Memory) / j.sharers)
	defer pairs.spilled.Close()
	if err := j.read(ctx, places, wanted, func() pageWorker { return j.newJoiner(pairs) }); err != nil {
		return err
	}
	// What is left over holds the deletes, which can't be taken back.
	if err := j.checkNames(ctx); err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(int(j.Jobs))
	for group, err := range j.grouped(pairs.leftovers()) {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			workers.Go(func() error { return err })
			break
		}
		workers.Go(func() error { return j.verify(ctx, group, newHasher(j.IgnoreField)) })
	}
	j.same = pairs.same
	return workers.Wait()
}

// newJoiner hashes a page by itself, and takes the join's lock once for all of it.
func (j *job) newJoiner(pairs *join) pageWorker {
	h := newHasher(j.IgnoreField)
	var entries []entry
	var key []byte
	hit := func(place int, hit *indices.Hit) error {
		seen := sighting{raw: xxh3.Hash128(hit.Source), bytes: uint32(len(hit.Source)), place: uint8(place)}
		if hit.Source != nil && j.byMeaning.Load() {
			seen.meaning = h.hash(hit.Source)
		}
		if parent := j.parent(hit); parent != "" {
			seen.raw, seen.meaning = mix(seen.raw, xxh3.HashString128(parent)), sum{}
		}
		docType := ""
		if j.byType {
			docType = hit.Type
		}
		key = makeKey(key[:0], hit.ID, docType, hit.Routing)
		entries = append(entries, entry{docKey(key), seen})
		return nil
	}
	finish := func(ctx context.Context, _ int) error {
		suspects, err := pairs.meet(entries)
		if entries = entries[:0]; err != nil {
			return err
		}
		all := func(yield func(suspect, error) bool) {
			for i := 0; i < len(suspects) && yield(suspects[i], nil); {
				i++
			}
		}
		for group := range j.grouped(all) {
			if err := j.verify(ctx, group, h); err != nil {
				return err
			}
		}
		return nil
	}
	return pageWorker{hit, finish}
}

// parent is a document's, where both sides can keep one beside its source.
func (j *job) parent(hit *indices.Hit) string {
	if j.Source.ManyTypes() && j.Target.ManyTypes() {
		return hit.Parent
	}
	return ""
}

// record may rewrite the hit's Source.
func (j *job) record(op wire.Op, hit *indices.Hit) wire.Doc {
	d := wire.Doc{Op: op, Index: j.name, ID: hit.ID, Routing: hit.Routing, SourceText: wire.Bytes(hit.Text)}
	if from := j.sides[source]; from.Typed() {
		d.Type, d.Parent, d.Multitype = hit.Type, hit.Parent, len(from.index.Types) > 1 || j.byType
	}
	if bytes.IndexByte(hit.Source, '\n') >= 0 || bytes.IndexByte(hit.Source, '\r') >= 0 {
		_ = hit.Source.Compact() // it is valid; numbers and strings stay as they are
	}
	d.Source = hit.Source
	if j.firstCopied.Load() == nil && j.sink.Wants(op) {
		j.firstCopied.Store(&indices.Ref{Index: j.sides[source].index.Name, ID: hit.ID, Routing: hit.Routing, Type: hit.Type})
	}
	return d
}

func (j *job) found(d wire.Doc) error { return j.sink.FoundIn(&j.tally, d) }

func (j *job) summarise() {
	from := j.sides[source].index.Name
	same, missing, changed, extra := j.same+j.cleared.Load(), j.tally.Counts().Create, j.tally.Counts().Update, j.tally.Counts().Delete
	if j.Target == nil {
		j.sink.Note(fmt.Sprintf("%s: %s dumped", from, humanize.Comma(missing)), slog.String("source", from), slog.Int64("dumped", missing))
		return
	}
	text := fmt.Sprintf("%s -> %s: ", from, j.name)
	attrs := []slog.Attr{slog.String("source", from), slog.String("target", j.name)}
	for _, count := range []struct {
		word  string
		n     int64
		needs wire.Op
	}{{"same", same, wire.Update}, {"missing", missing, wire.Create}, {"changed", changed, wire.Update}, {"extra", extra, wire.Delete}} {
		if j.sink.Wants(count.needs) {
			text, attrs = text+humanize.Comma(count.n)+" "+count.word+", ", append(attrs, slog.Int64(count.word, count.n))
		}
	}
	j.sink.Note(strings.TrimSuffix(text, ", "), attrs...)
}
