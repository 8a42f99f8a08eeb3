package compare

import (
	"context"
	"math"
	"strconv"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/tables"
)

// The sides, as places in an array.
const (
	source = 0
	target = 1
)

// A block is a span of each side. They are the same span, unless the sides sort differently.
type block struct {
	spans [2]span
	limit int // the most rows that it may hold on a side
}

// compareBlocks walks the source's keys, and has workers compare the blocks meanwhile.
func (j *job) compareBlocks(ctx context.Context) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(int(j.Jobs) + 1)
	workers.Go(func() error {
		rest, dense := block{spans: j.whole}, false
		for more := true; more; {
			if err := j.throttle.wait(ctx); err != nil {
				return err
			}
			rest.limit = j.pace.blockSize()
			head, counted := rest, false
			if dense && !j.pace.isSparse() {
				head, rest, counted = j.countOff(rest)
			}
			if !counted {
				var err error
				if head, rest, more, err = j.cutOff(ctx, rest, source); err != nil {
					return err
				}
				dense = j.width(head) <= 2*uint64(head.limit)
			}
			workers.Go(func() error { return j.compareBlock(ctx, head) })
		}
		return nil
	})
	return workers.Wait()
}

// cutOff splits a block after as many rows of one side as it may hold, if it has more.
func (j *job) cutOff(ctx context.Context, b block, leader int) (head, rest block, more bool, err error) {
	bound, err := j.sides[leader].nth(ctx, b.spans[leader], b.limit)
	if err != nil || bound == "" {
		return b, block{}, false, err
	}
	head, rest = b.cut(bound)
	if follower := 1 - leader; !j.sortsAlike {
		head.spans[follower], rest.spans[follower], err = j.sides[follower].cutNear(ctx, b.spans[follower], bound)
	}
	return head, rest, true, err
}

func (b block) cut(bound tables.Key) (head, rest block) {
	head, rest = b, b
	for i, s := range b.spans {
		head.spans[i], rest.spans[i] = s.cut(bound)
	}
	return head, rest
}

// countOff splits a block by adding to its first key, which spares the servers
// a pass where whole numbers lie close together.
func (j *job) countOff(b block) (head, rest block, ok bool) {
	lo, ok := j.number(b.spans[source].lo)
	if !ok || lo > math.MaxInt64-int64(b.limit) {
		return b, b, false
	}
	hi := lo + int64(b.limit)
	if end, closed := j.number(b.spans[source].hi); b.spans[source].hi != "" && (!closed || hi >= end) {
		return b, b, false
	}
	head, rest = b.cut(tables.Key(tables.AppendPacked(nil, strconv.FormatInt(hi, 10))))
	return head, rest, true
}

// number reads a bound, if the key is one whole number.
func (j *job) number(bound tables.Key) (int64, bool) {
	if bound == "" || len(j.key) > 1 || !j.key[0].both(isCounter) {
		return 0, false
	}
	text, _ := tables.CutPacked(string(bound))
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// width is how many keys a block has room for.
func (j *job) width(b block) uint64 {
	lo, hasLo := j.number(b.spans[source].lo)
	hi, hasHi := j.number(b.spans[source].hi)
	if !hasLo || !hasHi {
		return math.MaxUint64
	}
	return uint64(hi - lo)
}

// compareBlock goes piece by piece where the target has more rows than the source.
func (j *job) compareBlock(ctx context.Context, b block) error {
	for j.width(b) > uint64(b.limit) {
		head, rest, more, err := j.cutOff(ctx, b, target)
		if err != nil {
			return err
		} else if !more {
			break
		}
		if err := j.bisect(ctx, head); err != nil {
			return err
		}
		b = rest
		b.limit = max(b.limit, j.pace.blockSize())
		if err := j.throttle.wait(ctx); err != nil {
			return err
		}
	}
	return j.bisect(ctx, b)
}

// onBoth runs f for the two sides at once.
func (j *job) onBoth(ctx context.Context, f func(ctx context.Context, i int, s *side) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range j.sides {
		group.Go(func() error { return f(ctx, i, s) })
	}
	return group.Wait()
}
