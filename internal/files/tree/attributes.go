package tree

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Linux keeps an entry's ACLs in the extended attributes of these names.
const (
	AccessACLName  = "system.posix_acl_access"
	DefaultACLName = "system.posix_acl_default"
)

// An Xattr is an extended attribute.
type Xattr struct {
	Name, Value string
}

// Attributes are what an entry has beyond what lstat shows.
type Attributes struct {
	// Xattrs are sorted by name.
	Xattrs []Xattr
	// Access is empty if the mode says it all. Only a directory has a Default.
	Access, Default ACL
}

// An AttributeQuery says which Attributes to read.
type AttributeQuery struct {
	ACLs bool
	// Xattrs picks the names that are wanted. If it is nil, none is.
	Xattrs func(name string) bool
}

// Attributes reads those of an entry. It follows no link.
func (d *Dir) Attributes(name string, query AttributeQuery) (Attributes, error) {
	isWantedACL := func(xattr string) bool { return query.ACLs && IsACL(xattr) }
	xattrs, err := XattrsAt(d.fd, d.pathTo(name), func(xattr string) bool {
		return isWantedACL(xattr) || query.Xattrs != nil && query.Xattrs(xattr)
	})
	found := Attributes{Xattrs: xattrs[:0]}
	for _, xattr := range xattrs {
		switch {
		case !isWantedACL(xattr.Name):
			found.Xattrs = append(found.Xattrs, xattr)
		case xattr.Name == AccessACLName:
			found.Access = DecodeACL(xattr.Value)
		default:
			found.Default = DecodeACL(xattr.Value)
		}
	}
	return found, err
}

// IsACL reports whether an extended attribute holds an ACL.
func IsACL(xattr string) bool { return xattr == AccessACLName || xattr == DefaultACLName }

// XattrsAt returns the wanted extended attributes of a name in an open directory, sorted. It follows
// no link. An entry without any costs one system call, and so does a file system without any.
func XattrsAt(dirFD int, name string, wanted func(xattr string) bool) ([]Xattr, error) {
	list := func(into []byte) (int, error) { return listXattrs(dirFD, name, into) }
	get := func(xattr string, into []byte) (int, error) { return getXattr(dirFD, name, xattr, into) }
	return readXattrs(list, get, wanted)
}

// XattrsOf is XattrsAt for an open file.
func XattrsOf(fd int, wanted func(xattr string) bool) ([]Xattr, error) {
	list := func(into []byte) (int, error) { return unix.Flistxattr(fd, into) }
	get := func(xattr string, into []byte) (int, error) { return unix.Fgetxattr(fd, xattr, into) }
	return readXattrs(list, get, wanted)
}

func readXattrs(list func(into []byte) (int, error), get func(xattr string, into []byte) (int, error), wanted func(string) bool) ([]Xattr, error) {
	names, err := readSized(list)
	if names == "" || err != nil {
		return nil, ignoreUnsupported(err)
	}
	var found []Xattr
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		if !wanted(name) {
			continue
		}
		value, err := readSized(func(into []byte) (int, error) { return get(name, into) })
		switch {
		case errors.Is(err, errNoXattr): // it has been removed since
		case err != nil:
			return nil, err
		default:
			found = append(found, Xattr{name, value})
		}
	}
	slices.SortFunc(found, func(a, b Xattr) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

func ignoreUnsupported(err error) error {
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	return err
}

// A smallValue has room for most lists and values. The kernel allocates as much as it is offered, so it is not larger.
type smallValue [256]byte

var smallValues = sync.Pool{New: func() any { return new(smallValue) }}

// readSized reads a list or a value of any size. Given no room, read returns the size.
func readSized(read func(into []byte) (int, error)) (string, error) {
	small, _ := smallValues.Get().(*smallValue)
	defer smallValues.Put(small)
	buffer := small[:]
	for {
		size, err := read(buffer)
		switch {
		case err == nil && size <= len(buffer):
			return string(buffer[:size]), nil
		case err == nil:
			buffer = make([]byte, size)
		case errors.Is(err, unix.ERANGE):
			buffer = nil
		case !errors.Is(err, unix.EINTR):
			return "", err
		}
	}
}

// Support says what a file system can hold.
type Support struct {
	Xattrs, ACLs bool
}

// Support returns what the file system of an entry can hold. Where that can't be told, it is taken to.
func (d *Dir) Support(name string) Support {
	holds := func(xattr string) bool {
		_, err := getXattr(d.fd, d.pathTo(name), xattr, nil)
		return !errors.Is(err, unix.ENOTSUP)
	}
	return Support{Xattrs: holds("user.syncpipe"), ACLs: ReadsACLs && holds(AccessACLName)}
}

// An ACL is a POSIX access control list.
type ACL []ACLEntry

// An ACLEntry gives permissions to a class of users. Its ID counts only for a NamedUser or a NamedGroup.
type ACLEntry struct {
	Tag         ACLTag
	Permissions uint16
	ID          uint32
}

// An ACLTag says whom an entry is for.
type ACLTag uint16

// The tags, in the order and with the numbers that Linux has for them.
const (
	OwningUser ACLTag = 1 << iota
	NamedUser
	OwningGroup
	NamedGroup
	Mask
	Others
)

// The value of an ACL's extended attribute is a version, and then the entries.
const (
	aclVersion    = 2
	aclHeaderSize = 4
	aclEntrySize  = 8
)

// DecodeACL reads the value of an ACL's extended attribute.
func DecodeACL(value string) ACL {
	var acl ACL
	for rest := []byte(value[min(aclHeaderSize, len(value)):]); len(rest) >= aclEntrySize; rest = rest[aclEntrySize:] {
		acl = append(acl, ACLEntry{
			Tag: ACLTag(binary.LittleEndian.Uint16(rest)), Permissions: binary.LittleEndian.Uint16(rest[2:]), ID: binary.LittleEndian.Uint32(rest[4:]),
		})
	}
	return acl
}

// Encode returns the value of the extended attribute that sets the ACL.
func (a ACL) Encode() []byte {
	value := binary.LittleEndian.AppendUint32(nil, aclVersion)
	for _, entry := range a {
		value = binary.LittleEndian.AppendUint16(value, uint16(entry.Tag))
		value = binary.LittleEndian.AppendUint16(value, entry.Permissions)
		value = binary.LittleEndian.AppendUint32(value, entry.ID)
	}
	return value
}

// MapIDs returns the ACL with the numbers that another machine has for its users and groups, and in order.
func (a ACL) MapIDs(mapOwners func(uid, gid uint32) (uint32, uint32)) ACL {
	mapped := slices.Clone(a)
	for i, entry := range mapped {
		switch entry.Tag {
		case NamedUser:
			mapped[i].ID, _ = mapOwners(entry.ID, 0)
		case NamedGroup:
			_, mapped[i].ID = mapOwners(0, entry.ID)
		case OwningUser, OwningGroup, Mask, Others:
		}
	}
	slices.SortFunc(mapped, func(a, b ACLEntry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	return mapped
}
