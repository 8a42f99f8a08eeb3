package disk

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/tree"
)

// An xattrScope says which attributes are copied.
type xattrScope struct {
	acls, xattrs bool
	// userOnly is for an ordinary user who writes.
	userOnly bool
	side     filter.Side
}

func scopeOf(transfer files.Transfer, side filter.Side) xattrScope {
	return xattrScope{acls: transfer.ACLs, xattrs: transfer.Xattrs, side: side}
}

// has goes by the finder's rule, or some difference would be reported for ever.
func (s xattrScope) has(name string) bool {
	if tree.IsACL(name) {
		return s.acls
	}
	return s.xattrs && filter.CopiesXattr(name, s.side, !s.userOnly)
}

// read returns a node's attributes. A file system without any has none.
func (s xattrScope) read(n node) (map[string]string, error) {
	if !s.acls && !s.xattrs {
		return nil, nil
	}
	var list []tree.Xattr
	var err error
	if n.file != noFile {
		list, err = tree.XattrsOf(n.file, s.has)
	} else {
		list, err = tree.XattrsAt(n.dir, n.name, s.has)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read its extended attributes: %w", err)
	}
	if len(list) == 0 {
		return nil, nil
	}
	found := make(map[string]string, len(list))
	for _, xattr := range list {
		found[xattr.Name] = xattr.Value
	}
	return found, nil
}

// writeXattrs turns the attributes that a node has into those that it should have.
func writeXattrs(n node, have, want map[string]string) error {
	for name := range have {
		if _, wanted := want[name]; wanted {
			continue
		}
		if err := n.removeXattr(name); err != nil {
			return fmt.Errorf("cannot remove the extended attribute %s: %w", name, err)
		}
	}
	// An ACL may take away the right to set the others, so it goes last.
	for _, acls := range []bool{false, true} {
		for name, value := range want {
			old, exists := have[name]
			if tree.IsACL(name) != acls || exists && old == value {
				continue
			}
			if err := n.setXattr(name, []byte(value)); err != nil {
				return explainXattr(name, err)
			}
		}
	}
	return nil
}

func explainXattr(name string, err error) error {
	switch {
	case isUnsupported(err) && tree.IsACL(name):
		return fmt.Errorf("the target's file system has no ACLs; leave out -A on both stages: %w", err)
	case isUnsupported(err):
		return fmt.Errorf("the target's file system can't hold the extended attribute %s; leave out -X on both stages: %w", name, err)
	case errors.Is(err, unix.ENOSPC):
		return noRoomError(name)
	}
	return fmt.Errorf("cannot set the extended attribute %s: %w", name, err)
}

// A noRoomError names an attribute that doesn't fit. It doesn't pass for a full
// target, since ext4 says ENOSPC of attributes that outgrow one block, however empty the disk is.
type noRoomError string

func (e noRoomError) Error() string {
	return "the target's file system has no room for the extended attribute " + string(e)
}

func (noRoomError) Unwrap() error { return unix.E2BIG }

// An Owner is a user or a group.
type Owner struct {
	ID    uint32
	Group bool
}

// MapOwners replaces the number of each user and group, also in the ACLs.
func (e *Entry) MapOwners(newID func(Owner) uint32) {
	both := func(uid, gid uint32) (uint32, uint32) {
		return newID(Owner{ID: uid}), newID(Owner{ID: gid, Group: true})
	}
	e.UID, e.GID = both(e.UID, e.GID)
	for name, acl := range e.Xattrs {
		if tree.IsACL(name) {
			e.Xattrs[name] = string(tree.DecodeACL(acl).MapIDs(both).Encode())
		}
	}
}
