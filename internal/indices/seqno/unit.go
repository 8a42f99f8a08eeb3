package seqno

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/seqno/idlog"
)

// shardsAtOnce is how many shards of an index are read at a time.
const shardsAtOnce = 4

// errMiscounted is what a rolled-up index gives, each of whose documents counts as many.
var errMiscounted = errors.New("its counts by sequence number don't add up to its total")

// A Unit is one side of a pair.
type Unit struct {
	// Name is the unit's in a finder.Item, and Path the name that leads to it in this cluster.
	Name, Path string
	// Index is nil if there is none yet.
	Index *indices.Index
	// Query chooses the job's documents, unless it is "".
	Query string
	// Item names a document, and reports whether the job reaches it.
	Item func(id, routing string) (finder.Item, bool)
	// Unfit, if not nil, is why the unit can't be followed.
	Unfit error
}

func (u Unit) concrete() []*indices.Index {
	if u.Index == nil {
		return nil
	}
	return u.Index.Concrete()
}

// listedKey is in the log once all of a unit's documents are. From then on its changes are named.
func listedKey(unit string) idlog.Key { return idlog.Key{Unit: unit} }

// whyUnfit returns why sequence numbers don't tell of all of a unit's changes, if that is so.
func (u Unit) whyUnfit() error {
	const firstWithNumbers = 6_00_00_00 // Elasticsearch 6.0.0, as index.version.created spells it
	for _, index := range u.concrete() {
		created, err := strconv.Atoi(index.Setting("index.version.created"))
		if (err == nil && created < firstWithNumbers) || index.Setting("index.disable_sequence_numbers") == "true" {
			return errors.New("its documents have no sequence numbers")
		}
	}
	return u.Unfit
}

// isWhole reports whether the statistics are of this very index, and have all its shards.
func isWhole(index *indices.Index, stats indices.IndexStats) bool {
	return stats.UUID == index.UUID() && len(stats.Shards) == index.ShardCount()
}

func (u Unit) isWhole(stats map[string]indices.IndexStats) bool {
	return !slices.ContainsFunc(u.concrete(), func(index *indices.Index) bool { return !isWhole(index, stats[index.Name]) })
}

// follow gives a unit's changes up to the checkpoints in the statistics, which must be whole.
func (f *Feed) follow(ctx context.Context, unit Unit, stats map[string]indices.IndexStats) error {
	changed := &news{unit: unit, changes: f.changes}
	defer changed.flush()
	if err := f.dropLostShards(unit, stats, changed.add); err != nil {
		return err
	}
	_, listed := f.log.Progress(listedKey(unit.Name))
	tell := func([]idlog.Entry) {}
	if listed {
		tell = changed.add
	}
	for _, index := range unit.concrete() {
		if err := f.followIndex(ctx, unit, index, stats[index.Name], tell); err != nil {
			return err
		}
	}
	if listed {
		return nil
	}
	// The gap comes only now, or a document could go between the comparison and the listing.
	if err := f.log.Start(listedKey(unit.Name), ""); err != nil {
		return err
	}
	why, known := f.whyListed[unit.Name]
	if !known && f.side == finder.Source && f.knowsUnits {
		why = "is new"
	}
	delete(f.whyListed, unit.Name)
	if why != "" {
		why = fmt.Sprintf("%s: %s %s, so all its documents are compared", f.cluster.Label, unit.Path, why)
	}
	f.changes.Gap(unit.Name, why)
	return nil
}

func (f *Feed) followIndex(ctx context.Context, unit Unit, index *indices.Index, stats indices.IndexStats, tell func([]idlog.Entry)) error {
	var moved []idlog.Key
	for number, shard := range stats.Shards {
		key := idlog.Key{Unit: unit.Name, Index: stats.UUID, Shard: number}
		progress, started := f.log.Progress(key)
		if !started {
			if err := f.log.Start(key, shard.History); err != nil {
				return err
			}
		}
		if shard.Checkpoint > progress.Checked {
			moved = append(moved, key)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	if err := f.cluster.Refresh(ctx, index.Name); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(shardsAtOnce)
	for _, key := range moved {
		reader := shardReader{cluster: f.cluster, index: index, node: stats.Shards[key.Shard].Node, query: unit.Query, log: f.log, key: key, tell: tell}
		group.Go(func() error { return reader.advance(ctx, stats.Shards[key.Shard].Checkpoint) })
	}
	return group.Wait()
}

// recount is for a unit with a query. A new field alias or search analyzer changes what that matches, and takes no number.
func (f *Feed) recount(ctx context.Context, unit Unit, stats map[string]indices.IndexStats) error {
	changed := &news{unit: unit, changes: f.changes}
	defer changed.flush()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(shardsAtOnce)
	for _, index := range unit.concrete() {
		for number, shard := range stats[index.Name].Shards {
			key := idlog.Key{Unit: unit.Name, Index: stats[index.Name].UUID, Shard: number}
			reader := shardReader{cluster: f.cluster, index: index, node: shard.Node, query: unit.Query, log: f.log, key: key, tell: changed.add}
			group.Go(func() error { return reader.findGone(ctx) })
		}
	}
	return group.Wait()
}

// dropLostShards forgets the shards that are gone, or whose numbers have started anew.
func (f *Feed) dropLostShards(unit Unit, stats map[string]indices.IndexStats, tell func([]idlog.Entry)) error {
	byUUID := map[string]indices.IndexStats{}
	for _, index := range unit.concrete() {
		byUUID[stats[index.Name].UUID] = stats[index.Name]
	}
	var gone []idlog.Key
	someStay := false
	for _, key := range f.log.Keys(unit.Name) {
		progress, _ := f.log.Progress(key)
		shard, stays := byUUID[key.Index].Shards[key.Shard]
		switch {
		case key == listedKey(unit.Name):
		case !stays:
			gone = append(gone, key)
		case shard.History != progress.History || shard.MaxSeqNo < progress.Listed:
			return f.listAgain(unit.Name, "was restored, or has lost writes")
		default:
			someStay = true
		}
	}
	if len(gone) > 0 && !someStay {
		return f.listAgain(unit.Name, "was deleted, made anew or pointed at another index")
	}
	for _, key := range gone { // of a data stream's backing index
		if err := f.log.Remove(key, f.log.Whole(key), tell); err != nil {
			return err
		}
	}
	return f.log.Drop(gone...)
}

// listAgain forgets a unit, which is then listed and compared like a new one. why follows its name in a message.
func (f *Feed) listAgain(unit, why string) error {
	f.whyListed[unit] = why
	keys := f.log.Keys(unit)
	// This goes first, so that a failure can't leave a unit that seems whole.
	if i := slices.Index(keys, listedKey(unit)); i > 0 {
		keys[0], keys[i] = keys[i], keys[0]
	}
	return f.log.Drop(keys...)
}
