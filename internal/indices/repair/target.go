// Package repair carries out a stream's records on one cluster.
//
// A record never replaces or deletes a document that it doesn't name. Since one
// shard holds an id only once, whatever its routing, most writes are preceded by
// a look at what is there: see writer.write and decide.
package repair

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"syncpipe/internal/applier"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/repair/bulk"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// Options say where to write, and how.
type Options struct {
	// Create makes a missing index from its index record.
	Create bool
	// Schema carries out object records.
	Schema bool
	// BulkSize is about the most bytes in one request.
	BulkSize int64
	// Deletes says that the run may delete at all.
	Deletes bool
	// Rename, if not "", takes the place of the index that the records name.
	Rename string
	// DryRun, if not nil, gets the requests that would write, and the cluster doesn't.
	DryRun io.Writer
}

// A Target is an applier.Target for a cluster.
type Target struct {
	cluster *indices.Cluster
	options Options
	log     *slog.Logger
	sender  bulk.Sender

	// Settle starts these anew for each round.
	catalog          *catalog
	collisions       *idCollisions
	oldCopiesDeleted atomic.Int64
	// failedDefinitions has the lines of the index and object records that have failed under Options.Schema.
	failedDefinitions map[int64]bool

	// These are about the whole stream.
	firstRenamed   atomic.Pointer[string] // the first index that a record has named, under Rename
	rounding       roundingWatch
	warnOfRounding sync.Once
	warnOfParents  sync.Once
}

// Open returns a Target, which must be closed.
func Open(cluster *indices.Cluster, options Options, log *slog.Logger) (*Target, error) {
	if options.Rename != "" {
		if err := indices.CheckName(options.Rename); err != nil {
			return nil, fmt.Errorf("the target: %w", err)
		}
	}
	t := &Target{cluster: cluster, options: options, log: log, catalog: newCatalog(cluster, options.Rename, log), collisions: newIDCollisions()}
	t.failedDefinitions = map[int64]bool{}
	if t.isDryRun() {
		t.sender = bulk.Printer{Out: options.DryRun, Dialect: cluster.Dialect, MaxBytes: options.BulkSize}
	} else {
		t.sender = bulk.NewClient(cluster, options.BulkSize)
	}
	return t, nil
}

func (t *Target) isDryRun() bool { return t.options.DryRun != nil }

// Close frees the temporary files.
func (t *Target) Close() { t.collisions.close() }

// Apply implements applier.Target.
func (t *Target) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	if batch.Records[0].Kind.Defines() { // which comes alone
		outcome, err := t.applyDefinition(ctx, batch.Records[0])
		return []applier.Outcome{outcome}, err
	}
	if round, _ := new(wire.RoundReader).Read(batch.Records[0].Raw); round > 0 {
		t.catalog.following.Store(true)
	}
	changes := make([]change, len(batch.Records))
	byIndex := map[string][]*change{}
	for i, record := range batch.Records {
		c := &changes[i]
		if err := c.decode(record); err != nil {
			c.fail(err)
			continue
		}
		if c.doc.Op == wire.Delete && len(t.failedDefinitions) > 0 {
			c.fail(errSchemaNotIn)
			continue
		}
		t.rounding.inspect(c.doc.Source)
		name, err := t.targetName(c.doc.Index)
		if err != nil {
			return nil, err
		}
		byIndex[name] = append(byIndex[name], c)
	}
	for name, group := range byIndex {
		if err := t.applyTo(ctx, name, group, batch); err != nil {
			return nil, err
		}
	}
	outcomes := make([]applier.Outcome, len(changes))
	for i := range changes {
		outcomes[i] = changes[i].outcome
	}
	return outcomes, nil
}

// targetName returns where the records of an index go. Two indices must not get one
// name: a document of one would overwrite, or a delete remove, a document of the other.
func (t *Target) targetName(index string) (string, error) {
	if t.options.Rename == "" {
		return index, nil
	}
	if t.firstRenamed.Load() == nil {
		t.firstRenamed.CompareAndSwap(nil, new(index))
	}
	first := *t.firstRenamed.Load()
	if first != index && !backSameStream(first, index) {
		return "", applier.Permanent(fmt.Errorf("the records name both %s and %s, which would be merged in %s; leave the index out of TARGET, or apply one index at a time",
			min(first, index), max(first, index), t.options.Rename))
	}
	return t.options.Rename, nil
}

// applyTo gives an outcome to each of the changes that go to one name.
func (t *Target) applyTo(ctx context.Context, name string, changes []*change, batch applier.Batch) error {
	to, err := t.catalog.findCurrent(ctx, name)
	if err != nil {
		return failChangesOrBatch(changes, err)
	}
	if to == nil {
		return failChangesOrBatch(changes, t.noIndexError(name))
	}
	for _, c := range changes {
		if err := to.adapt(c); err != nil {
			c.fail(err)
			continue
		}
		if c.doc.Parent != "" && c.parent == "" {
			t.warnOfParents.Do(func() {
				t.log.Warn(name + " has no _parent in its mapping: children keep their routing, and lose the link to their parents")
			})
		}
	}

	w := &writer{
		cluster: t.cluster, sender: t.sender, catalog: t.catalog, to: to,
		dryRun: t.isDryRun(), runDeletes: t.options.Deletes, batchMayDelete: batch.MayDelete, wereHeld: batch.Late,
		oldCopiesDeleted: &t.oldCopiesDeleted,
	}
	for _, group := range groupsWithDistinctIDs(changes) {
		if err := w.write(ctx, group); err != nil {
			return err
		}
	}

	for _, c := range changes {
		if c.inTarget {
			if err := t.collisions.add(to.writeTo, c); err != nil {
				return applier.Permanent(err)
			}
		}
	}
	return nil
}

func (t *Target) noIndexError(name string) error {
	hint := "--create makes it"
	if t.options.Create {
		hint = "--create needs its index record first, which a dump has with --definition"
	}
	return fmt.Errorf("%s has no index %s; %s", t.cluster.Label, name, hint)
}

// Settle implements applier.Target. It makes what was written visible to searches.
func (t *Target) Settle(ctx context.Context) error {
	var err error
	if !t.isDryRun() {
		err = t.catalog.refreshWritten(ctx)
	}
	if indices.Transient(err) {
		return err // the round stays open, for the next try
	}
	defer t.startRound()
	if err != nil {
		return applier.Permanent(err)
	}
	if count := t.oldCopiesDeleted.Load(); count > 0 && !t.isDryRun() {
		t.log.Info(report.Plural(count, "copy under an old routing was", "copies under old routings were")+" deleted", "old_copies", count)
	}
	if t.rounding.suspicious() {
		t.warnOfRounding.Do(func() {
			t.log.Warn("all the records' integers past 2^53 look rounded, as by jq 1.6; if a filter stood before apply, compare again without it")
		})
	}
	if err := t.collisions.check(); err != nil {
		return applier.Permanent(err)
	}
	return nil
}

func (t *Target) startRound() {
	t.catalog.reset()
	t.collisions.close()
	t.collisions = newIDCollisions()
	t.oldCopiesDeleted.Store(0)
	clear(t.failedDefinitions)
}
