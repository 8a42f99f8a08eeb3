package disk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
)

// Linux keeps ACLs in these attributes.
const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

func isACL(name string) bool { return name == accessACL || name == defaultACL }

// An xattrScope says which attributes are copied.
type xattrScope struct {
	acls, xattrs bool
	// userOnly is for an ordinary user who writes.
	userOnly bool
}

func scopeOf(transfer files.Transfer) xattrScope {
	return xattrScope{acls: transfer.ACLs, xattrs: transfer.Xattrs}
}

// has agrees with rsync, which also leaves alone what its --fake-super has stored.
func (s xattrScope) has(name string) bool {
	switch {
	case isACL(name):
		return s.acls
	case runtime.GOOS != "linux":
		return s.xattrs
	case strings.HasPrefix(name, "system."), strings.HasPrefix(name, "user.rsync.%"):
		return false
	}
	return s.xattrs && (!s.userOnly || strings.HasPrefix(name, "user."))
}

// read returns a node's attributes. A file system without any has none.
func (s xattrScope) read(n node) (map[string]string, error) {
	if !s.acls && !s.xattrs {
		return nil, nil
	}
	names, err := readSized(n.listXattrs)
	if isUnsupported(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list its extended attributes: %w", err)
	}
	var found map[string]string
	for name := range strings.SplitSeq(names, "\x00") {
		if name == "" || !s.has(name) {
			continue
		}
		value, err := readSized(func(into []byte) (int, error) { return n.getXattr(name, into) })
		if errors.Is(err, errNoXattr) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read its extended attribute %s: %w", name, err)
		}
		if found == nil {
			found = map[string]string{}
		}
		found[name] = value
	}
	return found, nil
}

// readSized makes a call that fills a buffer, or tells the size when given none.
func readSized(call func(into []byte) (int, error)) (string, error) {
	for {
		size, err := call(nil)
		if err != nil || size == 0 {
			return "", err
		}
		buffer := make([]byte, size)
		size, err = call(buffer)
		if !errors.Is(err, unix.ERANGE) { // or else it has grown meanwhile
			return string(buffer[:max(size, 0)]), err
		}
	}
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
			if isACL(name) != acls || exists && old == value {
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
	case isUnsupported(err) && isACL(name):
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

// An ACL is a header and then rules. A rule is a tag and permissions of 16 bits each, and an id of 32.
const (
	aclHeaderSize = 4
	aclRuleSize   = 8
	aclNamedUser  = 0x02
	aclNamedGroup = 0x08
)

// An Owner is a user or a group.
type Owner struct {
	ID    uint32
	Group bool
}

// MapOwners replaces the number of each user and group, also in the ACLs.
func (e *Entry) MapOwners(newID func(Owner) uint32) {
	e.UID, e.GID = newID(Owner{ID: e.UID}), newID(Owner{ID: e.GID, Group: true})
	for name, acl := range e.Xattrs {
		if isACL(name) && len(acl)%aclRuleSize == aclHeaderSize {
			e.Xattrs[name] = acl[:aclHeaderSize] + string(mapRules([]byte(acl[aclHeaderSize:]), newID))
		}
	}
}

func mapRules(packed []byte, newID func(Owner) uint32) []byte {
	tag := binary.LittleEndian.Uint16
	id := func(rule []byte) uint32 { return binary.LittleEndian.Uint32(rule[4:]) }
	rules := slices.Collect(slices.Chunk(packed, aclRuleSize))
	for _, rule := range rules {
		if tag(rule) == aclNamedUser || tag(rule) == aclNamedGroup {
			binary.LittleEndian.PutUint32(rule[4:], newID(Owner{ID: id(rule), Group: tag(rule) == aclNamedGroup}))
		}
	}
	slices.SortFunc(rules, func(a, b []byte) int { return cmp.Or(cmp.Compare(tag(a), tag(b)), cmp.Compare(id(a), id(b))) })
	return bytes.Join(rules, nil)
}
