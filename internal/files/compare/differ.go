package compare

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// A differ says whether an entry of a source is to be copied, and how the target's differs from it.
type differ struct {
	// lister has the criteria, the transfer and the user.
	lister     *listing.Lister
	focus      scan.Focus
	report     scan.Report
	uncompared *extrasSample

	sharedInodeWarning, ownersNotice sync.Once
}

func newDiffer(lister *listing.Lister, focus scan.Focus, report scan.Report) *differ {
	return &differ{lister: lister, focus: focus, report: report, uncompared: &extrasSample{lister: lister, report: report}}
}

func (f *differ) passesOver(source, target *file) bool {
	var inTarget *tree.Entry
	if target.exists() {
		inTarget = &target.entry
	}
	return source.name != files.Root && passesOver(&f.lister.Transfer, f.lister.Criteria.ModifyWindow, &source.entry, inTarget)
}

// skips reports whether the options leave an entry uncopied. If that is for its type, it tells the user.
func (f *differ) skips(d *dir, source, target *file) bool {
	if f.passesOver(source, target) {
		return true
	}
	why, plural := uncopiedType(&f.lister.Transfer, f.lister.User, source.entry.Type())
	if why != "" {
		f.report.Warn(fmt.Sprintf("skipping the %s %s, %s", source.entry.Type(), source.side.operand.base.Join(d.pathOf(source.name)), why))
		f.report.NotCompared(plural)
	}
	return why != ""
}

// differences returns the ways in which two entries differ: in type, or else in content and attributes.
func (f *differ) differences(ctx context.Context, d *dir, source, target *file) ([]wire.Reason, error) {
	if source.entry.Format() != target.entry.Format() {
		return []wire.Reason{wire.WhyType}, nil
	}
	if !f.lister.WantsUpdates {
		return nil, nil
	}
	reason, err := f.contentDifference(ctx, d, source, target)
	if err != nil {
		return nil, err
	}
	var why []wire.Reason
	if reason != "" {
		why = append(why, reason)
	}
	why = appendAttributeDifferences(why, &source.entry, &target.entry, f.lister)
	if f.lister.ComparesExtras() {
		why, err = appendExtraDifferences(why, f.lister, d, source, target)
		if err != nil {
			return nil, err
		}
	}

	ownerLeftOut := f.lister.Transfer.Owner && source.entry.UID != target.entry.UID && !slices.Contains(why, wire.WhyOwner)
	groupLeftOut := f.lister.Transfer.Group && source.entry.GID != target.entry.GID && !slices.Contains(why, wire.WhyGroup)
	if ownerLeftOut || groupLeftOut {
		f.ownersNotice.Do(func() { f.report.NotCompared("owners or groups that only root could set") })
	}
	f.warnOfSharedInode(d, source, target, why)
	return why, nil
}

// contentDifference says how the contents of two entries of one type differ, or returns "".
func (f *differ) contentDifference(ctx context.Context, d *dir, source, target *file) (wire.Reason, error) {
	switch source.entry.Type() {
	case wire.Regular:
		if source.entry.Size != target.entry.Size {
			return wire.WhySize, nil
		}
		if source.entry.Size > 0 && (f.lister.Criteria.Checksum || f.doubtsContent(d, source, target)) {
			same, err := sameContent(ctx, d.pathOf(source.name), source, target)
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

// doubtsContent reports whether the focus asks for the contents of a file that wouldn't be copied for its time anyway.
func (f *differ) doubtsContent(d *dir, source, target *file) bool {
	if f.focus.ComparesContent == nil || timeDifference(&source.entry, &target.entry, f.lister) != "" {
		return false
	}
	return f.focus.ComparesContent(d.pathOf(source.name), source.entry.Size, time.Unix(source.entry.Mtime.Unix()))
}

// timeDifference says how the times of two entries of one type differ, or returns "".
func timeDifference(source, target *tree.Entry, lister *listing.Lister) wire.Reason {
	window := lister.Criteria.ModifyWindow
	secondsApart := max(source.Mtime.Sec-target.Mtime.Sec, target.Mtime.Sec-source.Mtime.Sec)
	switch {
	case !lister.ComparesTime(source):
	case secondsApart > int64(max(window, 0)):
		return wire.WhyMtime
	case window < 0 && source.Mtime.Nsec != target.Mtime.Nsec:
		return wire.WhyNanoseconds
	}
	return ""
}

// appendAttributeDifferences compares the time, mode and ownership of two entries
// of one type. Owner and group count only where the user could set them.
func appendAttributeDifferences(why []wire.Reason, source, target *tree.Entry, lister *listing.Lister) []wire.Reason {
	transfer, user := &lister.Transfer, lister.User
	if reason := timeDifference(source, target, lister); reason != "" {
		why = append(why, reason)
	}
	if transfer.Perms && source.Mode != target.Mode && source.Type() != wire.Symlink {
		why = append(why, wire.WhyMode)
	}
	if transfer.Owner && source.UID != target.UID && user.IsRoot() {
		why = append(why, wire.WhyOwner)
	}
	if transfer.Group && source.GID != target.GID && maySetGroup(user, target, source.GID) {
		why = append(why, wire.WhyGroup)
	}
	return why
}

func maySetGroup(user tree.User, of *tree.Entry, gid uint32) bool {
	return user.IsRoot() || user.UID == of.UID && user.InGroup(gid)
}

// warnOfSharedInode is for a target that is linked to, say, an older backup.
// rsync sets a mode or an owner on the file that is there, and so changes that backup too.
func (f *differ) warnOfSharedInode(d *dir, source, target *file, why []wire.Reason) {
	onlyTargetIsLinked := source.entry.Type() == wire.Regular && target.entry.Links > 1 && source.entry.Links < 2
	if len(why) == 0 || !onlyTargetIsLinked || slices.ContainsFunc(why, needsNewFile) {
		return
	}
	f.sharedInodeWarning.Do(func() {
		f.report.Warn(target.side.operand.base.Join(d.pathOf(source.name)).String() +
			" has hard links that the source lacks, so a new mode or owner will reach its other names too")
	})
}

func needsNewFile(reason wire.Reason) bool {
	return !slices.Contains([]wire.Reason{wire.WhyMode, wire.WhyOwner, wire.WhyGroup, wire.WhyACL, wire.WhyXattr}, reason)
}
