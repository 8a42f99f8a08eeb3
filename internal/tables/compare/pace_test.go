package compare

import (
	"slices"
	"testing"
	"time"

	"syncpipe/internal/tables"
)

func TestBlocksFollowTheServersPace(t *testing.T) {
	for _, perRow := range []time.Duration{time.Microsecond, 50 * time.Microsecond, 10 * time.Millisecond, time.Second} {
		p := newPace(0, 8)
		for range 5 {
			rows := p.blockSize()
			p.learn(rows, rows, 0, time.Duration(rows)*perRow)
		}
		if got, want := p.blockSize(), max(min(int(queryTime/perRow), maxBlock), 1); got != want {
			t.Errorf("at %s a row: blocks of %d rows, want %d", perRow, got, want)
		}
	}
}

func TestAGivenBlockSizeStays(t *testing.T) {
	p := newPace(1, 8)
	p.learn(1, 0, 0, time.Hour)
	if p.blockSize() != 1 || !p.isSparse() {
		t.Errorf("got size %d, sparse %t; an empty block of size 1 must end counting off", p.blockSize(), p.isSparse())
	}
}

func TestBucketsShrinkAsMoreRowsDiffer(t *testing.T) {
	var got []int
	for _, differing := range []int{0, 500, 25000} {
		p := newPace(50000, 8)
		for range 8 {
			p.learn(50000, 50000, differing, time.Millisecond)
		}
		got = append(got, p.buckets(50000))
	}
	if want := []int{256, 4096, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v buckets, want %v", got, want)
	}
	if n := newPace(0, 300).buckets(1000); n != 2 {
		t.Errorf("got %d buckets for 1,000 rows in parts of 300 or more, want 2", n)
	}
}

func TestBadBucketsAreGroupedBySize(t *testing.T) {
	sums := [2][]checksum{
		{{5, 1}, {5, 2}, {0, 0}, {5, 4}, {2, 0}},
		{{5, 1}, {5, 9}, {4, 3}, {5, 5}, {0, 0}}, // the last differs in its count alone
	}
	got := badBuckets(sums, 10)
	if want := [][]int{{1, 2}, {3, 4}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUnmatchedKeysKeepTheirOrder(t *testing.T) {
	got := unmatched([2]listing{
		{hashes: []uint64{9, 1, 5}, ends: []uint32{1, 3, 4}, keys: []byte("abbc")},
		{hashes: []uint64{1, 7}, ends: []uint32{2, 3}, keys: []byte("bbc")},
	})
	if !slices.Equal(got[source], []tables.Key{"a", "c"}) || !slices.Equal(got[target], []tables.Key{"c"}) {
		t.Errorf("got %q", got)
	}
}
