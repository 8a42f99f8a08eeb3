package compare

import (
	"fmt"
	"os"
	"slices"
	"sort"
	"strings"

	"syncpipe/internal/spill"
)

const (
	// blockSize is how many names one digest covers at most.
	blockSize     = 256
	catalogMemory = 1 << 20
)

// A span is the names after one, up to and with another. An empty bound is open.
type span struct {
	After, UpTo string
}

func (s span) has(name string) bool { return name > s.After && (s.UpTo == "" || name <= s.UpTo) }

// cut divides s after each of the names, which are in order.
func (s span) cut(at []string) []span {
	var pieces []span
	for _, name := range at {
		pieces = append(pieces, span{s.After, name})
		s.After = name
	}
	return append(pieces, s)
}

// A catalog is a directory's names in order, in blocks. Two machines list a
// directory in different orders, so only sorted names can be compared by the span.
type catalog struct {
	// bounds has the last name of each full block.
	bounds []string
	// names has the rest, and all of them if there is no file.
	names   []string
	file    *os.File
	offsets []int64 // where each block in the file starts, and the last ends
}

// newCatalog reads the rest of a directory, and keeps the names that pass.
func newCatalog(s *side, passes func(name string) bool) (*catalog, error) {
	c := &catalog{}
	if !s.whole {
		if err := c.sortOnDisk(s, passes); err != nil {
			c.close()
			return nil, err
		}
		return c, nil
	}
	c.names = slices.Compact(slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return !passes(name) }))
	for end := blockSize; end < len(c.names); end += blockSize {
		c.bounds = append(c.bounds, c.names[end-1])
	}
	return c, nil
}

func (c *catalog) sortOnDisk(s *side, passes func(string) bool) (err error) {
	sorter := spill.NewSorter(catalogMemory)
	defer sorter.Close()
	for names, last := s.names, false; ; {
		for _, name := range names {
			if !passes(name) {
				continue
			} else if err := sorter.Add([]byte(name), nil); err != nil {
				return scratchError(err)
			}
		}
		if last {
			break
		} else if names, last, err = s.page(); err != nil {
			return err
		}
	}
	if c.file, err = os.CreateTemp("", "syncpipe-"); err == nil {
		err = os.Remove(c.file.Name())
	}
	if err != nil {
		return scratchError(err)
	}
	c.offsets = []int64{0}
	for same, err := range sorter.Groups() { // a directory that changes may list a name twice
		if err == nil {
			err = c.append(string(same[0].Key))
		}
		if err != nil {
			return scratchError(err)
		}
	}
	return nil
}

// scratchError hides the cause's errno: a missing TMPDIR must not read as a missing directory.
func scratchError(err error) error {
	return fmt.Errorf("its names need room in TMPDIR: %s", err.Error())
}

func (c *catalog) append(name string) error {
	if c.names = append(c.names, name); len(c.names) < blockSize {
		return nil
	}
	n, err := c.file.WriteString(strings.Join(c.names, "/") + "/")
	c.bounds, c.offsets, c.names = append(c.bounds, name), append(c.offsets, c.offsets[len(c.offsets)-1]+int64(n)), c.names[:0]
	return err
}

// blocks returns the first and the last block that may have names in a span.
func (c *catalog) blocks(in span) (first, last int) {
	first, last = sort.Search(len(c.bounds), func(i int) bool { return c.bounds[i] > in.After }), len(c.bounds)
	if in.UpTo != "" {
		last, _ = slices.BinarySearch(c.bounds, in.UpTo)
	}
	return first, max(first, last)
}

// cuts returns the bounds that lie inside a span.
func (c *catalog) cuts(in span) []string {
	first, last := c.blocks(in)
	return c.bounds[first:last]
}

func (c *catalog) read(in span) ([]string, error) {
	first, last := c.blocks(in)
	var names []string
	if c.file == nil {
		names = slices.Clone(c.names[first*blockSize : min((last+1)*blockSize, len(c.names))])
	} else {
		text := make([]byte, c.offsets[min(last+1, len(c.bounds))]-c.offsets[first])
		if _, err := c.file.ReadAt(text, c.offsets[first]); err != nil {
			return nil, scratchError(err)
		}
		names = append(strings.Split(string(text), "/"), c.names...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !in.has(name) }), nil
}

func (c *catalog) close() {
	if c != nil && c.file != nil {
		_ = c.file.Close() // it has no name, and its content is of no more use
	}
}
