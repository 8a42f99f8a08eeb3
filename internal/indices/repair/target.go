// Package repair carries out doc and index records on one cluster.
package repair

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/indices"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// Flags are the flags of apply es that no other store has.
type Flags struct {
	Create   bool     `help:"Make a missing index from its index record."`
	BulkSize cli.Size `default:"5MiB" placeholder:"SIZE" help:"Put at most this much into one request (default: ${default})."`
}

// A Config says where to write, and how.
type Config struct {
	Flags
	// Deletes says that the run may delete at all.
	Deletes bool
	Cluster *indices.Cluster
	// Rename, if not "", takes the place of the index that the records name.
	Rename string
	// Script, in a dry run, gets the requests that would write.
	Script io.Writer
	Log    *slog.Logger
}

// A Target is an applier.Target for a cluster.
type Target struct {
	config  Config
	catalog *catalog
	bulk    *sender
	twins   twins
	numbers roundingWatch
	// renamed is the first index that a record named under Rename.
	renamed atomic.Pointer[string]
	// oldCopies counts those removed after a change of routing.
	oldCopies  atomic.Int64
	parentLost sync.Once
}

// Open returns a Target, which must be closed.
func Open(config Config) (*Target, error) {
	if config.Rename != "" {
		if err := indices.CheckName(config.Rename); err != nil {
			return nil, fmt.Errorf("the target: %w", err)
		}
	}
	return &Target{
		config: config, catalog: newCatalog(config), twins: newTwins(),
		bulk: newSender(config.Cluster, int64(config.BulkSize), config.Script),
	}, nil
}

// Close frees the temporary files.
func (t *Target) Close() { t.twins.Close() }

// Apply implements applier.Target.
func (t *Target) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	if batch.Records[0].Kind == wire.KindIndex { // which comes alone
		outcome, err := t.define(ctx, batch.Records[0])
		return []applier.Outcome{outcome}, err
	}
	changes := make([]change, len(batch.Records))
	byIndex := map[string][]*change{}
	for i, rec := range batch.Records {
		c := &changes[i]
		if err := c.decode(rec); err != nil {
			c.fail(err)
			continue
		}
		t.numbers.look(c.Source)
		name, err := t.place(c.Index)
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

// place returns the name in the target. Two indices must not get one name: a
// document of one would overwrite, or a delete remove, a document of the other.
func (t *Target) place(name string) (string, error) {
	if t.config.Rename == "" {
		return name, nil
	}
	if t.renamed.Load() == nil {
		t.renamed.CompareAndSwap(nil, new(name))
	}
	if first := *t.renamed.Load(); first != name && !ofOneStream(first, name) {
		return "", applier.Permanent(fmt.Errorf("the records name both %s and %s, which would be merged in %s; leave the index out of TARGET, or apply one index at a time",
			min(first, name), max(first, name), t.config.Rename))
	}
	return t.config.Rename, nil
}

func (t *Target) applyTo(ctx context.Context, name string, changes []*change, batch applier.Batch) error {
	to, err := t.catalog.find(ctx, name)
	if err == nil && to == nil {
		hint := "--create makes it from an index record"
		if t.config.Create {
			hint = "--create needs its index record first, which a dump has with --definition"
		}
		err = fmt.Errorf("%s has no index %s; %s", t.config.Cluster.Label, name, hint)
	}
	if err != nil {
		return blame(changes, err)
	}
	for _, c := range changes {
		if err := to.address(c); err != nil {
			c.fail(err)
		} else if c.Parent != "" && c.parent == "" {
			t.parentLost.Do(func() {
				t.config.Log.Warn(name + " has no _parent in its mapping: children keep their routing, and lose the link to their parents")
			})
		}
	}
	for _, wave := range waves(changes) {
		if err := (&writer{t, to, batch.Late, batch.MayDelete}).write(ctx, wave); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if c.again && to.stream {
			t.catalog.forget(name) // it may have rolled over
		}
		if c.wrote && c.Multitype && c.shared {
			if err := t.twins.add(name, c); err != nil {
				return applier.Permanent(err)
			}
		}
	}
	return nil
}

// Settle makes what was written visible to searches.
func (t *Target) Settle(ctx context.Context) error {
	if t.config.Script == nil {
		if err := t.catalog.refresh(ctx); transient(err) {
			return err
		} else if err != nil {
			return applier.Permanent(err)
		}
	}
	if n := t.oldCopies.Load(); n > 0 && t.config.Script == nil {
		t.config.Log.Info(report.Plural(n, "copy under an old routing was", "copies under old routings were")+" deleted", "old_copies", n)
	}
	if t.numbers.suspicious() {
		t.config.Log.Warn("all the records' integers past 2^53 look rounded, as by jq 1.6; if a filter stood before apply, compare again without it")
	}
	if err := t.twins.check(); err != nil {
		return applier.Permanent(err)
	}
	return nil
}
