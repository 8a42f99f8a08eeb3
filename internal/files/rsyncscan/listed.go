package rsyncscan

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/exclusions"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// A listPlan is how one source's share of a scan.Focus is put to rsync as --files-from.
type listPlan struct {
	// needsWholeScan says that a list would not give what a scan gives.
	needsWholeScan bool
	entries        map[string]bool
	// absent are the paths that the source lacks, and no rule protects.
	absent []string
}

// whyNoList says what keeps rsync from judging listed paths as it does in a scan of everything, or returns "".
func (e *Engine) whyNoList(source files.Source, judge *exclusions.Judge) string {
	options := e.asked.Options
	switch {
	case source.Wildcard:
		return "a source has a wildcard"
	case options.Any(rsyncopts.Follows), options.Has("keep-dirlinks"):
		return "links are followed"
	case judge.HasDirMerge(), e.asked.ReadsNulSeparated():
		return "there are rules in files"
	case e.options.Criteria.OneFileSystem:
		return "of -x"
	case e.options.Criteria.HardLinks && source.Remote():
		return "of -H"
	}
	for _, name := range []string{"one-file-system", "prune-empty-dirs", "compare-dest", "old-dirs", "implied-dirs"} {
		if len(options.Named(name)) > 0 {
			return "of --" + name
		}
	}
	return ""
}

// pathsIn returns the focus's paths that a source has a say in.
func pathsIn(source files.Source, focus scan.Focus) []string {
	return slices.DeleteFunc(slices.Clone(focus.Paths), func(path string) bool {
		leadsToSource := source.Implies(path) || focus.Subtrees && files.Within(source.Top, path)
		return !source.Wildcard && !files.Within(path, source.Top) && !leadsToSource
	})
}

// planList looks the paths up in the source, since rsync would follow a link
// above a listed path, and applies no rule to the directories above it.
func (e *Engine) planList(ctx context.Context, from int, paths []string, focus scan.Focus, judge *exclusions.Judge) (listPlan, error) {
	source, whole := e.options.Job.Sources[from], listPlan{needsWholeScan: true}
	if why := e.whyNoList(source, judge); why != "" {
		e.slowNotice.Do(func() {
			e.options.Log.Warn("the rsync engine scans all of " + source.String() + " for each look at some of its paths, because " + why)
		})
		return whole, nil
	}
	// --delete-missing-args would send the stand-in as a missing entry, which rsync then rejects.
	if slices.ContainsFunc(paths, func(path string) bool { return rsync.NeedsStandIn(source, path) }) {
		return whole, nil
	}
	found, err := e.lookUp(ctx, source, paths)
	if err != nil || found[source.Top].Type != wire.Dir && source.Top != files.Root {
		return whole, nil //nolint:nilerr // the scan names what can't be read, and goes on with the rest
	}
	plan := listPlan{entries: map[string]bool{}}
	for _, path := range paths {
		entry := firstNonDir(path, found)
		inSource, exists := found[entry]
		mayHaveOtherNames := e.options.Criteria.HardLinks && (inSource.hasLinks || focus.Subtrees && inSource.Type == wire.Dir)
		if focus.Subtrees && files.Within(source.Top, path) || mayHaveOtherNames {
			return whole, nil
		}
		// rsync judges a missing entry as a file.
		hidden, err := judge.Hides(from, entry, inSource.Type == wire.Dir)
		if err != nil {
			return listPlan{}, err
		}
		always, ever, err := protection(judge, from, path)
		switch {
		case err != nil:
			return listPlan{}, err
		case hidden && always:
			continue
		case hidden: // the target's may have to go, and only a scan says so
			return whole, nil
		case (!exists || entry != path) && !ever:
			plan.absent = append(plan.absent, path)
		}
		plan.entries[entry] = true
	}
	return plan, nil
}

// protection says whether the rules protect a path of the target whatever its type, and whether they may at all.
func protection(judge *exclusions.Judge, from int, path string) (always, ever bool, err error) {
	always = true
	for _, isDir := range []bool{false, true} {
		p, err := judge.Protects(from, path, isDir)
		if err != nil {
			return false, false, err
		}
		always = always && p.Always
		ever = ever || p.Always || len(p.While)+len(p.Unless) > 0
	}
	return always, ever, nil
}

