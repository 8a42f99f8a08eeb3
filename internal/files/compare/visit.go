package compare

import (
	"syncpipe/internal/files/hardlinks"
	"syncpipe/internal/wire"
)

// A match is what the sides of a directory have under one name.
type match struct {
	name string
	// isHidden and selected are as for a dir.
	isHidden bool
	selected *selection
	// source is the entry of the first source that has one which isn't excluded.
	source file
	target file
	// sourceDirs are the sides of all the sources that have a directory there. Their contents are merged.
	sourceDirs []*side
}

// visit compares a name from the listing of d.sides[sideIndex], and reports
// whether it counts as scanned.
func (w *walker) visit(d *dir, sideIndex int, name string) (counts bool) {
	var path string
	inOwnPart := true
	if !w.scope.IsEverything() { // otherwise a path is built only for what differs
		path = d.pathOf(name)
		// Whether a directory can be deleted depends on all that it holds, in any part of the job.
		if !d.toBeDeleted && !w.scope.Reaches(path) {
			return false
		}
		// Deciding this before lstat lets a rule keep us away from a dead mount.
		if w.scope.ExcludesAnyType(path) {
			d.mustStay.Store(true)
			return false
		}
		inOwnPart = w.scope.Owns(path)
	}
	m, ok := w.lookUp(d, sideIndex, name, path)
	switch {
	case !ok:
		return false
	case m.source.exists() && !m.selected.comparesItself():
		if !w.differ.passesOver(&m.source, &m.target) {
			w.visitBelow(d, &m)
		}
	case m.source.exists():
		isCopied := w.compare(d, &m.source, &m.target)
		if isCopied {
			w.visitBelow(d, &m)
		}
	case m.target.exists():
		isProtected := d.rules.excludes(m.target.side.operand, d, path, m.target.entry.IsDir())
		w.visitExtra(d, &m, isProtected)
	default: // it has gone since it was listed, or is excluded
		if m.selected != nil && !m.isHidden {
			w.noteAbsent(d.pathOf(name), m.selected)
		}
		return false
	}
	return inOwnPart && m.selected.comparesItself()
}

// lookUp finds a name on every side. It returns false after a fault, or if an
// earlier side has the name too: each is visited from the first listing that has it.
// path is needed only if there are rules.
func (w *walker) lookUp(d *dir, sideIndex int, name, path string) (m match, ok bool) {
	m = match{name: name, isHidden: d.isHidden, selected: d.selected.of(name)}
	for i, s := range d.sides {
		unlisted := d.knownUnlisted(i, sideIndex, name)
		// A listing can miss a name that is being replaced, so it is no proof for a delete.
		secondLook := unlisted && d.sides[sideIndex].operand.isTarget && s.needsSecondLook()
		if unlisted && !secondLook {
			continue
		}
		entry, exists, err := s.lstat(name)
		switch {
		case err != nil:
			// A merge file's rule may be there to keep us from just this entry.
			isLeftOut := !m.source.exists() && d.rules.excludes(s.operand, d, path, false) && d.rules.excludes(s.operand, d, path, true)
			if !isLeftOut {
				w.fault(d, d.pathOf(name), s.operand.cannot("examine", d.pathOf(name), err))
			}
			d.mustStay.Store(true)
			return match{}, false
		case !exists:
			continue
		case secondLook:
			w.missedByListing.Unlisted(s.operand.base.Join(d.pathOf(name)))
		case i < sideIndex:
			return match{}, false
		}
		found := file{entry, s, name}
		if s.operand.isTarget {
			m.target = found
			continue
		}
		if d.rules.excludes(s.operand, d, path, entry.IsDir()) {
			m.isHidden = true
			continue
		}
		if !m.source.exists() {
			m.source = found
		}
		if entry.IsDir() && !w.isMountPoint(&found) {
			m.sourceDirs = append(m.sourceDirs, s)
		}
	}
	return m, true
}

