package tree

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// The extended attributes in which Linux keeps ACLs.
const (
	AccessACL  = "system.posix_acl_access"
	DefaultACL = "system.posix_acl_default"
)

// An aclEntry is a line of an ACL, as in the kernel's posix_acl_xattr.h.
type aclEntry struct {
	Tag, Permissions uint16
	ID               uint32
}

const (
	aclVersion = 2
	noID       = 1<<32 - 1

	tagOwner, tagUser, tagOwningGroup, tagGroup, tagMask, tagOther = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20
)

// ACL returns the value of an ACL that gives one more user and one more group these permissions, from 0 to 7.
func ACL(uid, gid uint32, permissions uint16) string {
	value, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, aclVersion), binary.LittleEndian, []aclEntry{ // of a fixed size
		{tagOwner, 7, noID}, {tagUser, permissions, uid}, {tagOwningGroup, 5, noID}, {tagGroup, permissions, gid}, {tagMask, 7, noID}, {tagOther, 5, noID},
	})
	return string(value)
}

// WithoutOwner returns an ACL less its first entry, which only repeats the owner's part of the mode.
func WithoutOwner(acl string) string { return acl[:4] + acl[4+binary.Size(aclEntry{}):] }

func describeXattr(name, value string) string {
	if name != AccessACL && name != DefaultACL {
		return fmt.Sprintf("%s=%q", name, value)
	}
	tags := map[uint16]string{tagOwner: "u", tagUser: "u", tagOwningGroup: "g", tagGroup: "g", tagMask: "m", tagOther: "o"}
	var lines []string
	for rest := []byte(value[4:]); len(rest) > 0; rest = rest[binary.Size(aclEntry{}):] {
		var entry aclEntry
		_, _ = binary.Decode(rest, binary.LittleEndian, &entry) // the kernel takes only whole entries
		id := ""
		if entry.ID != noID {
			id = fmt.Sprint(entry.ID)
		}
		lines = append(lines, fmt.Sprintf("%s:%s:%d", tags[entry.Tag], id, entry.Permissions))
	}
	return strings.TrimPrefix(name, "system.posix_") + "=" + strings.Join(lines, ",")
}

func writeXattrs(path string, xattrs map[string]string) error {
	for name, value := range xattrs {
		if err := unix.Lsetxattr(path, name, []byte(value), 0); err != nil {
			return fmt.Errorf("cannot set %s on %s: %w", name, path, err)
		}
	}
	return nil
}

func readXattrs(path string) (map[string]string, error) {
	buffer := make([]byte, 4096) // more than any test writes
	n, err := unix.Llistxattr(path, buffer)
	if errors.Is(err, unix.ENOTSUP) || err == nil && n == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	xattrs := map[string]string{}
	for name := range strings.SplitSeq(string(buffer[:n-1]), "\x00") {
		size, err := unix.Lgetxattr(path, name, buffer)
		if err != nil {
			return nil, err
		}
		xattrs[name] = string(buffer[:size])
	}
	return xattrs, nil
}
