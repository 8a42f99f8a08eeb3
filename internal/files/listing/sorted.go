package listing

import (
	"fmt"
	"os"
	"slices"
	"sort"
	"strings"

	"syncpipe/internal/files/tree"
	"syncpipe/internal/spill"
)

const (
	// blockSize is how many names make a block, and so about how many one digest covers.
	blockSize    = 256
	sorterMemory = 1 << 20
)

// A Span is the names after one, up to and including another. An empty bound is open.
type Span struct {
	After, UpTo string
}

// Has reports whether a name lies in the span.
func (s Span) Has(name string) bool { return name > s.After && (s.UpTo == "" || name <= s.UpTo) }

// Cut divides the span after each of the names, which are in order.
func (s Span) Cut(after []string) []Span {
	var pieces []Span
	for _, name := range after {
		pieces = append(pieces, Span{s.After, name})
		s.After = name
	}
	return append(pieces, s)
}

// SortedNames is a directory's names in order, in blocks. Two machines list a
// directory in different orders, so only sorted names can be compared span by
// span. The zero value has no names.
type SortedNames struct {
	// blockEnds has the last name of each block but the last.
	blockEnds []string
	// inMemory has all the names if file is nil, and else those of the last block.
	inMemory []string
	// file has the other blocks of a large directory, each name followed by a slash.
	file *os.File
	// offsets has where each block in the file starts, and then the file's size.
	offsets []int64
}

func sortNames(dir *tree.Dir, keep func(name string) bool) (*SortedNames, error) {
	s := &SortedNames{}
	if !dir.FirstPage.Last {
		if err := s.sortOnDisk(dir, keep); err != nil {
			s.Close()
			return nil, err
		}
		return s, nil
	}
	kept := slices.DeleteFunc(slices.Clone(dir.FirstPage.Names), func(name string) bool { return !keep(name) })
	s.inMemory = slices.Compact(kept) // a directory that changes may list a name twice
	for end := blockSize; end < len(s.inMemory); end += blockSize {
		s.blockEnds = append(s.blockEnds, s.inMemory[end-1])
	}
	return s, nil
}

func (s *SortedNames) sortOnDisk(dir *tree.Dir, keep func(string) bool) (err error) {
	sorter := spill.NewSorter(sorterMemory)
	defer sorter.Close()
	if err := addAllPages(sorter, dir, keep); err != nil {
		return err
	}
	s.file, err = spill.TempFile()
	if err != nil {
		return tempFileError(err)
	}
	s.offsets = []int64{0}
	for repeats, err := range sorter.Groups() {
		if err == nil {
			err = s.append(string(repeats[0].Key))
		}
		if err != nil {
			return tempFileError(err)
		}
	}
	return nil
}

func addAllPages(sorter *spill.Sorter, dir *tree.Dir, keep func(string) bool) (err error) {
	page := dir.FirstPage
	for {
		for _, name := range page.Names {
			if !keep(name) {
				continue
			}
			if err := sorter.Add([]byte(name), nil); err != nil {
				return tempFileError(err)
			}
		}
		if page.Last {
			return nil
		}
		page, err = dir.NextPage()
		if err != nil {
			return err
		}
	}
}

// tempFileError hides the cause's errno: a missing TMPDIR must not read as a missing directory.
func tempFileError(err error) error {
	return fmt.Errorf("its names need room in TMPDIR: %s", err.Error())
}

// append adds the next name in order, and moves a block to the file once it is full.
func (s *SortedNames) append(name string) error {
	s.inMemory = append(s.inMemory, name)
	if len(s.inMemory) < blockSize {
		return nil
	}
	written, err := s.file.WriteString(strings.Join(s.inMemory, "/") + "/")
	s.blockEnds = append(s.blockEnds, name)
	s.offsets = append(s.offsets, s.offsets[len(s.offsets)-1]+int64(written))
	s.inMemory = s.inMemory[:0]
	return err
}

// blocksOf returns the numbers of the first and the last block that may have names in a span.
func (s *SortedNames) blocksOf(span Span) (first, last int) {
	first = sort.Search(len(s.blockEnds), func(i int) bool { return s.blockEnds[i] > span.After })
	last = len(s.blockEnds)
	if span.UpTo != "" {
		last, _ = slices.BinarySearch(s.blockEnds, span.UpTo)
	}
	return first, max(first, last)
}

// Cuts returns the names after which to cut a span, so that no piece holds more than a block.
func (s *SortedNames) Cuts(span Span) []string {
	first, last := s.blocksOf(span)
	return s.blockEnds[first:last]
}

// Read returns the names in a span.
func (s *SortedNames) Read(span Span) ([]string, error) {
	first, last := s.blocksOf(span)
	var names []string
	if s.file == nil {
		start, end := first*blockSize, min((last+1)*blockSize, len(s.inMemory))
		names = slices.Clone(s.inMemory[start:end])
	} else {
		start, end := s.offsets[first], s.offsets[min(last+1, len(s.blockEnds))]
		text := make([]byte, end-start)
		if _, err := s.file.ReadAt(text, start); err != nil {
			return nil, tempFileError(err)
		}
		// The last slash leaves an empty name, which lies in no span.
		names = append(strings.Split(string(text), "/"), s.inMemory...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !span.Has(name) }), nil
}

// Close frees the disk space. s may be nil.
func (s *SortedNames) Close() {
	if s != nil && s.file != nil {
		_ = s.file.Close() // it has no name, and its content is of no more use
	}
}
