package spill

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
)

const (
	// Pages are small because access is mostly random, and a miss costs a whole page.
	pageBytes = 1 << 10
	pageInts  = pageBytes / 8
)

// Ints is an endless array of numbers that all start as 0. Past its budget of
// memory it keeps pages in a temporary file. It is for one goroutine at a time.
//
// Get and Set return no error, which keeps algorithms readable. After a failure
// Get returns 0, so check Err before acting on a result.
type Ints struct {
	// cache has a page's place fixed by its number.
	cache []*page
	file  *os.File
	err   error
}

type page struct {
	number int64
	dirty  bool
	data   []byte
}

// NewInts returns an array that holds about budget bytes in memory.
func NewInts(budget int) *Ints {
	return &Ints{cache: make([]*page, max(budget/pageBytes, 1))}
}

// Get returns the number at an index.
func (a *Ints) Get(index int64) int64 {
	p := a.load(index / pageInts)
	if a.err != nil {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(p.data[index%pageInts*8:]))
}

// Set stores a number at an index.
func (a *Ints) Set(index, value int64) {
	p := a.load(index / pageInts)
	p.dirty = true
	binary.LittleEndian.PutUint64(p.data[index%pageInts*8:], uint64(value))
}

// Err returns the first failure of the temporary file.
func (a *Ints) Err() error { return a.err }

func (a *Ints) load(number int64) *page {
	place := number % int64(len(a.cache))
	p := a.cache[place]
	switch {
	case p == nil:
		// No page of this place has been used, so none is in the file.
		p = &page{number: number, data: make([]byte, pageBytes)}
		a.cache[place] = p
	case p.number != number && a.err == nil:
		a.err = a.swap(p, number)
	}
	return p
}

// swap saves a page, and fills its memory with another.
func (a *Ints) swap(p *page, number int64) (err error) {
	if a.file == nil {
		if a.file, err = TempFile(); err != nil {
			return writeError(err)
		}
	}
	if p.dirty {
		if _, err := a.file.WriteAt(p.data, p.number*pageBytes); err != nil {
			return writeError(err)
		}
	}
	p.number, p.dirty = number, false
	n, err := a.file.ReadAt(p.data, number*pageBytes)
	clear(p.data[n:])
	if errors.Is(err, io.EOF) {
		return nil
	}
	return readError(err)
}

// Close frees the memory and the disk space.
func (a *Ints) Close() {
	if a.file != nil {
		_ = a.file.Close() // it has no name, and nothing is lost
	}
	a.cache, a.file = nil, nil
}
