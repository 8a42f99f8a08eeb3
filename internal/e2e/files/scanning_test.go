package files

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// wideTree has long names, so that a few hundred records fill a pipe.
func wideTree(dirs, filesEach int) tree.Tree {
	dir := tree.Entry{Mode: fs.ModeDir | 0o755}
	wide := tree.Tree{".": dir}
	for d := range dirs {
		wide[fmt.Sprint("dir", d)] = dir
		for f := range filesEach {
			wide[fmt.Sprintf("dir%d/%0200d", d, d*filesEach+f)] = tree.Entry{Mode: 0o644}
		}
	}
	return wide
}

// A finder that stands still with most of the tree unseen cannot be piling up
// records, nor did it hold back the first until it had seen everything.
func TestStalledReaderStallsTheFinder(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, line      string
		dirs, filesEach int
	}{
		{"one flat directory", "find-diff -j 4 src/ dst/", 1, 12000},
		{"through batch", "find-diff -j 4 src/ dst/ | batch -n 10", 120, 100},
		{"rsync engine", "find-diff --engine=rsync src/ dst/", 120, 100},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w, source := harness.NewWorkspace(t, lab.Self()), wideTree(test.dirs, test.filesEach)
			w.Write(t, "disk", source)
			mount := watch(t, w.At("disk"), w.At("src"), 0)

			p := w.Start(t, test.line)
			first := p.ReadLine()
			if seen := mount.awaitStandstill(); seen >= test.dirs*test.filesEach {
				t.Errorf("with nobody reading, the finder went through all %d entries", seen)
			}

			rest := p.Finish()
			if found := strings.Count(first+rest.Stdout, `"op":"create"`); rest.Status != 0 || found != len(source) {
				t.Errorf("once read, it gave %d records of %d: %v", found, len(source), rest)
			}
		})
	}
}

func TestStatsOfOneDirectoryOverlap(t *testing.T) {
	t.Parallel()
	const files = 1000
	w := harness.NewWorkspace(t, lab.Self())
	w.Write(t, "disk", wideTree(1, files))
	mount := watch(t, w.At("disk"), w.At("src"), 2*time.Millisecond)

	w.ExpectSilence(t, "find-diff -j 16 src/ disk/")

	mount.mu.Lock()
	defer mount.mu.Unlock()
	if mount.peak < 4 {
		t.Errorf("16 workers had at most %d stats under way", mount.peak)
	}
	if n := mount.lookups["dir0"]; n >= files {
		t.Errorf("the directory was looked up %d times: stats go by path, not by its descriptor", n)
	}
}
