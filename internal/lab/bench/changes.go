package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	changesPerSecond = 500
	// writePause is the time from one write to the next, each of the changes that are due by then.
	writePause = 10 * time.Millisecond
	// lookPause is the least time between two looks at the target, and so the grain of a delay.
	lookPause = 20 * time.Millisecond
	// patience is how long a change may take to arrive, or a follower to exit, before its row fails.
	patience = 2 * time.Minute
	// firstVersion is above the number of any item, which is its version until it is changed.
	firstVersion = 50_000_000
	// probeItem is kept for awaitRounds.
	probeItem = 0
)

// A store is a source and a target of numbered files, rows or documents. It uses none of the product's code.
type store interface {
	// write makes changes to distinct items of the source.
	write(ctx context.Context, changes []change) error
	// versions returns, for those of the items that the target has, which version that is.
	versions(ctx context.Context, items []int) (map[int]int, error)
	// same fails unless the sides are equal.
	same(ctx context.Context) error
}

// An op is spelled as in a record.
type op string

const (
	opCreate op = "create"
	opUpdate op = "update"
	opDelete op = "delete"
)

// A change gives an item a content that depends on version, or deletes it.
type change struct {
	op            op
	item, version int
}

func (c change) isIn(versions map[int]int) bool {
	version, present := versions[c.item]
	if c.op == opDelete {
		return !present
	}
	return version == c.version
}

// A workload invents creates, updates and deletes in turn, all over the data, whose size stays.
// Among as many changes in a row as there are items, no two are to the same one.
type workload struct {
	waiting          []int // the items that exist, in the order of their next change
	newItem, version int
	made             int
}

func newWorkload(size int) *workload {
	return &workload{waiting: shuffled(numbers(size)[probeItem+1:]), newItem: size, version: firstVersion}
}

func (l *workload) next(n int) []change {
	changes := make([]change, n)
	for i := range changes {
		c := change{op: [...]op{opCreate, opUpdate, opDelete}[l.made%3], version: l.newVersion()}
		l.made++
		if c.op == opCreate {
			c.item = l.newItem
			l.newItem++
		} else {
			c.item, l.waiting = l.waiting[0], l.waiting[1:]
		}
		if c.op != opDelete {
			l.waiting = append(l.waiting, c.item)
		}
		changes[i] = c
	}
	return changes
}

func (l *workload) newVersion() int {
	l.version++
	return l.version
}

// A writtenChange has been acknowledged by the source.
type writtenChange struct {
	change
	at time.Time
}

// writeSteadily makes the changes at changesPerSecond, and then closes written, which must have room for all.
// It returns the time of the last. It fails if the source can't keep the pace, as that would ease the follower's work.
func writeSteadily(ctx context.Context, s store, changes []change, written chan<- writtenChange) (last time.Time, err error) {
	defer close(written)
	began := time.Now()
	for done := 0; done < len(changes); {
		if err := pause(ctx, writePause); err != nil {
			return last, err
		}
		due := min(int(time.Since(began).Seconds()*changesPerSecond), len(changes))
		if err := s.write(ctx, changes[done:due]); err != nil {
			return last, err
		}
		last = time.Now()
		for _, c := range changes[done:due] {
			written <- writtenChange{c, last}
		}
		done = due
	}
	if late := last.Sub(began) - time.Duration(len(changes))*time.Second/changesPerSecond; late > time.Second {
		return last, fmt.Errorf("the source fell %s behind %d changes a second", seconds(late), changesPerSecond)
	}
	return last, nil
}

// observe looks at the target until written is closed and all its changes have arrived. It returns how long each took.
func observe(ctx context.Context, s store, written <-chan writtenChange) (delays []time.Duration, err error) {
	var pending []writtenChange
	for {
		for len(written) > 0 {
			pending = append(pending, <-written)
		}
		if len(pending) == 0 {
			next, open := <-written
			if !open {
				return delays, nil
			}
			pending = append(pending, next)
		}
		if time.Since(pending[0].at) > patience {
			return nil, fmt.Errorf("the %s of item %d has not arrived in %s", pending[0].op, pending[0].item, patience)
		}
		items := make([]int, len(pending))
		for i, c := range pending {
			items[i] = c.item
		}
		began := time.Now()
		versions, err := s.versions(ctx, items)
		if err != nil {
			return nil, err
		}
		seen := time.Now()
		pending = slices.DeleteFunc(pending, func(c writtenChange) bool {
			arrived := c.isIn(versions)
			if arrived {
				delays = append(delays, seen.Sub(c.at))
			}
			return arrived
		})
		// However far behind the follower is, looking takes at most a quarter of the time.
		if err := pause(ctx, max(lookPause, 3*seen.Sub(began))); err != nil {
			return nil, err
		}
	}
}

// measureDelays writes steadily, and returns how long each change took to reach the target.
func measureDelays(ctx context.Context, s store, changes []change) (delays []time.Duration, err error) {
	written := make(chan writtenChange, len(changes))
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		_, err := writeSteadily(ctx, s, changes, written)
		return err
	})
	both.Go(func() (err error) {
		delays, err = observe(ctx, s, written)
		return err
	})
	err = both.Wait()
	return delays, err
}

// awaitArrival returns when the target has these changes.
func awaitArrival(ctx context.Context, s store, changes []change) error {
	written := make(chan writtenChange, len(changes))
	for _, c := range changes {
		written <- writtenChange{c, time.Now()}
	}
	close(written)
	_, err := observe(ctx, s, written)
	return err
}

// awaitRounds keeps changing one item until a follower is past its first comparison.
// That can bring one of the new versions to the target, but not a second.
func awaitRounds(ctx context.Context, s store, load *workload) error {
	before, arrived := load.version, map[int]bool{}
	for began := time.Now(); len(arrived) < 2; {
		if time.Since(began) > patience {
			return fmt.Errorf("changes don't reach the target after %s", patience)
		}
		err := s.write(ctx, []change{{opUpdate, probeItem, load.newVersion()}})
		if err := errors.Join(err, pause(ctx, 200*time.Millisecond)); err != nil {
			return err
		}
		versions, err := s.versions(ctx, []int{probeItem})
		if err != nil {
			return err
		}
		if version := versions[probeItem]; version > before {
			arrived[version] = true
		}
	}
	return nil
}

// percentile returns the least of the times that so many percent don't exceed.
func percentile(times []time.Duration, percent int) time.Duration {
	rank := int(math.Ceil(float64(len(times)*percent) / 100))
	return slices.Sorted(slices.Values(times))[rank-1]
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
