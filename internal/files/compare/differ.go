package compare

import (
	"slices"

	"syncpipe/internal/files/hardlinks"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// compare reports a source's entry if the target lacks it, or has one that differs.
func (w *walker) compare(d *dir, source, target *file) {
	if source.entry.Type() == wire.Device && !w.lister.User.IsRoot() {
		w.report.Warn("skipping the device " + source.side.operand.base.Join(d.pathOf(source.name)).String() + ", which only root could copy")
		w.report.NotCompared("devices")
		return
	}
	op := wire.Create
	var why []wire.Reason
	if target.exists() {
		op = wire.Update
		var err error
		why, err = w.differences(d, source, target)
		if err != nil {
			w.fault(d, err)
			return
		}
		w.warnOfSharedInode(d, source, target, why)
	}
	// A name that looks the same still matters to its group, which the target may have as separate files.
	inLinkGroup := w.options.Criteria.HardLinks && source.entry.Links > 1 && !source.entry.IsDir()
	looksTheSame := op == wire.Update && len(why) == 0
	if looksTheSame && !inLinkGroup {
		return
	}
	record := wire.File{
		Op: op, Path: wire.Bytes(d.pathOf(source.name)), Type: source.entry.Type(), Size: source.entry.Size,
		Why: why, From: source.side.operand.from,
	}
	if !inLinkGroup {
		w.found(record)
		return
	}
	member := hardlinks.Member{Record: record, InTarget: target.entry.Inode}
	if err := w.hardLinks.Add(source.entry.Inode, source.entry.Links, member); err != nil {
		w.stop(err)
	}
}

// differences returns the ways in which two entries differ: in type, or else in content and attributes.
func (w *walker) differences(d *dir, source, target *file) ([]wire.Reason, error) {
	if source.entry.Format() != target.entry.Format() {
		return []wire.Reason{wire.WhyType}, nil
	}
	if !w.lister.WantsUpdates {
		return nil, nil
	}
	reason, err := w.contentDifference(d, source, target)
	if err != nil {
		return nil, err
	}
	var why []wire.Reason
	if reason != "" {
		why = append(why, reason)
	}
	why = appendAttributeDifferences(why, &source.entry, &target.entry, w.options.Criteria, w.lister.User)

	ownerLeftOut := source.entry.UID != target.entry.UID && !slices.Contains(why, wire.WhyOwner)
	groupLeftOut := source.entry.GID != target.entry.GID && !slices.Contains(why, wire.WhyGroup)
	if ownerLeftOut || groupLeftOut {
		w.ownersNotice.Do(func() { w.report.NotCompared("owners or groups that only root could set") })
	}
	return why, nil
}

// contentDifference says how the contents of two entries of one type differ, or returns "".
func (w *walker) contentDifference(d *dir, source, target *file) (wire.Reason, error) {
	switch source.entry.Type() {
	case wire.Regular:
		if source.entry.Size != target.entry.Size {
			return wire.WhySize, nil
		}
		if w.options.Criteria.Checksum && source.entry.Size > 0 {
			same, err := sameContent(w.ctx, d.pathOf(source.name), source, target)
			if !same {
				return wire.WhyChecksum, err
			}
		}
	case wire.Symlink:
		same, err := sameLinkTarget(d, source, target)
		if !same {
			return wire.WhyTarget, err
		}
	case wire.Device:
		if source.entry.Rdev != target.entry.Rdev {
			return wire.WhyTarget, nil
		}
	case wire.Dir, wire.Special:
	}
	return "", nil
}

// appendAttributeDifferences compares the time, mode and ownership of two entries
// of one type. Owner and group count only where the user could set them.
func appendAttributeDifferences(why []wire.Reason, source, target *tree.Entry, criteria scan.Criteria, user tree.User) []wire.Reason {
	secondsApart := max(source.Mtime.Sec-target.Mtime.Sec, target.Mtime.Sec-source.Mtime.Sec)
	switch {
	case criteria.SizeOnly:
	case secondsApart > int64(max(criteria.ModifyWindow, 0)):
		why = append(why, wire.WhyMtime)
	case criteria.ModifyWindow < 0 && source.Mtime.Nsec != target.Mtime.Nsec:
		why = append(why, wire.WhyNanoseconds)
	}
	if source.Mode != target.Mode && source.Type() != wire.Symlink {
		why = append(why, wire.WhyMode)
	}
	if source.UID != target.UID && user.IsRoot() {
		why = append(why, wire.WhyOwner)
	}
	if source.GID != target.GID && maySetGroup(user, target, source.GID) {
		why = append(why, wire.WhyGroup)
	}
	return why
}

func maySetGroup(user tree.User, of *tree.Entry, gid uint32) bool {
	return user.IsRoot() || user.UID == of.UID && user.InGroup(gid)
}

// warnOfSharedInode is for a target that is linked to, say, an older backup.
// rsync sets a mode or an owner on the file that is there, and so changes that backup too.
func (w *walker) warnOfSharedInode(d *dir, source, target *file, why []wire.Reason) {
	onlyTargetIsLinked := source.entry.Type() == wire.Regular && target.entry.Links > 1 && source.entry.Links < 2
	if len(why) == 0 || !onlyTargetIsLinked || slices.ContainsFunc(why, needsNewFile) {
		return
	}
	w.sharedInodeWarning.Do(func() {
		w.report.Warn(target.side.operand.base.Join(d.pathOf(source.name)).String() +
			" has hard links that the source lacks, so a new mode or owner will reach its other names too")
	})
}

func needsNewFile(reason wire.Reason) bool {
	return reason != wire.WhyMode && reason != wire.WhyOwner && reason != wire.WhyGroup
}
