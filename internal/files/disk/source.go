package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
)

// A Source is a SRC operand on this machine.
type Source struct {
	base, top string
	xattrs    xattrScope
	pool      *pool
}

// NewSource returns the source whose paths start at the directory base, which
// ends in a slash. top is the operand's own path. It touches nothing yet.
func NewSource(base, top string, transfer files.Transfer) *Source {
	return &Source{base: base, top: top, xattrs: scopeOf(transfer, filter.Sender), pool: newPool()}
}

func (s *Source) newCursor() *cursor { return newCursor(s.base) }

// A Found is what a source has at a path. The Entry is set if the Outcome is Done.
type Found struct {
	Outcome Outcome
	Entry   Entry
}

// Describe says what is at each path. One with a link or a file above it is missing.
func (s *Source) Describe(ctx context.Context, paths []string) ([]Found, error) {
	found := make([]Found, len(paths))
	return found, s.pool.each(ctx, paths, s.newCursor, func(c *cursor, i int) {
		entry, err := s.describe(c, paths[i])
		found[i] = Found{outcomeOf(readError(err)), entry}
	})
}

func (s *Source) describe(c *cursor, path string) (Entry, error) {
	at, entry, err := c.stat(path)
	if err == nil && entry.format() == unix.S_IFLNK {
		entry.LinkTarget, err = at.readlink()
	}
	if err == nil {
		entry.Xattrs, err = s.xattrs.read(at)
	}
	return entry, err
}

func readError(err error) error {
	switch {
	case err == nil:
		return nil
	case tree.IsGone(err):
		return fmt.Errorf("%w: %w", errVanished, err)
	}
	return sourceError{fmt.Errorf("cannot read the source: %w", err)}
}

// A File is a regular file of a source, as it was when it was described.
type File struct {
	Path    string
	Version Version
	// Followed is as for an Item.
	Followed bool
}

// withFile runs read on an open file, and fails unless the file is then still as it was described, or is Followed and has grown.
func withFile(c *cursor, file File, read func(fd int) error) error {
	at, err := c.locate(file.Path)
	if err != nil {
		return readError(err)
	}
	fd, err := at.open(unix.O_RDONLY, 0)
	if errors.Is(err, unix.ELOOP) {
		return errChanged
	}
	if err != nil {
		return readError(err)
	}
	defer release(fd)
	readErr := read(fd)
	now, err := statOpen(fd)
	switch {
	case err != nil:
		return readError(err)
	case now.Version == file.Version && now.format() == unix.S_IFREG:
		return readErr
	case !file.Followed:
		return errChanged
	case now.Size > file.Version.Size && now.format() == unix.S_IFREG:
		// Otherwise a busy log would never arrive. The copy is shorter than the source, so no scan takes it for equal.
		return readErr
	}
	return errVanished // another try would only hold up the round, and the finder reports it again
}

// readExactly fills a buffer from a source's file.
func readExactly(fd int, buffer []byte, offset int64) error {
	n, err := readAt(fd, buffer, offset)
	if err == nil && n < len(buffer) {
		return sourceError{errors.New("the source holds fewer bytes than its size says")}
	}
	return readError(err)
}

// ReadFiles returns the contents of small files one after another. A file that fails keeps its place.
func (s *Source) ReadFiles(ctx context.Context, small []File) ([]Outcome, []byte, error) {
	offsets := make([]int64, len(small)+1)
	for i, file := range small {
		offsets[i+1] = offsets[i] + file.Version.Size
	}
	outcomes, data := make([]Outcome, len(small)), make([]byte, offsets[len(small)])
	return outcomes, data, s.pool.each(ctx, pathsOf(small), s.newCursor, func(c *cursor, i int) {
		outcomes[i] = outcomeOf(withFile(c, small[i], func(fd int) error { return readExactly(fd, data[offsets[i]:offsets[i+1]], 0) }))
	})
}

// IsEmpty reports whether the operand holds nothing, or is gone.
func (s *Source) IsEmpty() (bool, error) {
	name, err := files.PeekLocal(files.Place{Path: s.base + s.top})
	return name == "", err
}

// Respell returns each path as the source spells it, whatever the case of its letters, or "" if it has none such.
func (s *Source) Respell(ctx context.Context, paths []string) ([]string, error) {
	c := s.newCursor()
	defer c.close()
	wanted := files.AllAncestors(paths)
	for _, path := range paths {
		wanted[path] = true
	}
	r := respeller{cursor: c, wanted: map[string]bool{}, listed: map[string]map[string][]string{}}
	for path := range wanted {
		r.wanted[repair.FoldCase(baseName(path))] = true
	}
	spelled := make([]string, len(paths))
	for i, path := range paths {
		var err error
		if spelled[i], err = r.find(files.Root, path); err != nil {
			return nil, err
		}
	}
	return spelled, context.Cause(ctx)
}

// A respeller lists each directory once, and keeps only the names that may be asked for.
type respeller struct {
	cursor *cursor
	wanted map[string]bool                // folded names
	listed map[string]map[string][]string // by directory and folded name
}

// find prefers, at each level, the spelling that was asked for.
func (r respeller) find(dir, rest string) (string, error) {
	if r.listed[dir] == nil {
		names := map[string][]string{}
		r.listed[dir] = names
		err := r.cursor.list(dir, func(name string) {
			if folded := repair.FoldCase(name); r.wanted[folded] {
				names[folded] = append(names[folded], name)
			}
		})
		if err != nil && !tree.IsGone(err) {
			return "", fmt.Errorf("cannot list %s in the source: %w", dir, err)
		}
	}
	asked, below, hasMore := strings.Cut(rest, "/")
	best := ""
	for _, name := range r.listed[dir][repair.FoldCase(asked)] {
		path := files.JoinPath(dir, name)
		if hasMore {
			var err error
			if path, err = r.find(path, below); err != nil {
				return "", err
			}
		}
		if path != "" && (best == "" || name == asked) {
			best = path
		}
	}
	return best, nil
}

// list calls each for every name in a directory.
func (c *cursor) list(dir string, each func(name string)) error {
	fd, err := c.openForReading(dir)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	for {
		names, err := file.Readdirnames(tree.PageSize)
		for _, name := range names {
			each(name)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return files.Cause(err)
		}
	}
}

func (c *cursor) openForReading(dir string) (int, error) {
	if err := c.enter(dir); err != nil {
		return noFile, err
	}
	return node{c.fd, ".", noFile}.open(unix.O_RDONLY|unix.O_DIRECTORY, 0)
}
