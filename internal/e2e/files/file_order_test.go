package files

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// orderedTrees has a path for each way in which two trees can differ.
func orderedTrees() treePair {
	dir := tree.Entry{Mode: fs.ModeDir | 0o755, Mtime: scenario.ArchiveTime.Unix()}
	file := func(content string) tree.Entry {
		return tree.Entry{Mode: 0o644, Mtime: scenario.ArchiveTime.Unix(), Content: content}
	}
	return treePair{
		source: tree.Tree{
			".": dir, "both": dir, "both/new": file("new"), "both/changed": file("longer"), "same": file("same"),
			"new": dir, "new/file": file("new"), "to-dir": dir, "to-file": file("file"),
		},
		target: tree.Tree{
			".": dir, "both": dir, "both/extra": file("extra"), "both/changed": file("old"), "same": file("same"),
			"extra": dir, "extra/file": file("extra"), "empty": dir, "to-dir": file("file"), "to-file": dir,
		},
	}
}

// applyOne does to the target what the manual says of one record. It returns
// false, and does nothing, for a record that would fail by itself.
func (p treePair) applyOne(op, name string, asDir bool) bool {
	source, inSource := p.source[name]
	target, inTarget := p.target[name]
	otherKind := source.Mode.IsDir() != target.Mode.IsDir() && asDir == target.Mode.IsDir()
	switch {
	case op == "delete" && !inTarget, op != "delete" && !inSource:
	case op == "delete" && (!inSource || otherKind):
		for other := range p.target {
			if path.Dir(other) == name {
				return false
			}
		}
		delete(p.target, name)
	default:
		p.target[name], p.target[path.Dir(name)] = source, p.source[path.Dir(name)]
	}
	return true
}

// drawStream returns batches of records, and applies them to p one by one.
func (p treePair) drawStream(random *rand.Rand) string {
	both := maps.Clone(p.source)
	maps.Copy(both, p.target)
	delete(both, ".")
	names := slices.Sorted(maps.Keys(both))
	var stream strings.Builder
	for range 30 {
		name := names[random.IntN(len(names))]
		op := []string{"create", "update", "delete", "delete"}[random.IntN(4)]
		// A finder gives a delete the type that the target had.
		entry, inSource := p.source[name]
		if op == "delete" || !inSource {
			entry = both[name]
		}
		fileType := "file"
		if entry.Mode.IsDir() {
			fileType = "dir"
		}
		if p.applyOne(op, name, entry.Mode.IsDir()) {
			fmt.Fprintf(&stream, `{"kind":"file","op":%q,"path":%q,"type":%q}`+"\n", op, name, fileType)
		}
		if random.IntN(3) == 0 {
			stream.WriteString("\n")
		}
	}
	return stream.String()
}

func TestFileRecordsApplyAsIfOneByOne(t *testing.T) {
	t.Parallel()
	seeds := uint64(8)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			pair, w := orderedTrees(), harness.NewWorkspace(t, lab.Self())
			w.Write(t, "src", pair.source)
			w.Write(t, "dst", pair.target)
			stream := pair.drawStream(rand.New(rand.NewPCG(seed, seed)))
			harness.Must(t, os.WriteFile(w.At("plan"), []byte(stream), 0o644))

			w.Succeeds(t, "apply files -j 8 --delete src/ dst/ < plan")

			got, err := tree.Read(w.At("dst"))
			harness.Must(t, err)
			// The source has no time to give to a directory that it lacks.
			if extra, stays := got["extra"]; stays {
				extra.Mtime = scenario.ArchiveTime.Unix()
				got["extra"] = extra
			}
			if diff := tree.Diff(got, pair.target); diff != nil {
				t.Fatalf("%s\nafter\n%s", strings.Join(diff, "\n"), stream)
			}
		})
	}
}
