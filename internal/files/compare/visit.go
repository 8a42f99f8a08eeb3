package compare

import "syncpipe/internal/wire"

// An exclusion is what the rules say of a name before its type is known.
type exclusion struct {
	ifFile, ifDir bool
}

func (e exclusion) covers(f *file) bool {
	if f.entry.IsDir() {
		return e.ifDir
	}
	return e.ifFile
}

// A match is what the sides of a directory have under one name.
type match struct {
	// source is the entry of the first source that has one which isn't excluded.
	source file
	target file
	// sourceDirs are the sides of all the sources that have a directory there. Their contents are merged.
	sourceDirs []*side
}

// visit compares a name from the listing of d.sides[listedBy], and reports
// whether it counts as scanned.
func (w *walker) visit(d *dir, listedBy int, name string) (counts bool) {
	var excluded exclusion
	inOwnPart := true
	if !w.scope.IsEverything() { // otherwise a path is built only for what differs
		path := d.pathOf(name)
		// Whether a directory can be deleted depends on all that it holds, in any part of the job.
		if !d.toBeDeleted && !w.scope.Reaches(path) {
			return false
		}
		excluded = exclusion{ifFile: w.scope.Rules.Excludes(path, false), ifDir: w.scope.Rules.Excludes(path, true)}
		inOwnPart = w.scope.Owns(path)
	}
	// Deciding this before lstat lets a rule keep us away from a dead mount.
	if excluded.ifFile && excluded.ifDir {
		d.mustStay.Store(true)
		return false
	}
	m, ok := w.lookUp(d, listedBy, name, excluded)
	switch {
	case !ok:
		return false
	case m.source.exists():
		w.compare(d, &m.source, &m.target)
		w.visitBelow(d, &m)
	case m.target.exists():
		w.visitExtra(d, &m.target, excluded)
	default:
		return false // it has gone since it was listed, or is excluded
	}
	return inOwnPart
}

// lookUp finds a name on every side. It returns false after a fault, or if an
// earlier side has the name too: each is visited from the first listing that has it.
func (w *walker) lookUp(d *dir, listedBy int, name string, excluded exclusion) (m match, ok bool) {
	for i, s := range d.sides {
		unlisted := d.knownUnlisted(i, listedBy, name)
		// A listing can miss a name that is being replaced, so it is no proof for a delete.
		secondLook := unlisted && d.sides[listedBy].operand.isTarget && s.needsSecondLook()
		if unlisted && !secondLook {
			continue
		}
		entry, exists, err := s.lstat(name)
		switch {
		case err != nil:
			w.fault(d, s.operand.cannot("examine", d.pathOf(name), err))
			return match{}, false
		case !exists:
			continue
		case secondLook:
			w.unlistedWarning.Unlisted(s.operand.base.Join(d.pathOf(name)))
		case i < listedBy:
			return match{}, false
		}
		found := file{entry, s, name}
		if s.operand.isTarget {
			m.target = found
			continue
		}
		if excluded.covers(&found) {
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

// knownUnlisted reports whether the listing of side i is known to lack a name that side listedBy has listed.
func (d *dir) knownUnlisted(i, listedBy int, name string) bool {
	s := d.sides[i]
	switch {
	case i == listedBy, !s.page.Last:
		return false
	case i < listedBy:
		return true // queuePage has dropped the names that it lists
	case listedBy == 0 && s.sameNamesAsFirst:
		return false // the usual case, which needs no search
	}
	return s.listingLacks(name)
}

// isMountPoint reports whether --one-file-system keeps the walk out of a directory.
func (w *walker) isMountPoint(f *file) bool {
	return w.options.Criteria.OneFileSystem && f.entry.Foreign && f.entry.IsDir()
}

// visitBelow descends from a name that a source has.
func (w *walker) visitBelow(d *dir, m *match) {
	name := m.source.name
	targetIsDir := m.target.exists() && m.target.entry.IsDir()
	switch {
	case !m.source.entry.IsDir():
		// What a directory holds must go before a file can take its place.
		if targetIsDir && w.report.Wants(wire.Delete) && !w.isMountPoint(&m.target) {
			w.descend(d, name, []*side{m.target.side}, deleteExtras)
		}
	case w.isMountPoint(&m.source):
		// The directory itself has been compared, and that is all.
	case targetIsDir && w.isMountPoint(&m.target):
		w.descend(d, name, append(m.sourceDirs, m.target.side), deleteNothing)
	case targetIsDir:
		w.descend(d, name, append(m.sourceDirs, m.target.side), deleteExtras)
	case w.report.Wants(wire.Create):
		w.descend(d, name, m.sourceDirs, deleteExtras)
	}
}

// visitExtra deals with an entry that only the target has.
func (w *walker) visitExtra(d *dir, target *file, excluded exclusion) {
	switch {
	case excluded.covers(target), w.isMountPoint(target):
		d.mustStay.Store(true)
	case target.side.keepsExtras, !w.report.Wants(wire.Delete):
		// No delete is asked for.
	case target.entry.IsDir():
		w.descend(d, target.name, []*side{target.side}, deleteWholeDir)
	default:
		w.found(wire.File{Op: wire.Delete, Path: wire.Bytes(d.pathOf(target.name)), Type: target.entry.Type()})
	}
}
