package wire

import (
	"strconv"
	"strings"
)

// A FileType is the type of a directory entry.
type FileType string

// The types that rsync tells apart. Special is a named pipe or a socket.
const (
	Regular FileType = "file"
	Dir     FileType = "dir"
	Symlink FileType = "symlink"
	Device  FileType = "device"
	Special FileType = "special"
)

// A Reason is one way in which two entries differ.
type Reason string

// The reasons, in the order in which a record lists them.
const (
	WhyType        Reason = "type"
	WhySize        Reason = "size"
	WhyChecksum    Reason = "checksum"
	WhyTarget      Reason = "target"
	WhyMtime       Reason = "mtime"
	WhyNanoseconds Reason = "nanoseconds"
	WhyMode        Reason = "mode"
	WhyOwner       Reason = "owner"
	WhyGroup       Reason = "group"
	WhyAtime       Reason = "atime"
	WhyCrtime      Reason = "crtime"
	WhyACL         Reason = "acl"
	WhyXattr       Reason = "xattr"
	WhyLinks       Reason = "links"
	// WhyExcluded marks the delete of an entry that the source may have, but that the rules hide there.
	WhyExcluded Reason = "excluded"
)

// A File is a difference between two file trees.
type File struct {
	Op    Op       `json:"op"`
	Path  Bytes    `json:"path"`
	Type  FileType `json:"type"`
	Size  int64    `json:"size"`
	Why   []Reason `json:"why"`
	From  int      `json:"from"`
	Links []Bytes  `json:"links"`
	// With has the long names of the finder's rsync options that decide what a right copy looks like.
	With []string `json:"with"`
}

// BarePath is the record that an entry of the -0 framing stands for.
func BarePath(entry []byte, line int64) Record {
	f := File{Op: Update, Path: Bytes(entry)}
	return Record{Head: f.Head(), Raw: f.AppendJSON(nil), Line: line}
}

// Head implements Difference.
func (f File) Head() Head { return Head{KindFile, f.Op} }

// Paths returns the path and its other hard links.
func (f File) Paths() []string {
	paths := append(make([]string, 0, 1+len(f.Links)), string(f.Path))
	for _, link := range f.Links {
		paths = append(paths, string(link))
	}
	return paths
}

// AppendJSON implements Difference.
func (f File) AppendJSON(dst []byte) []byte {
	dst = f.Path.appendJSON(append(f.Head().appendJSON(dst), `,"path":`...))
	if f.Type != "" {
		dst = appendString(append(dst, `,"type":`...), string(f.Type))
	}
	if f.Type == Regular && f.Op != Delete {
		dst = strconv.AppendInt(append(dst, `,"size":`...), f.Size, 10)
	}
	if len(f.Why) > 0 {
		dst = appendStrings(append(dst, `,"why":`...), f.Why)
	}
	if f.From > 0 {
		dst = strconv.AppendInt(append(dst, `,"from":`...), int64(f.From), 10)
	}
	if len(f.Links) > 0 {
		dst = appendStrings(append(dst, `,"links":`...), f.Links)
	}
	if len(f.With) > 0 {
		dst = appendStrings(append(dst, `,"with":`...), f.With)
	}
	return append(dst, '}')
}

// Describe implements Difference.
func (f File) Describe() string {
	text := strings.Join(f.Paths(), " = ")
	if f.Type == Dir {
		text += "/"
	}
	if len(f.Why) == 0 {
		return text
	}
	why := make([]string, len(f.Why))
	for i, reason := range f.Why {
		why[i] = string(reason)
	}
	return text + "  (" + strings.Join(why, ", ") + ")"
}

// appendBare appends the paths to copy, each ended by a NUL.
func (f File) appendBare(dst []byte) []byte {
	if f.Op == Delete {
		return dst
	}
	for _, path := range f.Paths() {
		// rsync drops a list entry that starts with '#' or ';', and a
		// command run by xargs takes one that starts with '-' for an option.
		if strings.IndexAny(path, "#;-") == 0 {
			dst = append(dst, "./"...)
		}
		dst = append(append(dst, path...), 0)
	}
	return dst
}
