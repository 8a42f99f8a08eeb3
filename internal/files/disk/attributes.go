package disk

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sys/unix"
)

// setAttributes gives a node all that the source's entry has but its content
// and time. have is what the node is like. It reports whether anything differed.
func (t *Target) setAttributes(n node, have, want *Entry) (changed bool, err error) {
	// The owner goes first: setting it clears the set-id bits and a program's capabilities.
	ownerChanged, err := t.setOwner(n, have, want)
	if err != nil {
		return false, err
	}
	xattrsChanged, err := t.setXattrs(n, have, want)
	if err != nil {
		return false, err
	}
	const setIDBits = unix.S_ISUID | unix.S_ISGID
	modeDiffers := have.permissions() != want.permissions() || xattrsChanged || ownerChanged && want.Mode&setIDBits != 0
	if !modeDiffers || want.format() == unix.S_IFLNK {
		return ownerChanged || xattrsChanged, nil
	}
	if err := n.chmod(want.permissions()); err != nil {
		return false, explainRefusal("mode", "--no-perms", err)
	}
	return true, nil
}

// A refusalError fails the record, but as with rsync the entry is still copied.
type refusalError struct {
	error
}

func (e refusalError) Unwrap() error { return e.error }

// spoilsCopy reports whether an error keeps a new entry from getting its name.
func spoilsCopy(err error) bool { return err != nil && !errors.As(err, new(refusalError)) }

// explainRefusal names the way round a target that can't keep an attribute, as NFS with root_squash and FAT can't.
func explainRefusal(attribute, options string, err error) error {
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EINVAL) || isUnsupported(err) {
		return refusalError{fmt.Errorf("cannot set the %s; to do without, give both stages -- %s: %w", attribute, options, err)}
	}
	return fmt.Errorf("cannot set the %s: %w", attribute, err)
}

// setOwner leaves out what this user may not set, as the finder does.
func (t *Target) setOwner(n node, have, want *Entry) (changed bool, err error) {
	const keep = -1
	uid, gid := keep, keep
	if t.transfer.Owner && t.user.IsRoot() && have.UID != want.UID {
		uid = int(want.UID)
	}
	maySetGroup := t.user.IsRoot() || t.user.UID == have.UID && t.user.InGroup(want.GID)
	if t.transfer.Group && maySetGroup && have.GID != want.GID {
		gid = int(want.GID)
	}
	if uid == keep && gid == keep {
		return false, nil
	}
	err = uninterrupted(func() error {
		if n.file != noFile {
			return unix.Fchown(n.file, uid, gid)
		}
		return unix.Fchownat(n.dir, n.name, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
	})
	if err != nil {
		return false, explainRefusal("owner and group", "--no-owner --no-group", err)
	}
	return true, nil
}

// setXattrs may leave the mode wrong, if it reports a change.
func (t *Target) setXattrs(n node, have, want *Entry) (changed bool, err error) {
	present, err := t.xattrs.read(n)
	if err != nil {
		return false, err
	}
	wanted := maps.Clone(want.Xattrs)
	maps.DeleteFunc(wanted, func(name, _ string) bool { return !t.xattrs.has(name) })
	if maps.Equal(present, wanted) {
		return false, nil
	}
	if !t.user.IsRoot() && have.Mode&unix.S_IWUSR == 0 && have.format() != unix.S_IFLNK {
		if err := n.chmod(have.permissions() | unix.S_IWUSR); err != nil {
			return false, fmt.Errorf("cannot make it writable, to set its extended attributes: %w", err)
		}
	}
	return true, writeXattrs(n, present, wanted)
}

func (n node) chmod(mode uint32) error {
	return uninterrupted(func() error {
		if n.file != noFile {
			return unix.Fchmod(n.file, mode)
		}
		return n.chmodByName(mode)
	})
}

// setTime gives a node the time of the source's entry, where the options ask for that.
func (t *Target) setTime(n node, have, want *Entry) (changed bool, err error) {
	omitted := want.format() == unix.S_IFDIR && t.transfer.OmitDirTimes || want.format() == unix.S_IFLNK && t.transfer.OmitLinkTimes
	if !t.transfer.Times || omitted || have.Mtime == want.Mtime {
		return false, nil
	}
	mtime, err := unix.TimeToTimespec(time.Unix(want.Mtime.Seconds, want.Mtime.Nanoseconds))
	if err == nil {
		times := [2]unix.Timespec{unix.NsecToTimespec(time.Now().UnixNano()), mtime}
		err = uninterrupted(func() error { return n.setTimes(&times) })
	}
	if err != nil {
		return false, explainRefusal("time", "--no-times", err)
	}
	return true, nil
}

// finish gives a node that was just made all its attributes.
func (t *Target) finish(n node, want *Entry) error {
	have, err := n.stat()
	if err != nil {
		return fmt.Errorf("cannot read the copy's attributes: %w", err)
	}
	if n.name != "" && have.Links == 0 {
		return errBusy
	}
	if _, err := t.setAttributes(n, &have, want); err != nil {
		if want.format() == unix.S_IFREG {
			_ = n.chmod(0o600) // the source's mode is meant for another owner and group
		}
		return err
	}
	_, err = t.setTime(n, &have, want)
	return err
}

// sameTime compares whole seconds unless told otherwise, since some file systems keep no more.
func sameTime(a, b Time, nanoseconds bool) bool {
	return a == b || a.Seconds == b.Seconds && !nanoseconds
}
