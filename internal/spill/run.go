package spill

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"
)

// TempFile returns a file in TMPDIR that has no name, so that no way of ending
// the process leaves it behind.
func TempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "syncpipe-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// A cursor returns entries in order, and false after the last.
type cursor func() (Entry, bool, error)

// A run is a file of sorted entries that has been through level merges.
type run struct {
	file  *os.File
	level int
}

func writeRun(next cursor, level int) (*run, error) {
	file, err := TempFile()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	for {
		entry, ok, err := next()
		if err == nil && ok {
			buf := binary.LittleEndian.AppendUint32(out.AvailableBuffer(), uint32(len(entry.Key)))
			buf = binary.LittleEndian.AppendUint32(buf, uint32(len(entry.Value)))
			_, _ = out.Write(append(buf, entry.Key...)) // the next write repeats an error
			_, err = out.Write(entry.Value)
		} else if err == nil {
			err = out.Flush()
		}
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if !ok {
			return &run{file, level}, nil
		}
	}
}

func (r *run) read() cursor {
	in := bufio.NewReaderSize(io.NewSectionReader(r.file, 0, math.MaxInt64), 32<<10)
	var head [8]byte
	return func() (Entry, bool, error) {
		if _, err := io.ReadFull(in, head[:]); errors.Is(err, io.EOF) {
			return Entry{}, false, nil
		} else if err != nil {
			return Entry{}, false, err
		}
		keyLen := int(binary.LittleEndian.Uint32(head[:]))
		both := make([]byte, keyLen+int(binary.LittleEndian.Uint32(head[4:])))
		_, err := io.ReadFull(in, both)
		return Entry{both[:keyLen:keyLen], both[keyLen:]}, err == nil, err
	}
}

func readers(runs []*run) []cursor {
	cursors := make([]cursor, len(runs))
	for i, r := range runs {
		cursors[i] = r.read()
	}
	return cursors
}

// merge joins sorted cursors, as a tree of two-way merges. Of equal keys, an
// earlier cursor's come first.
func merge(cursors []cursor) cursor {
	if len(cursors) == 1 {
		return cursors[0]
	}
	half := len(cursors) / 2
	sides := [2]cursor{merge(cursors[:half]), merge(cursors[half:])}
	var heads [2]Entry
	var live [2]bool
	stale := []int{0, 1}
	return func() (Entry, bool, error) {
		for _, i := range stale {
			var err error
			if heads[i], live[i], err = sides[i](); err != nil {
				return Entry{}, false, err
			}
		}
		first := 0
		secondIsLower := live[0] && live[1] && bytes.Compare(heads[1].Key, heads[0].Key) < 0
		if !live[0] || secondIsLower {
			first = 1
		}
		stale = slices.Replace(stale, 0, len(stale), first)
		return heads[first], live[first], nil
	}
}
