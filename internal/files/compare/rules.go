package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
)

// dirRules are the filter rules that are in force in one directory. They never change.
type dirRules struct {
	job   *files.Job
	rules *filter.Rules
	// sources has a view for each source, by its position.
	sources []*filter.View
	// target goes by the merge files that the target has, and afterCopy by those that it
	// will have. Either may protect an entry, so a new rule holds before its file is copied.
	target, afterCopy *filter.View
}

// outsideRules returns the rules that judge the operands themselves, or nil if there are no rules.
func outsideRules(job *files.Job, rules *filter.Rules, sides []*side) *dirRules {
	if rules.Empty() {
		return nil
	}
	r := &dirRules{job: job, rules: rules}
	r.sources = make([]*filter.View, len(r.job.Sources))
	for _, s := range sides {
		if s.operand.isTarget {
			r.target = rules.View(filter.Receiver, s.operand.mergeFiles)
			r.afterCopy = r.target
		} else {
			r.sources[s.operand.from] = rules.View(filter.Sender, s.operand.mergeFiles)
		}
	}
	return r
}

// enter returns the rules inside a directory that these sides have. Implied directories add none.
func (r *dirRules) enter(dir string, sides []*side) (*dirRules, error) {
	if r == nil || !r.rules.HasDirMerge() {
		return r, nil
	}
	inside := *r
	inside.sources = slices.Clone(r.sources)
	var senders []mergeFiles
	for _, s := range sides {
		in := mergeFiles{operand: s.operand, known: map[string][]byte{}}
		var err error
		switch from := s.operand.from; {
		case !s.operand.isTarget && files.Within(dir, r.job.Sources[from].Top):
			inside.sources[from], err = r.sources[from].Reading(in.read).Enter(dir)
			senders = append(senders, in)
		case s.operand.isTarget && r.job.Mirrors(dir):
			inside.target, err = r.target.Reading(in.read).Enter(dir)
			if err == nil {
				inside.afterCopy, err = r.afterCopy.Reading(inside.readerAfterCopy(dir, senders, in)).Enter(dir)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("cannot compare %s: %w", s.operand.base.Join(dir), err)
		}
	}
	return &inside, nil
}

// readerAfterCopy reads a merge file of the target's dir from the source that it will be copied from, if any.
func (r *dirRules) readerAfterCopy(dir string, senders []mergeFiles, target mergeFiles) func(string) ([]byte, error) {
	return func(absolute string) ([]byte, error) {
		entry := files.JoinPath(dir, path.Base(absolute))
		isInDir := absolute == target.absolute(entry)
		for _, sender := range senders {
			if !isInDir || r.sources[sender.operand.from].Excludes(entry, false, false) {
				continue
			}
			text, err := sender.read(sender.absolute(entry))
			if !errors.Is(err, fs.ErrNotExist) {
				return text, err
			}
		}
		return target.read(absolute)
	}
}

// excludes reports whether a source hides, or the target protects, an entry of d. r may be nil.
func (r *dirRules) excludes(in *operand, d *dir, entry string, isDir bool) bool {
	switch {
	case r == nil:
		return false
	case !in.isTarget:
		return r.sources[in.from].Excludes(entry, isDir, false)
	}
	inDeletedDir := d.sides[0].operand.isTarget // no source has d
	if r.afterCopy.Excludes(entry, isDir, inDeletedDir) {
		return true
	}
	return r.target != r.afterCopy && r.target.Excludes(entry, isDir, inDeletedDir)
}

// mergeFiles reads an operand's merge files for one directory, each only once.
type mergeFiles struct {
	operand *operand
	known   map[string][]byte // nil for a missing one
}

func (m mergeFiles) absolute(entry string) string { return path.Join(m.operand.mergeFiles.Base, entry) }

func (m mergeFiles) read(absolute string) ([]byte, error) {
	text, found := m.known[absolute]
	if !found {
		read, err := m.operand.mergeFiles.Read(absolute)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil {
			text = append([]byte{}, read...)
		}
		m.known[absolute] = text
	}
	if text == nil {
		return nil, fs.ErrNotExist
	}
	return text, nil
}