type sourceEntry struct {
	secondlook.Entry
	hasLinks bool
}

// firstNonDir returns the highest entry on the way to a path that is no directory in the source, or else the path.
func firstNonDir(path string, found map[string]sourceEntry) string {
	for _, dir := range slices.Backward(slices.Collect(files.Ancestors(path))) {
		if found[dir].Type != wire.Dir {
			return dir
		}
	}
	return path
}

// lookUp returns what a source has of the paths, and of the directories above them.
func (e *Engine) lookUp(ctx context.Context, source files.Source, paths []string) (map[string]sourceEntry, error) {
	wanted := files.AllAncestors(paths)
	for _, path := range append(slices.Clip(paths), source.Top) {
		wanted[path] = true
	}
	delete(wanted, files.Root)
	found := map[string]sourceEntry{files.Root: {Entry: secondlook.Entry{Type: wire.Dir}}}
	sorted := slices.Sorted(maps.Keys(wanted)) // so a directory comes before what it holds
	if source.Remote() {
		items, err := e.client.Lookup(e.asked.Options).Trace(ctx, source, sorted, nil)
		for path, item := range items {
			found[path] = sourceEntry{Entry: secondlook.Entry{Type: item.Type}}
		}
		return found, err
	}
	for _, path := range sorted {
		if found[files.Parent(path)].Type != wire.Dir {
			continue
		}
		entry, err := tree.Lstat(source.Base.Join(path).Path)
		if err == nil {
			found[path] = sourceEntry{secondlook.Entry{Type: entry.Type()}, entry.Links > 1 && !entry.IsDir()}
		} else if !tree.IsGone(err) {
			return nil, err
		}
	}
	return found, nil
}

// withList returns a scan's call for just the plan's entries. The list goes into a file, since stdin has the rules.
func (e *Engine) withList(call rsync.Call, from int, plan listPlan, subtrees bool) (rsync.Call, error) {
	listed := rsync.Call{}.ListFrom(e.options.Job.Sources[from], slices.Sorted(maps.Keys(plan.entries)))
	name := filepath.Join(e.client.Scratch(), fmt.Sprintf("list-%d", from))
	if err := os.WriteFile(name, []byte(listed.Stdin), 0o600); err != nil {
		return call, fmt.Errorf("cannot write a list of paths (TMPDIR chooses the place): %w", err)
	}
	depth := "--no-recursive --dirs"
	if subtrees {
		depth = "--recursive"
	}
	call.From, call.To = listed.From, call.To.Dir()
	// Only in a list does rsync try the rules on the top directory, and on the name that stands for it. A pattern such as ".*" would hide both.
	call.Args = slices.Concat([]string{"--filter=+ /./", "--filter=+ /" + rsync.AbsentName}, call.Args, strings.Fields(depth), []string{"--delete-missing-args", "--from0", "--files-from=" + name})
	return call, nil
}

// focusedReport passes on only the records that a focus asks for. rsync names others beside them.
type focusedReport struct {
	scan.Report
	paths    map[string]bool
	subtrees bool
}

func onlyInFocus(focus scan.Focus, report scan.Report) focusedReport {
	r := focusedReport{Report: report, paths: map[string]bool{}, subtrees: focus.Subtrees}
	for _, path := range focus.Paths {
		r.paths[path] = true
	}
	return r
}

func (r focusedReport) has(record wire.File) bool {
	for _, path := range record.Paths() {
		if r.paths[path] {
			return true
		}
		for dir := range files.Ancestors(path) {
			if r.paths[dir] && r.subtrees {
				return true
			}
		}
	}
	return false
}

func (r focusedReport) Found(d wire.Difference) error {
	if record, isFile := d.(wire.File); isFile && !r.has(record) && !r.goesWithNamedDir(record) {
		return nil
	}
	return r.Report.Found(d)
}

// goesWithNamedDir reports whether a record is a delete under one of the paths, which may have to go itself.
func (r focusedReport) goesWithNamedDir(record wire.File) bool {
	if record.Op != wire.Delete {
		return false
	}
	for dir := range files.Ancestors(string(record.Path)) {
		if r.paths[dir] {
			return true
		}
	}
	return false
}
