// Package exclusions says of single paths whether a job's rules hide them in a source, or protect them in the target.
package exclusions

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
)

// A RemoteReader returns a file of a remote source, or an error that is fs.ErrNotExist.
type RemoteReader func(source files.Source, path string) ([]byte, error)

// A Judge answers for one job, from several goroutines. It may keep what it has read of the merge files.
type Judge struct {
	rules   *filter.Rules
	sources []sourceRules
}

// sourceRules are the rules for one source and its place in the target.
type sourceRules struct {
	// sender is nil if the source's merge files can't be read.
	sender *filter.Checker
	// receivers go by the merge files that the target has, and by those that it will have once
	// the source's are copied. Either may protect, so that the order of the work doesn't matter.
	receivers []*filter.Checker
}

// New returns a Judge. It never reads the merge files of a remote target, nor those of a remote source if readRemote is nil.
func New(job *files.Job, rules *filter.Rules, readRemote RemoteReader) *Judge {
	j := &Judge{rules: rules}
	target := treeAt(job.Target)
	for _, source := range job.Sources {
		top := source.Top
		if source.Wildcard {
			top = files.Root
		}
		var s sourceRules
		tree := sourceTree(source, readRemote)
		if !source.Remote() || readRemote != nil || !rules.NeedsTree() {
			s.sender = rules.Checker(filter.Sender, tree, top)
		}
		if !job.Target.Remote() || !rules.HasDirMerge() {
			s.receivers = append(s.receivers, rules.Checker(filter.Receiver, target, top))
		}
		if s.sender != nil && rules.HasDirMerge() {
			s.receivers = append(s.receivers, rules.Checker(filter.Receiver, afterCopy(target, tree, s.sender, top), top))
		}
		j.sources = append(j.sources, s)
	}
	return j
}

// treeAt returns a place's tree. A remote one seems to have no merge files.
func treeAt(place files.Place) filter.Tree {
	if place.Remote() {
		return filter.Tree{Base: path.Join("/", place.Path), Read: func(string) ([]byte, error) { return nil, fs.ErrNotExist }}
	}
	base, _ := filepath.Abs(place.Path) // without a working directory, no relative path can be read anyway
	if resolved, err := filepath.EvalSymlinks(base); err == nil {
		base = resolved
	}
	return filter.Tree{Base: base, Read: filter.ReadFile}
}

func sourceTree(source files.Source, readRemote RemoteReader) filter.Tree {
	tree := treeAt(source.Base)
	if source.Remote() && readRemote != nil {
		tree.Read = func(absolute string) ([]byte, error) {
			if entry, inside := entryOf(tree, absolute); inside {
				return readRemote(source, entry)
			}
			return nil, fs.ErrNotExist
		}
	}
	return tree
}

func entryOf(tree filter.Tree, absolute string) (entry string, inside bool) {
	return strings.CutPrefix(absolute, strings.TrimSuffix(tree.Base, "/")+"/")
}

// afterCopy returns the target's tree as it will be with a source's merge files in it.
func afterCopy(target, source filter.Tree, sender *filter.Checker, top string) filter.Tree {
	return filter.Tree{Base: target.Base, Read: func(absolute string) ([]byte, error) {
		entry, inside := entryOf(target, absolute)
		if !inside || !files.Within(entry, top) {
			return target.Read(absolute)
		}
		hidden, err := sender.Excludes(entry, false, false)
		if err != nil {
			return nil, err
		}
		text, err := source.Read(path.Join(source.Base, entry))
		if hidden || errors.Is(err, fs.ErrNotExist) {
			return target.Read(absolute)
		}
		return text, err
	}}
}

// HasDirMerge reports whether files in the trees may add to the rules.
func (j *Judge) HasDirMerge() bool { return j.rules.HasDirMerge() }

// Hides reports whether the rules keep an entry of a source from being copied.
// Where a merge file that can't be read has a say, they don't.
func (j *Judge) Hides(from int, entry string, isDir bool) (bool, error) {
	if sender := j.sources[from].sender; sender != nil {
		return sender.Excludes(entry, isDir, false)
	}
	for ; entry != files.Root; entry, isDir = files.Parent(entry), true {
		if j.rules.Excludes(entry, isDir) {
			return true, nil
		}
	}
	return false, nil
}

// A Protection says whether an entry of the target may be deleted.
type Protection struct {
	Always bool
	// While has directories above the entry. A perishable rule protects it unless all of them are deleted.
	While []string
	// Unless has protected directories above the entry. They protect it too, unless the source has them all.
	Unless []string
}

// Protects returns the Protection of an entry that lies in a source's place in the target.
func (j *Judge) Protects(from int, entry string, isDir bool) (Protection, error) {
	var p Protection
	levels := []string{entry}
	for dir := files.Parent(entry); dir != files.Root; dir = files.Parent(dir) {
		levels = append(levels, dir)
	}
	for _, receiver := range j.sources[from].receivers {
		// From the top, so that no merge file is read below a directory that settles it.
		for _, level := range slices.Backward(levels) {
			isAbove := level != entry
			lasting, err := receiver.Excludes(level, isDir || isAbove, true)
			if err != nil {
				return Protection{}, err
			}
			forNow, err := receiver.Excludes(level, isDir || isAbove, false)
			if err != nil {
				return Protection{}, err
			}
			settled := lasting
			if lasting && isAbove {
				settled, err = j.Hides(from, level, true)
			}
			switch {
			case settled || err != nil:
				return Protection{Always: settled}, err
			case lasting:
				p.Unless = append(p.Unless, level)
			case forNow:
				p.While = append(p.While, files.Parent(level))
			}
		}
	}
	return p, nil
}
