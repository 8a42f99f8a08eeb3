package compare

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/schemadiff"
	"syncpipe/internal/indices/compare/scroll"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// A job is the dump of one index or data stream, or the comparison of one pair. It is a finder.Unit.
type job struct {
	scan   *scan
	source *sideIndex
	// target is nil in a dump, and if the index doesn't exist.
	target *sideIndex
	// targetName is the name that the records carry.
	targetName string
	// unit names the pair in a finder.Item.
	unit string
	// byType says that documents are told apart by type as well as by id.
	byType bool
	// sourceHidesDocuments says that the account isn't shown every document.
	sourceHidesDocuments bool

	// fields is nil without --schema.
	fields *schemadiff.FieldWatch

	// firstCopied is the source's document of the first create or update.
	firstCopied atomic.Pointer[indices.Ref]
	same        atomic.Int64
	tally       report.Tally
}

// sides returns the source, and the target if there is one.
func (j *job) sides() []*sideIndex {
	if j.target == nil {
		return []*sideIndex{j.source}
	}
	return []*sideIndex{j.source, j.target}
}

// Name implements finder.Unit.
func (j *job) Name() string { return j.source.index.Name }

// Compare prints the job's records, and then tells of the hazards that they have shown.
func (j *job) Compare(ctx context.Context) error {
	// An account that may not read an index's statistics goes on without knowing of writes.
	writesBefore, writesKnown := j.source.cluster.Writes(ctx, j.source.index.Name)
	if err := j.printRecords(ctx); err != nil {
		return err
	}
	if err := j.checkNamesUnchanged(ctx); err != nil {
		return err
	}
	if writesKnown && !j.scan.sink.Following() {
		j.warnOfWritesSince(ctx, writesBefore)
	}
	j.warnOfExternalVersions(ctx)
	j.warnOfLastingUpdates()
	return nil
}

func (j *job) printRecords(ctx context.Context) error {
	j.fields = j.watchFields()
	for _, x := range j.sides() {
		if err := j.catchUpWithStream(ctx, x); err != nil {
			return err
		}
		if err := j.refresh(ctx, x); err != nil {
			return err
		}
		if err := j.sampleAgainIfEmpty(ctx, x); err != nil {
			return err
		}
	}
	switch {
	case j.targetHasDocuments():
		return j.compareSides(ctx, j.sides())
	case j.typesAreMerged():
		// Every document is missing, but only the join shows whether two types share an id.
		return j.compareSides(ctx, []*sideIndex{j.source})
	case j.scan.sink.Wants(wire.Create):
		return j.copyAll(ctx)
	}
	return nil
}

func (j *job) copyAll(ctx context.Context) error {
	var mu sync.Mutex
	var buffers []*finder.DocBuffer
	_, err := j.read(ctx, []*sideIndex{j.source}, true, func() scroll.Worker {
		mu.Lock()
		defer mu.Unlock()
		out := j.scan.sink.NewDocBuffer(&j.tally)
		buffers = append(buffers, out)
		return &copier{job: j, out: out, startPage: func() error { return j.fields.PrintNewFields(ctx) }}
	})
	// A failure may have come before the end of a page. What was read is printed all the same.
	for _, out := range buffers {
		err = cmp.Or(err, out.Flush())
	}
	return err
}

// refresh is needed because both sides can look the same while writes are unseen.
func (j *job) refresh(ctx context.Context, x *sideIndex) error {
	if j.scan.options.NoRefresh {
		return nil
	}
	err := x.cluster.Refresh(ctx, x.index.Name)
	if indices.Status(err) == http.StatusForbidden {
		j.scan.sink.Partial("a refresh was not permitted")
		j.scan.sink.Warn(fmt.Sprintf("a refresh of %s is not permitted, so its latest writes may be missed: %v", x.index.Name, err))
		return nil
	}
	return err
}

// sampleAgainIfEmpty is for after the refresh, which may have brought documents to light.
func (j *job) sampleAgainIfEmpty(ctx context.Context, x *sideIndex) error {
	if !x.looksEmpty() {
		return nil
	}
	if x.side == indices.Target {
		return x.sample(ctx, "") // a target is empty only if it has nothing outside the query either
	}
	return x.sample(ctx, j.scan.queryFor(x.index))
}

func (j *job) targetHasDocuments() bool { return j.target != nil && !j.target.looksEmpty() }

