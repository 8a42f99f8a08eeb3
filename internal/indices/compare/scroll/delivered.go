package scroll

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"syncpipe/internal/indices"
	"syncpipe/internal/spill"
)

// The memory that each open scroll may take for its list of keys, and after a break for the set of them.
const (
	listMemory = 128 << 10
	setMemory  = 512 << 10
)

// keyOf tells a document from all others of its scroll. A shard has an id only once
// in each type, so the routing counts only where one scroll may read several shards.
func keyOf(hit *indices.Hit, withRouting bool) spill.Hash {
	key := make([]byte, 0, 128)
	key = append(append(key, hit.Type...), 0)
	key = append(binary.BigEndian.AppendUint16(key, uint16(len(hit.ID))), hit.ID...)
	if withRouting {
		key = append(key, hit.Routing...)
	}
	return spill.HashOf(key)
}

// delivered remembers the documents that a reading has given to the workers. Few
// scrolls break, so their keys are only listed, and are made a set when one has.
type delivered struct {
	mu     sync.Mutex
	total  int64
	recent []byte
	older  *os.File
	// lost is why the list is not whole. That matters only if the scroll breaks.
	lost error
	// earlier has the keys from the scrolls that have broken. It changes only while no worker has a page.
	earlier *spill.Map
}

// add takes keys, one after another.
func (d *delivered) add(keys []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.total += int64(len(keys) / spill.HashSize)
	if d.lost != nil {
		return
	}
	d.recent = append(d.recent, keys...)
	if len(d.recent) < listMemory {
		return
	}
	if d.older == nil {
		d.older, d.lost = spill.TempFile()
	}
	if d.lost == nil {
		_, d.lost = d.older.Write(d.recent)
	}
	d.recent = d.recent[:0]
}

func (d *delivered) count() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.total
}

// has reports whether a key was added before the last startSkipping.
func (d *delivered) has(key spill.Hash) (bool, error) {
	if d.earlier == nil {
		return false, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_, found := d.earlier.Get(key)
	return found, d.earlier.Err()
}

// startSkipping moves the list into the set.
func (d *delivered) startSkipping() error {
	if d.lost != nil {
		return fmt.Errorf("cannot write a temporary file (TMPDIR chooses the place): %w", d.lost)
	}
	if d.earlier == nil {
		d.earlier = spill.NewMap(setMemory)
	}
	defer d.dropList()
	if d.older != nil {
		if _, err := d.older.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if err := d.putAll(bufio.NewReader(d.older)); err != nil {
			return err
		}
	}
	return d.putAll(bytes.NewReader(d.recent))
}

func (d *delivered) putAll(keys io.Reader) error {
	key := make([]byte, spill.HashSize)
	for {
		_, err := io.ReadFull(keys, key)
		if errors.Is(err, io.EOF) {
			return d.earlier.Err()
		}
		if err != nil {
			return fmt.Errorf("cannot read a temporary file: %w", err)
		}
		d.earlier.Put(spill.ReadHash(key), 0)
	}
}

func (d *delivered) dropList() {
	if d.older != nil {
		_ = d.older.Close() // nothing in it is needed
	}
	d.recent, d.older = nil, nil
}

// close frees all but the count. No worker may have a page.
func (d *delivered) close() {
	d.dropList()
	if d.earlier != nil {
		d.earlier.Close()
	}
	d.earlier = nil
}
