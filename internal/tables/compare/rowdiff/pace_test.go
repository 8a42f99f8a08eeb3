package rowdiff

import (
	"testing"
	"time"
)

// hashBlocks plays a server that needs so long for a row, and returns how long the last block took.
func hashBlocks(p *pace, blocks int, perRow time.Duration) (took time.Duration) {
	for range blocks {
		rows := p.blockSize()
		took = time.Duration(rows) * perRow
		p.learn(rows, rows, 0, took)
	}
	return took
}

func TestAQuerySoonTakesJustUnderHalfASecond(t *testing.T) {
	for _, perRow := range []time.Duration{20 * time.Microsecond, time.Millisecond, 50 * time.Millisecond} {
		took := hashBlocks(newPace(0, 8), 4, perRow)
		if took < 250*time.Millisecond || took > 500*time.Millisecond {
			t.Errorf("at %s a row, the fourth block takes %s", perRow, took)
		}
	}
}

func TestBlocksStayWithinTheirLimits(t *testing.T) {
	for perRow, want := range map[time.Duration]int{time.Nanosecond: 50_000, time.Minute: 1} {
		p := newPace(0, 8)
		hashBlocks(p, 5, perRow)
		if got := p.blockSize(); got != want {
			t.Errorf("at %s a row: blocks of %d rows, want %d", perRow, got, want)
		}
	}
}

func TestBlocksFollowAServerThatSlowsDownAndRecovers(t *testing.T) {
	p := newPace(0, 8)
	hashBlocks(p, 5, time.Microsecond)
	if took := hashBlocks(p, 3, time.Millisecond); took > 500*time.Millisecond {
		t.Errorf("the third block on the slow server takes %s", took)
	}
	hashBlocks(p, 3, time.Microsecond)
	if got := p.blockSize(); got != 50_000 {
		t.Errorf("blocks of %d rows once it has recovered", got)
	}
}

func TestAGivenBlockSizeStays(t *testing.T) {
	p := newPace(7, 8)
	hashBlocks(p, 3, time.Hour)
	hashBlocks(p, 3, time.Nanosecond)
	if got := p.blockSize(); got != 7 {
		t.Errorf("got blocks of %d rows", got)
	}
}

func TestBucketsShrinkAsMoreRowsDiffer(t *testing.T) {
	const rows = 50_000
	bucketsAfter := func(differing int) int {
		p := newPace(rows, 8)
		for range 8 {
			p.learn(rows, rows, differing, time.Millisecond)
		}
		return p.buckets(rows)
	}
	if few, many := bucketsAfter(1), bucketsAfter(500); many <= few || many < 4*500 {
		t.Errorf("%d buckets for one difference and %d for 500: most buckets should be equal", few, many)
	}
	if got := bucketsAfter(rows / 2); got != noBuckets {
		t.Errorf("%d buckets where all of them would differ", got)
	}
}

func TestNoBucketIsSmallerThanTheTransferSize(t *testing.T) {
	for _, transferSize := range []int{1, 8, 300, 999} {
		if buckets := newPace(0, transferSize).buckets(1000); 1000/buckets < transferSize {
			t.Errorf("%d buckets for 1,000 rows in parts of %d or more", buckets, transferSize)
		}
	}
}
