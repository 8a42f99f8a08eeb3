//go:build linux

package files

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// TestSameTreeAsRsync gives random jobs to rsync and to the pipeline, twice over, and compares
// what they leave. SYNCPIPE_TEST_TREES=COUNT:SEED runs COUNT trials for each account.
func TestSameTreeAsRsync(t *testing.T) {
	t.Parallel()
	count, seed := 2*len(courses()), uint64(1)
	if setting := os.Getenv("SYNCPIPE_TEST_TREES"); setting != "" {
		if _, err := fmt.Sscanf(setting, "%d:%d\n", &count, &seed); err != nil || count < 1 {
			t.Fatalf("SYNCPIPE_TEST_TREES is %q; want COUNT:SEED, as in 500:1", setting)
		}
	}
	harness.ForEachAccount(t, func(t *testing.T, account lab.Account) {
		j := judge{account: account, shell: startFarSide(t, account)}
		for n := range count {
			r := courses()[n%len(courses())]
			t.Run(fmt.Sprintf("%d-%s-%s-%s", n, r.place, r.finder, r.copier), func(t *testing.T) {
				t.Parallel()
				tr := dice{rand.New(rand.NewPCG(seed, uint64(n)<<32|uint64(account.UID))), account.IsRoot()}.trial(r)
				if fault := j.try(t, tr); fault != "" {
					tr, fault = j.shrink(t, tr, fault)
					t.Fatalf("%s\n\ncut down to:\n%v\n\nto repeat: SYNCPIPE_TEST_TREES=%d:%d go test ./internal/e2e/files -run '%s'", fault, tr, n+1, seed, t.Name())
				}
			})
		}
	})
}

// A judge runs trials as one account.
type judge struct {
	account lab.Account
	shell   string
}

// shrink returns the smallest trial that it finds to fail too, and its fault.
func (j judge) shrink(t *testing.T, tr trial, fault string) (trial, string) {
	for _, simplify := range tr.simplifications() {
		simpler := tr
		simplify(&simpler)
		if simpler.String() == tr.String() {
			continue
		}
		if still := j.try(t, simpler); still != "" {
			tr, fault = simpler, still
		}
	}
	return tr, fault
}

// try returns how the pipeline has departed from rsync, or "".
func (j judge) try(t *testing.T, tr trial) (fault string) {
	w := harness.NewWorkspace(t, j.account)
	w.Env = []string{"RSH=" + j.shell}
	w.Write(t, "up", below("src", tr.source))
	w.Write(t, "ours", tr.destination(tr.target))
	w.Write(t, "theirs", tr.destination(tr.target))
	for pass := 1; pass <= 2; pass++ {
		if pass == 2 && tr.laterSource != nil {
			harness.Must(t, tree.Remove(w.At("up")))
			w.Write(t, "up", below("src", tr.laterSource))
		}
		source, runs := readTree(t, w, "up"), 1
		// A filter file that is being replaced protects entries from us for one run more.
		if tr.has("-F") && tr.filterFilesChange(pass) {
			runs = 2
		}
		var ours, theirs harness.Outcome
		for range runs {
			var usable bool
			if theirs, usable = runRsync(t, w, tr); !usable {
				return ""
			}
			ours = w.Ends(t, tr.pipeline())
		}
		plan, err := os.ReadFile(w.At("plan"))
		harness.Must(t, err)

		faults := tree.Diff(tr.result(t, w, "ours"), tr.result(t, w, "theirs"))
		for _, change := range tree.Diff(readTree(t, w, "up"), source) {
			faults = append(faults, "the source has changed: "+change)
		}
		// Told to leave a file alone, rsync still complains that it is no directory.
		needlessFailure := tr.has("--ignore-existing") && strings.Contains(theirs.Stderr, "Not a directory") && ours.Status == 0
		if (ours.Status == 0) != (theirs.Status == 0) && !needlessFailure {
			faults = append(faults, "only one of the two has failed")
		}
		if rsyncIsIdle := theirs.Status == 0 && theirs.Stdout == ""; rsyncIsIdle && pass == 2 && tr.laterSource == nil && tr.hasWork(string(plan)) {
			faults = append(faults, "the finder still has records, where rsync has nothing to do")
		}
		if len(faults) > 0 {
			return fmt.Sprintf("after pass %d:\n%s\n\nrecords:\n%.2000s\nours: %v\nrsync's: %v", pass, strings.Join(faults, "\n"), plan, ours, theirs)
		}
	}
	return ""
}

