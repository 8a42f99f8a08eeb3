package main

import (
	"errors"
	"fmt"
)

// growth is how many times as long ten times the data may take.
const growth = 12

// A dataset is a source whose target is empty at first.
type dataset struct {
	size          int
	dirs          int // beside the entries; they too are extra once the source is empty
	finder, apply command
	// copied checks the target with none of the product's code.
	copied func() error
	// spoil makes every entry differ.
	spoil func() error
	// empty leaves nothing in the source.
	empty func() error
}

// scaleContests copies and compares a dataset, and one ten times as large. things names their entries.
func scaleContests(w *workspace, things string, small, large dataset) contest {
	both := func(work string, next func() (contest, error), who func(dataset) contender) contest {
		ours, peer := who(large), who(small)
		ours.name, peer.name, peer.speedup = count(large.size), "a tenth of it", 1.0/growth
		return contest{work: fmt.Sprintf(work, count(large.size)+" "+things), ours: ours, peers: []contender{peer}, once: true, next: next}
	}
	counted := func(d dataset, want int, op, reader string) contender {
		return contender{pipeline: []command{d.finder, w.batch(), {"sh", "-c", reader + `grep -c '"op":"` + op + `"'`}}, check: counts(want)}
	}
	extra := func() (contest, error) {
		return both("compare %s, all only in the target", nil, func(d dataset) contender { return counted(d, d.size+d.dirs, "delete", "") }),
			errors.Join(large.empty(), small.empty())
	}
	stalled := func() (contest, error) { //nolint:unparam // it is a contest's next
		ours := counted(large, large.size, "update", "sleep 15; ")
		ours.name = "stalled"
		work := fmt.Sprintf("compare %s %s, all differing, behind a reader that stalls for 15 s", count(large.size), things)
		return contest{work: work, ours: ours, once: true, next: extra}, nil
	}
	differing := func() (contest, error) {
		return both("compare %s, all differing", stalled, func(d dataset) contender { return counted(d, d.size, "update", "") }),
			errors.Join(large.spoil(), small.spoil())
	}
	equal := func() (contest, error) {
		c := both("compare %s, none differing", differing, func(d dataset) contender {
			return contender{pipeline: []command{d.finder}, check: printsNothing}
		})
		c.once = false
		return c, nil
	}
	return both("first copy of %s", equal, func(d dataset) contender { return d.repair(w) })
}

func (d dataset) repair(w *workspace) contender {
	return contender{name: "the pipeline", pipeline: []command{d.finder, w.batch(), d.apply}, check: func([]byte) error { return d.copied() }}
}

const (
	largeBytes   = 10 * megabyte
	largeRecords = 60
	// largeMemory allows each of four workers eight times a record.
	largeMemory = 4 * 8 * largeBytes
)

// largeContests copies a dataset of large records, and then repairs them all.
func largeContests(w *workspace, things string, d dataset) contest {
	what := fmt.Sprintf("%d %s of 10 MB", d.size, things)
	return contest{work: "first copy of " + what, ours: d.repair(w), once: true, next: func() (contest, error) {
		return contest{work: "repair " + what + ", all differing", ours: d.repair(w), once: true}, d.spoil()
	}}
}

func printsNothing(stdout []byte) error {
	if len(stdout) > 0 {
		return fmt.Errorf("found differences where there are none: %.200q", stdout)
	}
	return nil
}
