package watch

import (
	"path"
	"slices"
	"strings"
)

// Mounts is one reading of the file systems that a Root's files lie on.
// It is plain data, so that it can go to another machine, and outlast a connection.
type Mounts struct {
	// Root is the absolute path that the Root led to when it was last there.
	Root string
	// RootMissing says that it is not there now, so that the rest is as of an earlier reading.
	RootMissing bool
	// ReadAt is in nanoseconds, by the clock that stamps the machine's files.
	ReadAt int64
	List   []Mount
}

// A Mount is a file system above, at or below a Root, or the place that one has left.
type Mount struct {
	// Point is absolute.
	Point string
	// ID tells it from another at the same Point. It is "" if only a Watcher has seen it.
	ID string
	// Lost says that it has been unmounted, and that nothing stands in for it. ID is then that of the directory that it has left.
	Lost bool
}

// PathOf returns the top of what a mount holds, relative to the Root.
func (m Mounts) PathOf(mount Mount) string {
	if below, isBelow := strings.CutPrefix(mount.Point, strings.TrimSuffix(m.Root, "/")+"/"); isBelow {
		return below
	}
	return "."
}

// With adds a mount that a Change has told of, and that may be gone again by the next reading.
func (m Mounts) With(relative string) Mounts {
	point := path.Join(m.Root, relative)
	if !slices.ContainsFunc(m.List, func(known Mount) bool { return known.Point == point && (known.Lost || known.ID == "") }) {
		m.List = append(slices.Clip(m.List), Mount{Point: point})
	}
	return m
}
