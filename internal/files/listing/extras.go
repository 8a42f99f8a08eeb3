package listing

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/tree"
)

// Extras has a hash of an entry's ACLs, and one of its extended attributes.
// Each is empty if there are none, or if they are not compared.
type Extras struct {
	ACLs, Xattrs string
}

// ComparesExtras reports whether ACLs or extended attributes count.
func (l *Lister) ComparesExtras() bool {
	return l.WantsUpdates && (l.Transfer.ACLs || l.Transfer.Xattrs)
}

// Extras reads those of an entry.
func (l *Lister) Extras(dir *tree.Dir, name string, entry *tree.Entry, ofTarget bool) (Extras, error) {
	query := tree.AttributeQuery{ACLs: l.Transfer.ACLs && entry.Format() != unix.S_IFLNK}
	side := filter.Sender
	if ofTarget {
		side = filter.Receiver
	}
	query.Xattrs = func(name string) bool {
		return l.Transfer.Xattrs && l.Scope.Rules.CopiesXattr(name, side, l.User.IsRoot())
	}
	found, err := dir.Attributes(name, query)
	return Extras{ACLs: l.hashACLs(found.Access, found.Default), Xattrs: hashXattrs(found.Xattrs)}, err
}

func hashXattrs(xattrs []tree.Xattr) string {
	var text []byte
	for _, xattr := range xattrs {
		text = append(append(text, xattr.Name...), 0)
		text = append(binary.AppendVarint(text, int64(len(xattr.Value))), xattr.Value...)
	}
	return hashOf(text)
}

// hashACLs leaves out what the mode says too, so that a new mode is no difference in the ACL.
func (l *Lister) hashACLs(access, inherited tree.ACL) string {
	if len(access) == 0 && len(inherited) == 0 {
		return ""
	}
	access = slices.DeleteFunc(access, func(entry tree.ACLEntry) bool {
		return entry.Tag == tree.OwningUser || entry.Tag == tree.Mask || entry.Tag == tree.Others
	})
	text := binary.AppendVarint(nil, int64(len(access)))
	return hashOf(slices.Concat(text, access.MapIDs(l.TargetOwners).Encode(), inherited.MapIDs(l.TargetOwners).Encode()))
}

func hashOf(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	sum := sha256.Sum256(text)
	return string(sum[:digestSize])
}
