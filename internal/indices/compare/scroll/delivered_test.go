package scroll

import (
	"strconv"
	"testing"

	"syncpipe/internal/indices"
	"syncpipe/internal/spill"
)

func numberedKey(n int) spill.Hash {
	return keyOf(&indices.Hit{Ref: indices.Ref{ID: strconv.Itoa(n)}}, false)
}

func addRange(d *delivered, from, to int) {
	for n := from; n < to; n++ {
		d.add(numberedKey(n).Append(nil))
	}
}

func TestKeysThatOutgrowMemoryAreSkippedAfterEachBreak(t *testing.T) {
	const perScroll = 2*listMemory/spill.HashSize + 7
	var d delivered
	defer d.close()
	for scrolls := 1; scrolls <= 2; scrolls++ {
		addRange(&d, (scrolls-1)*perScroll, scrolls*perScroll)
		if err := d.startSkipping(); err != nil {
			t.Fatal(err)
		}
		for n := range 3 * perScroll {
			if had, err := d.has(numberedKey(n)); err != nil || had != (n < scrolls*perScroll) {
				t.Fatalf("after %d scrolls, key %d gives %t, %v", scrolls, n, had, err)
			}
		}
	}
}

func TestWithoutTemporaryFilesOnlyABreakFails(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	var d delivered
	defer d.close()
	addRange(&d, 0, listMemory)
	if d.count() != listMemory {
		t.Errorf("counted %d keys, want %d", d.count(), listMemory)
	}
	if err := d.startSkipping(); err == nil {
		t.Error("a list that has lost keys was taken for whole")
	}
}
