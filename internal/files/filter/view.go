package filter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// A Tree is where one side's merge files are.
type Tree struct {
	// Base is the absolute path of the directory that paths are relative to.
	Base string
	// Read returns the file at an absolute path, or an error that is fs.ErrNotExist.
	// For a tree on this machine it is ReadFile.
	Read func(absolute string) ([]byte, error)
}

// ReadFile reads a merge file of this machine.
func ReadFile(absolute string) ([]byte, error) {
	// Without O_NONBLOCK, a pipe of that name would block for ever.
	file, err := os.OpenFile(absolute, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, syscall.ENOENT
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, syscall.ENOENT
	case info.Size() > maxFileSize:
		return nil, errLargeFile
	}
	return io.ReadAll(io.LimitReader(file, maxFileSize))
}

// A View is the rules that are in force in one directory of one side. It never changes.
type View struct {
	rules *Rules
	side  Side
	tree  Tree
	// merges has an element for each name of a merge file that is in use.
	merges []merge
}

// A merge is what the files of one dir-merge rule have said so far.
type merge struct {
	rule *rule
	// name is that of the file in each directory.
	name    string
	nearest *layer
}

// A layer is the rules of one merge file. They come before those that it inherits.
type layer struct {
	rules     *Rules
	dir       string // absolute, with its last slash
	inherited *layer
}

// View returns the view from outside a tree, which judges the operand itself.
func (r *Rules) View(side Side, tree Tree) *View {
	return &View{rules: r, side: side, tree: tree}
}

// Reading returns the view with another function in place of its Tree's Read.
func (v *View) Reading(read func(absolute string) ([]byte, error)) *View {
	other := *v
	other.tree.Read = read
	return &other
}

// Excludes reports whether the sender hides, or the receiver protects, an entry of the view's directory.
// inDeletedDir says that the directory itself is to be deleted, which perishable rules don't prevent.
func (v *View) Excludes(entry string, isDir, inDeletedDir bool) bool {
	q := question{path: entry, isDir: isDir, side: v.side, inDeletedDir: inDeletedDir, view: v}
	if v.rules.NeedsTree() {
		q.absolute = strings.TrimPrefix(strings.TrimSuffix(v.tree.Base, "/")+"/"+entry, "/")
	}
	return v.rules.decide(&q, "") == excluded
}

func (v *View) decideByFiles(file *mergeFile, q *question) verdict {
	for _, m := range v.merges {
		if m.rule.dirMerge != file {
			continue
		}
		for l := m.nearest; l != nil; l = l.inherited {
			if result := l.rules.decide(q, l.dir); result != noMatch {
				return result
			}
		}
	}
	return noMatch
}

// Enter returns the view inside a directory, whose merge files it reads. dir is
// the operand's own if v is the view from outside, and else an entry of v's directory.
func (v *View) Enter(dir string) (*View, error) {
	if !v.rules.hasDirMerge {
		return v, nil
	}
	inside := &View{rules: v.rules, side: v.side, tree: v.tree, merges: slices.Clone(v.merges)}
	absolute := path.Join(v.tree.Base, dir)
	if len(v.merges) == 0 {
		if err := inside.startMerges(v.rules, absolute); err != nil {
			return nil, err
		}
	}
	// A file may start further merges, whose files in this directory count too.
	for i := 0; i < len(inside.merges); i++ { //nolint:intrange // it grows
		if err := inside.readLayer(i, absolute); err != nil {
			return nil, err
		}
	}
	return inside, nil
}

// startMerges takes up the dir-merge rules of a list that has come into force in dir.
func (v *View) startMerges(rules *Rules, dir string) error {
	for i := range rules.list {
		r := &rules.list[i]
		if r.dirMerge == nil || !r.holdsFor(v.side) {
			continue
		}
		from, name := path.Split(r.dirMerge.name)
		// As in rsync, only the first rule for a name counts.
		if slices.ContainsFunc(v.merges, func(m merge) bool { return m.name == name }) {
			continue
		}
		v.merges = append(v.merges, merge{rule: r, name: name})
		number := len(v.merges) - 1
		for _, parent := range parentsFrom(from, dir) {
			if err := v.readLayer(number, parent); err != nil {
				return err
			}
		}
	}
	return nil
}

// parentsFrom returns the directories above dir, from the one that a dir-merge rule names downward.
func parentsFrom(from, dir string) []string {
	if from == "" {
		return nil
	}
	if !path.IsAbs(from) {
		from = path.Join(dir, from)
	}
	from = path.Clean(from)
	var parents []string
	for dir != from && dir != path.Dir(dir) {
		dir = path.Dir(dir)
		parents = append(parents, dir)
	}
	if dir != from {
		return nil // it is not above
	}
	slices.Reverse(parents)
	return parents
}

// readLayer adds the file that dir has for v.merges[number].
func (v *View) readLayer(number int, dir string) error {
	m := &v.merges[number]
	if m.rule.dirMerge.notInherited {
		m.nearest = nil
	}
	file := path.Join(dir, m.name)
	text, err := v.tree.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	rules := &Rules{deleteExcluded: v.rules.deleteExcluded, mergeNames: v.rules.mergeNames}
	if err == nil {
		p := parser{rules: rules, open: v.openerIn(dir)}
		err = p.readFile(format{mergeFile: *m.rule.dirMerge, include: m.rule.include, defaults: m.rule.modifiers}, bytes.NewReader(text))
	}
	if err != nil {
		return fmt.Errorf("the merge file %s: %w", file, withoutPath(err))
	}
	if rules.cleared {
		m.nearest = nil
	}
	m.nearest = &layer{rules: rules, dir: strings.TrimSuffix(dir, "/") + "/", inherited: m.nearest}
	return v.startMerges(rules, dir)
}

// openerIn opens the files that a merge file of dir merges. rsync looks for a bare name in the base.
func (v *View) openerIn(dir string) func(string) (io.ReadCloser, error) {
	return func(name string) (io.ReadCloser, error) {
		switch {
		case !strings.Contains(name, "/"):
			name = path.Join(v.tree.Base, name)
		case !path.IsAbs(name):
			name = path.Join(dir, name)
		}
		v.rules.mergeNames.included.Store(path.Base(name), true)
		text, err := v.tree.Read(name)
		return io.NopCloser(bytes.NewReader(text)), err
	}
}
