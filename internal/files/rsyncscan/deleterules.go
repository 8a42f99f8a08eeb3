package rsyncscan

import (
	"context"
	"fmt"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/exclusions"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/secondlook"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// deleteRules apply the filter rules where a dry run's word on a delete isn't enough. It deletes
// what the source has but hides, which the second look would take for a fault of the
// listing. And it knows nothing of a rule that is in a merge file yet to be copied.
type deleteRules struct {
	scan.Report
	from   int
	source files.Source
	judge  func() (*exclusions.Judge, error)
	// asksProtection says that a merge file of the source may protect what rsync would delete.
	asksProtection bool
	// staying has the directories that hold a protected entry. rsync names a directory after all that it holds.
	staying map[string]bool
	// lookUpRemote is nil for a local source. remoteDirs keeps its answers, by path.
	lookUpRemote func(path string) (map[string]secondlook.Entry, error)
	remoteDirs   map[string]bool
}

// newDeleteRules returns the deleteRules of one source, which pass records on to report.
func newDeleteRules(ctx context.Context, e *Engine, from int, judge func() (*exclusions.Judge, error), report scan.Report) *deleteRules {
	options, asked, client := e.options, e.asked, e.client
	// A remote source's files cost a run of rsync each, so they are read only if rsync would heed them.
	isCheapOrNeeded := !options.Job.Sources[from].Remote() || asked.Options.Has("delete-after")
	mayMerge := options.Rules.HasDirMerge() || len(asked.Options.Named("filter", "F", "cvs-exclude")) > 0
	d := &deleteRules{Report: report, from: from, source: options.Job.Sources[from], judge: judge, asksProtection: mayMerge && isCheapOrNeeded}
	d.staying, d.remoteDirs = map[string]bool{}, map[string]bool{}
	if d.source.Remote() {
		lookup := lookupFor(d.source, client, asked.Options)
		d.lookUpRemote = func(path string) (map[string]secondlook.Entry, error) { return lookup(ctx, []string{path}) }
	}
	return d
}

// AllRules returns the rules that stood before the --, followed by those after it.
func AllRules(flags filter.Rules, asked *rsyncopts.Parsed) (filter.Rules, error) {
	if asked.ReadsNulSeparated() {
		return flags, nil // the others are known to rsync alone
	}
	var options []filter.Option
	for rule := range strings.SplitSeq(flags.ForRsync(), "\x00") {
		options = append(options, filter.Option{Name: "filter", Value: rule})
	}
	return filter.Parse(append(options, asked.FilterOptions()...), asked.Transfer.DeleteExcluded, nil)
}

// Found drops the delete of an entry that is protected, and of the directories above it.
func (d *deleteRules) Found(difference wire.Difference) error {
	record, isFile := difference.(wire.File)
	if !isFile || record.Op != wire.Delete || !d.asksProtection {
		return d.Report.Found(difference)
	}
	if d.staying[string(record.Path)] {
		delete(d.staying, string(record.Path))
		d.staying[files.Parent(string(record.Path))] = true
		return nil
	}
	judge, err := d.judge()
	if err != nil {
		return err
	}
	isProtected, err := d.protects(judge, record)
	if err != nil {
		d.Fault(fmt.Errorf("no proof that %s may be deleted: %w", record.Path, err))
	}
	if isProtected {
		d.staying[files.Parent(string(record.Path))] = true
		return nil
	}
	return d.Report.Found(record)
}

// protects takes an entry for protected if it fails to tell.
func (d *deleteRules) protects(judge *exclusions.Judge, record wire.File) (bool, error) {
	protection, err := judge.Protects(d.from, string(record.Path), record.Type == wire.Dir)
	if err != nil || protection.Always {
		return true, err
	}
	for _, dir := range protection.Unless {
		inSource, err := d.sourceHasDir(dir)
		if err != nil || !inSource {
			return true, err
		}
	}
	return false, nil
}

func (d *deleteRules) sourceHasDir(dir string) (bool, error) {
	if d.lookUpRemote == nil {
		entry, err := tree.Lstat(d.source.Base.Join(dir).Path)
		return err == nil && entry.IsDir(), nil
	}
	if isDir, known := d.remoteDirs[dir]; known {
		return isDir, nil
	}
	found, err := d.lookUpRemote(dir)
	if err != nil {
		return false, err
	}
	d.remoteDirs[dir] = found[dir].Type == wire.Dir
	return d.remoteDirs[dir], nil
}

// hides implements secondlook.Options.Hides.
func (d *deleteRules) hides(path string, entry secondlook.Entry) (bool, error) {
	judge, err := d.judge()
	if err != nil {
		return false, err
	}
	return judge.Hides(d.from, path, entry.Type == wire.Dir)
}
