package files

import (
	"flag"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// setRapidDefaults makes every run try the same trees. The command line still
// wins: -rapid.seed=0 -rapid.checks=1000 explores new ones.
func setRapidDefaults() error {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			return err
		}
	}
	return nil
}

// A job is a random pair of trees on disk, as src and dst, and how to compare them.
type job struct {
	*harness.Workspace
	treePair
	operand string   // "src/" or "src"
	top     string   // what the source's root becomes, under dst
	rules   []string // flags
}

func drawJob(t *rapid.T, account lab.Account) job {
	j := job{treePair: drawTreePair(t), rules: drawRules(t), operand: "src/", top: "."}
	if rapid.IntRange(0, 3).Draw(t, "operand") == 3 {
		j.operand, j.top = "src", "src"
	}
	t.Logf("operand %s, rules %q\nsource:%v\ntarget:%v", j.operand, j.rules, j.source, j.target)
	j.Workspace = harness.NewWorkspace(t, account)
	j.Write(t, "src", j.source)
	j.writeTarget(t, "dst", j.target)
	return j
}

func (j job) writeTarget(t *rapid.T, name string, target tree.Tree) {
	if j.top != "." {
		j.Run(t, `mkdir "$1"`, name)
	}
	j.Write(t, path.Join(name, j.top), target)
}

// openedTarget is the target with its extra directories writable. Run by an
// ordinary user, rsync cannot always empty a read-only one; apply must.
func (j job) openedTarget() tree.Tree {
	opened := maps.Clone(j.target)
	for path, entry := range opened {
		if j.isExtraDir(path, entry) {
			entry.Mode |= 0o700
			opened[path] = entry
		}
	}
	return opened
}

func (j job) isExtraDir(path string, entry tree.Entry) bool {
	return entry.Mode.IsDir() && !j.source[path].Mode.IsDir()
}

func (j job) find(engine string) string {
	return `find-diff -H --allow-empty-source --engine=` + engine + ` "$@" ` + j.operand + ` dst/`
}

// reported lists the paths in the engine's records. Create and update are one
// here: rsync calls a change of type a creation.
func (j job) reported(t *rapid.T, engine string) []string {
	records, err := harness.ParseRecords(j.Succeeds(t, j.find(engine), j.rules...))
	harness.Must(t, err)
	var paths []string
	for _, r := range records {
		verb := "copy "
		if r.Op == "delete" {
			verb = "delete "
		}
		for _, name := range append(r.Links, r.Path) {
			paths = append(paths, verb+string(name))
		}
	}
	slices.Sort(paths)
	return paths
}

// result reads a repaired target. A directory that only stays because it holds
// an excluded entry has no mode or time in the source to be held to.
func (j job) result(t *rapid.T, name string) tree.Tree {
	result, err := tree.Read(j.At(path.Join(name, j.top)))
	harness.Must(t, err)
	for path, entry := range result {
		if j.isExtraDir(path, entry) {
			result[path] = tree.Entry{Mode: entry.Mode.Type()}
		}
	}
	return result
}

func TestEnginesReportTheSamePaths(t *testing.T) {
	t.Parallel()
	harness.ForEachAccount(t, func(t *testing.T, account lab.Account) {
		rapid.Check(t, func(t *rapid.T) {
			j := drawJob(t, account)
			if walk, rsync := j.reported(t, "walk"), j.reported(t, "rsync"); !slices.Equal(walk, rsync) {
				t.Fatalf("the engines disagree\n walk: %q\nrsync: %q", walk, rsync)
			}
		})
	})
}

func TestRepairEqualsRsyncs(t *testing.T) {
	t.Parallel()
	harness.ForEachAccount(t, func(t *testing.T, account lab.Account) {
		rapid.Check(t, func(t *rapid.T) {
			j := drawJob(t, account)
			engine := rapid.SampledFrom([]string{"walk", "rsync"}).Draw(t, "engine")
			size := rapid.SampledFrom([]string{"1000", "4"}).Draw(t, "batch size")
			j.writeTarget(t, "reference", j.openedTarget())

			theirs, killed := j.Within(t, 20*time.Second, `rsync -aH --delete "$@" `+j.operand+` reference/`, j.rules...)
			repair := " | batch -n " + size + " | apply files --delete --allow-empty-source " + j.operand + " dst/"
			ours := j.Ends(t, j.find(engine)+repair, j.rules...)
			if killed {
				t.Skip("rsync 3.5.0 hangs on some rules, which leaves nothing to compare with")
			}

			// Both fail where a file must replace a directory that holds an excluded entry.
			if (ours.Status == 0) != (theirs.Status == 0) {
				t.Fatalf("only one repair failed\nours: %v\nrsync's: %v", ours, theirs)
			}
			if diff := tree.Diff(j.result(t, "dst"), j.result(t, "reference")); diff != nil {
				t.Fatalf("the repair differs from rsync's:\n%s\nours: %v", strings.Join(diff, "\n"), ours)
			}
			if left := j.reported(t, engine); ours.Status == 0 && left != nil {
				t.Fatalf("after the repair the finder still reports %q", left)
			}
		})
	})
}
