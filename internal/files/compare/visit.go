package compare

import (
	"slices"

	"syncpipe/internal/wire"
)

// setInPlace holds the differences that rsync mends without making a new file.
var setInPlace = []wire.Reason{wire.WhyMode, wire.WhyOwner, wire.WhyGroup}

// visit compares a name from the listing of d.sides[origin], and reports
// whether it was this side's to compare: each name is the first side's that has it.
func (w *walker) visit(d *dir, origin int, name string) bool {
	var asFile, asDir bool
	owned := true
	// Most scans need a path only for what differs.
	if !w.Rules.Empty() || !w.Part.Whole() {
		path := d.below(name)
		// Whether an extra directory can go depends on all that it holds.
		if !d.extra && !w.reaches(path) {
			return false
		}
		// Asking before lstat lets a rule keep us away from a dead mount.
		asFile, asDir, owned = w.Rules.Excludes(path, false), w.Rules.Excludes(path, true), w.owns(path)
	}
	if asFile && asDir {
		d.kept.Store(true)
		return false
	}
	var source, target sighting
	var sourceDirs []*side
	targetExcluded := false
	for i, s := range d.sides {
		unlisted := s.whole && (i < origin || i > origin && (origin > 0 || !s.likeFirst) && s.lacks(name))
		// A listing can miss a name that is being replaced, so it is no proof for a delete.
		secondLook := unlisted && d.sides[origin].isTarget() && s.isListed()
		if unlisted && !secondLook {
			continue
		}
		e, exists, err := s.lstat(name)
		switch {
		case err != nil:
			w.fault(d, s.fault("examine", d.below(name), err))
			return false
		case !exists:
			continue
		case secondLook:
			w.warnOfUnlisted(s, d.below(name))
		case i < origin:
			return false
		}
		excluded := e.isDir() && asDir || !e.isDir() && asFile
		if s.isTarget() {
			target, targetExcluded = sighting{e, s, name}, excluded
			continue
		}
		if !excluded && source.side == nil {
			source = sighting{e, s, name}
		}
		if !excluded && e.isDir() && !w.isMount(e) {
			sourceDirs = append(sourceDirs, s)
		}
	}
	switch {
	case source.side != nil:
		w.compare(d, &source, &target)
		w.visitBelow(d, &source, &target, sourceDirs)
	case target.side == nil:
		return false
	case targetExcluded || target.isDir() && w.isMount(target.entry):
		d.kept.Store(true)
	case target.side.quiet || !w.report.Wants(wire.Delete):
	case target.isDir():
		w.descend(d, name, []*side{target.side}, allGoes)
	default:
		w.found(wire.File{Op: wire.Delete, Path: wire.Bytes(d.below(name)), Type: target.fileType()})
	}
	return owned
}

func (w *walker) warnOfUnlisted(s *side, path string) {
	w.unlisted.Do(func() { w.report.Warn(unlistedWarning(s.root.Join(path))) })
}

func (w *walker) isMount(e entry) bool { return w.OneFileSystem && e.foreign }

// visitBelow descends from a name that a source has.
func (w *walker) visitBelow(d *dir, source, target *sighting, sourceDirs []*side) {
	targetIsDir := target.side != nil && target.isDir()
	switch {
	case !source.isDir():
		// What a directory holds must go before a file can take its place.
		if targetIsDir && w.report.Wants(wire.Delete) && !w.isMount(target.entry) {
			w.descend(d, target.name, []*side{target.side}, extrasGo)
		}
	case w.isMount(source.entry):
	case targetIsDir && w.isMount(target.entry):
		w.descend(d, source.name, append(sourceDirs, target.side), extrasKept)
	case targetIsDir:
		w.descend(d, source.name, append(sourceDirs, target.side), extrasGo)
	case w.report.Wants(wire.Create):
		w.descend(d, source.name, sourceDirs, extrasGo)
	}
}

// compare reports a source's entry if the target's differs. A target without a side is missing.
func (w *walker) compare(d *dir, source, target *sighting) {
	fileType := source.fileType()
	if fileType == wire.Device && w.lister.user.UID != 0 {
		w.report.Warn("skipping the device " + source.side.root.Join(d.below(source.name)).String() + ", which only root could copy")
		w.report.NotCompared("devices")
		return
	}
	op, why := wire.Update, []wire.Reason(nil)
	switch {
	case target.side == nil:
		op = wire.Create
	case source.format() != target.format():
		why = append(why, wire.WhyType)
	case w.report.Wants(wire.Update):
		reason, err := w.content(w.ctx, d, source, target)
		if err != nil {
			w.fault(d, err)
			return
		} else if reason != "" {
			why = append(why, reason)
		}
		why = w.attributes(why, &source.entry, &target.entry, w.lister.user)
		if ownershipLeftOut(why, &source.entry, &target.entry) {
			w.otherOwner.Do(func() { w.report.NotCompared("owners or groups that only root could set") })
		}
	}
	inPlace := len(why) > 0 && !slices.ContainsFunc(why, func(r wire.Reason) bool { return !slices.Contains(setInPlace, r) })
	if inPlace && fileType == wire.Regular && target.links > 1 && source.links < 2 {
		w.sharedInode.Do(func() {
			w.report.Warn(target.side.root.Join(d.below(source.name)).String() +
				" has hard links that the source lacks, so a new mode or owner will reach its other names too")
		})
	}
	linked := w.HardLinks && source.links > 1 && !source.isDir()
	if op == wire.Update && len(why) == 0 && !linked {
		return
	}
	f := wire.File{Op: op, Path: wire.Bytes(d.below(source.name)), Type: fileType, Size: source.size, Why: why, From: source.side.from}
	if !linked {
		w.found(f)
	} else if err := w.groups.add(source.inode, source.links, member{f, target.inode}); err != nil {
		w.stop(err)
	}
}