// runRsync reports false if rsync fails for a fault of its own, which leaves nothing to compare with.
func runRsync(t *testing.T, w *harness.Workspace, tr trial) (_ harness.Outcome, usable bool) {
	// For an ordinary user it can't always write in a read-only directory, though it may on another try.
	for range maxDepth + 1 {
		got, killed := w.Within(t, 20*time.Second, tr.rsyncLine())
		if killed { // as 3.5.0 must be under some rules
			break
		}
		if !strings.Contains(got.Stderr, "Permission denied") {
			return got, true
		}
	}
	t.Log("rsync can't do this job, so it isn't judged")
	return harness.Outcome{}, false
}

// filterFilesChange reports whether the target starts a pass with a filter file that the source doesn't have so.
func (tr trial) filterFilesChange(pass int) bool {
	before, after := tr.target, tr.source
	if pass == 2 {
		before, after = tr.source, tr.laterSource
	}
	return after != nil && slices.ContainsFunc(before.Paths(), func(name string) bool {
		return path.Base(name) == filterFile && before[name].Content != after[name].Content
	})
}

// hasWork reports whether a plan has a record that apply is to carry out.
func (tr trial) hasWork(plan string) bool {
	records := strings.Count(plan, "\n")
	return records > 0 && (tr.deletes || records > strings.Count(plan, `"op":"delete"`))
}

// destination is a folder with a target, dst, and beside it the basis.
func (tr trial) destination(target tree.Tree) tree.Tree {
	whole := below("dst", nil)
	if target != nil {
		maps.Copy(whole, below(path.Join("dst", tr.operand.top), target))
	}
	if tr.basis != nil {
		for name, entry := range below(path.Join("basis", tr.operand.top), tr.basis) {
			if entry.Inode != "" {
				entry.Inode += " of the basis"
			}
			whole[name] = entry
		}
	}
	return whole
}

func readTree(t *testing.T, w *harness.Workspace, name string) tree.Tree {
	read, err := tree.ReadAll(w.At(name))
	harness.Must(t, err)
	return read
}

// hasDirAt reports whether either source has a directory for that path of a destination.
func (tr trial) hasDirAt(name string) bool {
	inSource := strings.TrimPrefix(name, path.Join("dst", tr.operand.top)+"/")
	return tr.source[inSource].Mode.IsDir() || tr.laterSource[inSource].Mode.IsDir()
}

// result reads a destination, less what two right runs may differ in.
func (tr trial) result(t *testing.T, w *harness.Workspace, name string) tree.Tree {
	result, recently := readTree(t, w, name), time.Now().Add(-24*time.Hour).Unix()
	for name, entry := range result {
		// The time of a run stands for any other.
		if entry.Mtime > recently {
			entry.Mtime = 0
		}
		// rsync(1) has --backup imply --omit-dir-times, and yet sets some.
		if entry.Mode.IsDir() && tr.has("--backup") {
			entry.Mtime = 0
		}
		// rsync makes a file writable before it deletes it, and that shows in the backup.
		if strings.HasSuffix(name, "~") {
			entry.Mode |= 0o200
			if acl, has := entry.Xattrs[tree.AccessACL]; has {
				entry.Xattrs[tree.AccessACL] = tree.WithoutOwner(acl)
			}
		}
		// rsync may give the time of a source's directory to a file that it leaves in its way.
		if tr.has("--ignore-existing") && !entry.Mode.IsDir() && tr.hasDirAt(name) {
			entry.Mtime = 0
		}
		// Without -S rsync fills holes, and the native copier keeps them.
		entry.Sparse = entry.Sparse && tr.has("-S")
		result[name] = entry
	}
	return result
}
