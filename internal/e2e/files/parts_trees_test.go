package files

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// boundsOf reads the paths at which parts end, without the product's code.
func boundsOf(t harness.Failer, parts []string) (bounds []string) {
	for _, part := range parts[:len(parts)-1] {
		bound, err := url.QueryUnescape(strings.Split(part, ":")[3])
		harness.Must(t, err)
		bounds = append(bounds, bound)
	}
	return bounds
}

// around gives a path, its directory, and the names that sort next to it.
func around(at string) []string {
	dir, name := path.Split(at)
	stem, last := name[:len(name)-1], name[len(name)-1]
	paths := []string{at, at, path.Dir(at)}
	for _, other := range []string{name + "\x01", name + " ", name + "0", stem, stem + string([]byte{last - 1}), stem + string([]byte{last + 1})} {
		if strings.Trim(other, ".") != "" && !strings.ContainsAny(other, "/\x00") && (utf8.ValidString(other) || slices.Contains(names(), "\xff")) {
			paths = append(paths, dir+other)
		}
	}
	return paths
}

// redraw makes a path vanish, appear or change its type, on each side that has its directory.
func (p treePair) redraw(t *rapid.T, at string) {
	for _, side := range []tree.Tree{p.source, p.target} {
		maps.DeleteFunc(side, func(path string, _ tree.Entry) bool { return path == at || strings.HasPrefix(path, at+"/") })
		if side[path.Dir(at)].Mode.IsDir() && rapid.IntRange(0, 3).Draw(t, "presence") < 3 {
			side[at] = drawEntry(t)
		}
	}
	p.fill(t, at, max(strings.Count(at, "/")+2, maxDepth-1))
}

// replace writes the pair as src and dst, without hard links, which parts don't keep.
func (p treePair) replace(t *rapid.T, w *harness.Workspace) {
	for name, side := range map[string]tree.Tree{"src": p.source, "dst": p.target} {
		for path, entry := range side {
			if entry.Inode = ""; entry.Content == "y" {
				entry.Content = "yy" // or only -c could tell it from "x"
			}
			side[path] = entry
		}
		if w.Has(name)() {
			harness.Must(t, tree.Remove(w.At(name)))
		}
		w.Write(t, name, side)
	}
}

func TestPartsOfRandomTrees(t *testing.T) {
	t.Parallel()
	harness.Need(t, "sshd")
	// For an ordinary user, parts that share a read-only directory could lock each other out.
	account, err := lab.Ordinary()
	harness.SkipOn(t, err)
	sshd, err := lab.StartSSHD(t.Context(), harness.NewWorkspace(t, account).At("sshd"), account)
	harness.Must(t, err)
	t.Cleanup(sshd.Stop)
	const local, pull, push = "src/ dst/", `127.0.0.1:"$WORK"/src/ dst/`, `src/ 127.0.0.1:"$WORK"/dst/`
	farSide := "--remote-bin=" + path.Join(harness.Product.Bin, "find-diff")
	ways := [][2]string{
		{"--engine=walk", local}, {"--engine=rsync", local}, {"--engine=walk", local}, {"--engine=rsync", local},
		{"--engine=rsync", pull}, {"--engine=rsync", push}, {farSide, pull}, {farSide, push},
	}
	rapid.Check(t, func(t *rapid.T) {
		w, pair := harness.NewWorkspace(t, account), drawTreePair(t)
		w.Path = sshd.ClientDir + ":" + w.Path
		way := rapid.SampledFrom(ways).Draw(t, "way")
		var rules []string
		if rapid.IntRange(0, 3).Draw(t, "with rules") == 3 {
			rules = drawRules(t)
		}
		pair.replace(t, w)
		j := w.Split(t, rapid.IntRange(3, 6).Draw(t, "parts"), `find-diff --allow-empty-source "$@" `+way[0]+" "+way[1], rules...)

		for _, bound := range boundsOf(t, j.Parts) {
			for _, at := range rapid.SliceOfN(rapid.SampledFrom(around(bound)), 1, 4).Draw(t, "changed") {
				if at != "." {
					pair.redraw(t, at)
				}
			}
		}
		t.Logf("parts %s\nsource:%v\ntarget:%v", j.Parts, pair.source, pair.target)
		pair.replace(t, w)
		j.ExpectCover(t, "changes at the bounds")
		if len(rules) > 0 {
			return // an excluded entry may stand in a repair's way
		}

		j.Parts = rapid.Permutation(j.Parts).Draw(t, "order")
		atATime := rapid.SampledFrom([]int{6, 1, 2}).Draw(t, "at a time")
		if failures := j.Repair(t, "apply files --delete --allow-empty-source "+way[1], atATime, len(j.Parts)); failures != "" {
			t.Fatalf("parts keep failing: %s", failures)
		}
		got, err := tree.Read(w.At("dst"))
		harness.Must(t, err)
		if diff := tree.Diff(got, pair.source); diff != nil {
			t.Fatalf("every part has succeeded, but:\n%s", strings.Join(diff, "\n"))
		}
	})
}
