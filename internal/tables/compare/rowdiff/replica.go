package rowdiff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"syncpipe/internal/report"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A Replica is a target that gets the source's changes, but late.
type Replica struct {
	// CatchUp returns once it has all that the source has by now. It calls meanwhile again and again while it waits.
	CatchUp func(ctx context.Context, meanwhile func() error) error
	// Seen describes its rows for apply, each under its key as it is stored.
	Seen func(ctx context.Context, keys []tables.Key) (map[tables.Key]tables.Seen, error)
}

const (
	// waitingBytes bounds the suspects that share their waits, each counted as its key and bytesPerSuspect.
	waitingBytes    = 8 << 20
	bytesPerSuspect = 256
	// maxVersions bounds what is remembered of a busy row during one wait.
	maxVersions = 128
)

// A replicaLook stands before the second look, and lets through only the suspects that lag doesn't explain: those
// that stay as they are, on both sides, while the replica catches up. It gathers many, since each wait takes as long as the lag.
type replicaLook struct {
	table Table
	out   Output
	// look reads the source through a checkedSource, and reports to a checkedOutput.
	look *secondLook

	mu      sync.Mutex
	waiting map[tables.Key]*suspect
	bytes   int
	// seen describes the target's rows that the second look is at.
	seen map[tables.Key]tables.Seen
}

// A suspect is what is known of a key that waits for its verdict.
type suspect struct {
	// listed says which sides have named it.
	listed [2]bool
	last   [2]version
	// recent are other versions that the source has had since the last wait began.
	recent []version
	// stillFor counts the waits since it last changed.
	stillFor int
	hasMoved bool
}

func newReplicaLook(table Table, out Output) *replicaLook {
	r := &replicaLook{table: table, out: out, waiting: map[tables.Key]*suspect{}}
	table.Source.Reader = checkedSource{Reader: table.Source.Reader, look: r}
	r.look = newSecondLook(table, checkedOutput{Output: out, look: r})
	return r
}

func (r *replicaLook) close() { r.look.close() }

func (r *replicaLook) at(ctx context.Context, found suspects) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for side, keys := range found {
		r.add(side, keys...)
	}
	if r.bytes < waitingBytes {
		return nil
	}
	return r.decide(ctx, r.look.at)
}

func (r *replicaLook) add(side int, keys ...tables.Key) {
	for _, key := range keys {
		if r.waiting[key] == nil {
			r.waiting[key] = &suspect{}
			r.bytes += len(key) + bytesPerSuspect
		}
		r.waiting[key].listed[side] = true
	}
}

// finish also has the keys that the second look has kept for last wait again, since their verdicts have aged.
func (r *replicaLook) finish(ctx context.Context) error {
	if err := r.decide(ctx, r.look.at); err != nil || !r.look.keyHasText() {
		return err
	}
	atExtraKeys := func(ctx context.Context, found suspects) error {
		return r.look.atExtraKeys(ctx, slices.Concat(found[source], found[target]))
	}
	err := r.look.extraKeys.eachUnclaimed(func(keys []tables.Key) error {
		r.add(target, keys...)
		if r.bytes < waitingBytes {
			return nil
		}
		return r.decide(ctx, atExtraKeys)
	})
	if err != nil {
		return err
	}
	return r.decide(ctx, atExtraKeys)
}

// decide drops each waiting suspect or hands it to the second look.
func (r *replicaLook) decide(ctx context.Context, secondLook func(context.Context, suspects) error) error {
	if err := r.readBothSides(ctx, false); err != nil {
		return err
	}
	for waits := 0; len(r.waiting) > 0 && waits < tables.MaxWaits; waits++ {
		busy := r.busyKeys()
		err := r.table.Replica.CatchUp(ctx, func() error { return r.sample(ctx, busy) })
		if err != nil {
			return fmt.Errorf("the sides differ in at least %s, but that may be lag: %w", report.Plural(int64(len(r.waiting)), "row", "rows"), err)
		}
		if err := r.readBothSides(ctx, true); err != nil {
			return err
		}
		if err := r.passOnStill(ctx, secondLook); err != nil {
			return err
		}
	}
	if len(r.waiting) > 0 {
		example := slices.Min(r.keys()).Fields(r.table.Source.Selection.Key.Own())
		r.out.Fault(fmt.Errorf("%s: could not compare %s, such as %s, that changed during every wait for the replica; try again when there are fewer writes",
			r.table.Name, report.Plural(int64(len(r.waiting)), "row", "rows"), example))
	}
	clear(r.waiting)
	r.bytes = 0
	return nil
}

func (r *replicaLook) keys() []tables.Key { return slices.Sorted(maps.Keys(r.waiting)) }

// passOnStill has the second look taken at the suspects that have stood still. One that moves even then goes on waiting.
func (r *replicaLook) passOnStill(ctx context.Context, secondLook func(context.Context, suspects) error) error {
	isStill := func(_ tables.Key, s *suspect) bool { return s.stillFor >= tables.StillWaits }
	still := slices.DeleteFunc(r.keys(), func(key tables.Key) bool { return !isStill(key, r.waiting[key]) })
	r.seen = map[tables.Key]tables.Seen{}
	for keys := range inQueries(still) {
		seen, err := r.table.Replica.Seen(ctx, keys)
		if err != nil {
			return err
		}
		maps.Copy(r.seen, seen)
	}
	var found suspects
	for _, key := range still {
		for side, listed := range r.waiting[key].listed {
			if listed {
				found[side] = append(found[side], key)
			}
		}
	}
	err := secondLook(ctx, found)
	maps.DeleteFunc(r.waiting, isStill)
	return err
}

// A checkedSource notices the suspects that move between the last wait and the second look.
type checkedSource struct {
	tables.Reader
	look *replicaLook
}

func (c checkedSource) Rows(ctx context.Context, keys []tables.Key, each func(tables.Fingerprint, tables.Row) error) error {
	now := make(map[tables.Key]version, len(keys))
	err := c.Reader.Rows(ctx, keys, func(f tables.Fingerprint, row tables.Row) error {
		now[f.Key] = c.look.versionOf(source, f, true)
		return each(f, row)
	})
	for _, key := range keys {
		if s := c.look.waiting[key]; s != nil && s.last[source] != now[key] {
			s.last[source], s.stillFor, s.hasMoved = now[key], 0, true
		}
	}
	return err
}

// A checkedOutput passes on the records of the suspects that have stood still, and adds how the target's row was seen.
type checkedOutput struct {
	Output
	look *replicaLook
}

func (c checkedOutput) Found(ctx context.Context, d Difference) error {
	key := c.look.keyOf(d.Record.Key)
	if c.look.waiting[key] == nil { // a key that the source has just respelled
		c.look.add(source, key)
	}
	if c.look.waiting[key].stillFor < tables.StillWaits {
		return nil
	}
	if d.Record.OldKey != nil {
		key = c.look.keyOf(d.Record.OldKey)
	}
	d.Record.Seen = string(cmp.Or(c.look.seen[key], tables.SeenAbsent))
	return c.Output.Found(ctx, d)
}

func (r *replicaLook) keyOf(fields wire.Fields) tables.Key {
	cells := make([][]byte, len(fields))
	for i, field := range fields {
		cells[i] = []byte(field.Text)
	}
	return tables.KeyOf(r.table.Source.Selection.Key.Own(), cells)
}