// typesAreMerged reports whether the source has several types, and the target can have only one.
func (j *job) typesAreMerged() bool {
	return !j.scan.isDump() && j.source.hasSeveralTypes() && !j.scan.clusters.Target.Dialect.ManyTypes()
}

// A copier is the scroll.Worker where there is nothing to compare with: each document gets a create.
type copier struct {
	job *job
	out *finder.DocBuffer
	// startPage is called before the first hit of each page.
	startPage func() error
	inPage    bool
}

func (c *copier) NeedsJSON() bool { return true }

func (c *copier) Hit(_ indices.Side, hit *indices.Hit) error {
	if !c.inPage {
		c.inPage = true
		if err := c.startPage(); err != nil {
			return err
		}
	}
	record := c.job.copyRecord(wire.Create, hit)
	if len(c.job.source.index.Backing) > 1 {
		record.Backing = hit.Index // no second look has shown that it is the only one with its id
	}
	return c.out.Found(&record)
}

func (c *copier) EndOfPage(context.Context) error {
	c.inPage = false
	return c.out.Flush()
}

// copyRecord returns the create or the update that carries a document of the source. It may replace hit.Source.
func (j *job) copyRecord(op wire.Op, hit *indices.Hit) wire.Doc {
	hasLineBreak := bytes.IndexByte(hit.Source, '\n') >= 0 || bytes.IndexByte(hit.Source, '\r') >= 0
	if hasLineBreak {
		hit.Source = hit.Source.Clone()
		_ = hit.Source.Compact() // it is valid; numbers and strings stay as they are
	}
	record := wire.Doc{Op: op, Index: j.targetName, ID: hit.ID, Routing: hit.Routing, Source: hit.Source, SourceText: wire.Bytes(hit.Text)}
	if j.source.cluster.Dialect.Typed() {
		record.Type = hit.Type
		record.Parent = hit.Parent
		record.Multitype = j.source.hasSeveralTypes() || j.byType
	}
	if j.firstCopied.Load() == nil && j.scan.sink.Wants(op) {
		j.firstCopied.Store(&indices.Ref{Index: cmp.Or(hit.Index, j.source.index.Name), ID: hit.ID, Routing: hit.Routing, Type: hit.Type})
	}
	return record
}

// indexRecord defines the source's index or data stream under its name in the target.
func (j *job) indexRecord() wire.Index {
	index := j.source.index
	record := wire.Index{Index: j.targetName, Server: j.source.cluster.Dialect.String(), Definition: index.Definition, DataStream: index.IsStream()}
	record.Plain = index.OnlyLooksLikeBacking(j.targetName)
	if j.targetNameIsAlias() {
		record.AliasOf = index.Name
	}
	return record
}

// targetNameIsAlias reports whether the records carry a name that is only an alias in the source.
func (j *job) targetNameIsAlias() bool {
	return j.targetName == j.source.name && j.source.name != j.source.index.Name
}

func (j *job) deleteRecord(hit *indices.Hit) wire.Doc {
	record := wire.Doc{Op: wire.Delete, Index: j.targetName, ID: hit.ID, Routing: hit.Routing}
	if j.target.cluster.Dialect.Typed() {
		record.Type = hit.Type
		record.Multitype = j.byType
	}
	return record
}

func (j *job) print(record wire.Doc) error { return j.scan.sink.FoundIn(&j.tally, record) }

// summarise logs the job's counts. It leaves out those that --only has kept from being made.
func (j *job) summarise() {
	sink, counts := j.scan.sink, j.tally.Counts()
	attrs := []slog.Attr{slog.String("source", j.Name())}
	if j.scan.isDump() {
		attrs = append(attrs, slog.Int64("dumped", counts.Create))
		sink.Note(fmt.Sprintf("%s: %s dumped", j.Name(), humanize.Comma(counts.Create)), attrs...)
		return
	}
	attrs = append(attrs, slog.String("target", j.targetName))
	var phrases []string
	add := func(word string, count int64, countedWith wire.Op) {
		if sink.Wants(countedWith) {
			phrases = append(phrases, humanize.Comma(count)+" "+word)
			attrs = append(attrs, slog.Int64(word, count))
		}
	}
	add("same", j.same.Load(), wire.Update)
	add("missing", counts.Create, wire.Create)
	add("changed", counts.Update, wire.Update)
	add("extra", counts.Delete, wire.Delete)
	sink.Note(fmt.Sprintf("%s -> %s: %s", j.Name(), j.targetName, strings.Join(phrases, ", ")), attrs...)
}