// knownUnlisted reports whether the listing of side i is known to lack a name that side sideIndex has listed.
func (d *dir) knownUnlisted(i, sideIndex int, name string) bool {
	s := d.sides[i]
	switch {
	case i == sideIndex, !s.page.Last:
		return false
	case i < sideIndex:
		return true // queuePage has dropped the names that it lists
	case sideIndex == 0 && s.sameNamesAsFirst:
		return false // the usual case, which needs no search
	}
	return s.listingLacks(name)
}

// isMountPoint reports whether --one-file-system keeps the walk out of a directory.
func (w *walker) isMountPoint(f *file) bool {
	return w.options.Criteria.OneFileSystem && f.entry.IsMountPoint && f.entry.IsDir()
}

// visitBelow descends from a name that a source has.
func (w *walker) visitBelow(d *dir, m *match) {
	targetIsDir := m.target.exists() && m.target.entry.IsDir()
	switch {
	case !m.source.entry.IsDir():
		// What a directory holds must go before a file can take its place.
		if targetIsDir && w.report.Wants(wire.Delete) && !w.isMountPoint(&m.target) {
			w.descendToDelete(d, m, deleteExtras)
		}
	case w.isMountPoint(&m.source):
		// The directory itself has been compared, and that is all.
	case targetIsDir && w.isMountPoint(&m.target):
		w.descend(d, m, append(m.sourceDirs, m.target.side), deleteNothing)
	case targetIsDir:
		w.descend(d, m, append(m.sourceDirs, m.target.side), deleteExtras)
	case w.report.Wants(wire.Create):
		w.descend(d, m, m.sourceDirs, deleteExtras)
	}
}

// visitExtra deals with an entry that only the target has.
func (w *walker) visitExtra(d *dir, m *match, isProtected bool) {
	target := &m.target
	switch {
	case isProtected, w.isMountPoint(target):
		d.mustStay.Store(true)
	case target.side.keepsExtras, !w.report.Wants(wire.Delete):
		// No delete is asked for.
	case target.entry.IsDir():
		w.descendToDelete(d, m, deleteWholeDir)
	case m.selected.comparesItself():
		record := deleteRecord(d.pathOf(m.name), target.entry.Type(), m.isHidden)
		if w.focus.Following {
			record.Size = target.entry.Size // it isn't printed, but shows whether a temporary file grows
		}
		w.found(record)
	}
}

// descendToDelete enters a directory that no source has. If it is to go itself, so must all that it holds.
func (w *walker) descendToDelete(d *dir, m *match, deletes deletion) {
	if m.selected.comparesItself() {
		m.selected = nil
	} else {
		deletes = deleteExtras
	}
	w.descend(d, m, []*side{m.target.side}, deletes)
}

// compare reports a source's entry if the target lacks it, or has one that differs.
// It returns false if the options leave the entry uncopied, and so all that is below it as it is.
func (w *walker) compare(d *dir, source, target *file) (isCopied bool) {
	if w.differ.skips(d, source, target) {
		return false
	}
	op := wire.Create
	var why []wire.Reason
	if target.exists() {
		op = wire.Update
		var err error
		why, err = w.differ.differences(w.ctx, d, source, target)
		if err != nil {
			w.fault(d, d.pathOf(source.name), err)
			return true
		}
	}
	w.differ.uncompared.try(source)
	// A name that looks the same still matters to its group, which the target may have as separate files.
	inLinkGroup := w.options.Criteria.HardLinks && source.entry.Links > 1 && !source.entry.IsDir()
	looksTheSame := op == wire.Update && len(why) == 0
	if looksTheSame && !inLinkGroup && w.focus.Equal == nil {
		return true
	}
	record := wire.File{
		Op: op, Path: wire.Bytes(d.pathOf(source.name)), Type: source.entry.Type(), Size: source.entry.Size,
		Why: why, From: source.side.operand.from,
	}
	if looksTheSame && w.focus.Equal != nil {
		w.focus.Equal(record)
	}
	if !inLinkGroup {
		if !looksTheSame {
			w.found(record)
		}
		return true
	}
	if w.links != nil {
		w.links.add(string(record.Path), &source.entry)
	}
	member := hardlinks.Member{Record: record, InTarget: target.entry.Inode}
	if err := w.hardLinks.Add(source.entry.Inode, source.entry.Links, member); err != nil {
		w.stop(err)
	}
	return true
}
