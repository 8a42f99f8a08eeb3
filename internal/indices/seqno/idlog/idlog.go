// Package idlog remembers, on disk, which document has which sequence number.
//
// A delete leaves nothing on the server that names the document. A count shows that a
// number has gone, and this list then gives the id. Memory holds only a few words for each chunk of entries.
package idlog

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"syncpipe/internal/spill"
)

// A Key names a shard.
type Key struct {
	Unit string
	// Index is the uuid of a concrete index.
	Index string
	Shard int
}

// An Entry is a document as it was written under one sequence number.
type Entry struct {
	SeqNo       int64
	ID, Routing string
}

// Progress says how far a shard has been followed. Before the first write, the numbers are -1.
type Progress struct {
	// History is the shard's history_uuid. The numbers mean nothing under another.
	History string
	// Listed is the number up to which documents have been added, and Checked that up to which those that went are known too.
	Listed, Checked int64
}

// A description is the payload of kindStart.
type description struct {
	Key     Key
	History string
}

type shard struct {
	key    Key
	number uint32
	Progress
	chunks []chunk
}

// A Log is the list of one cluster. Its methods may be called at the same time.
type Log struct {
	path string
	mu   sync.Mutex
	// damage is what Has has come upon, and Tidy is yet to return.
	damage error
	*contents
}

// contents are a journal, and what its records add up to.
type contents struct {
	journal    journal
	byUnit     map[string]map[Key]*shard
	byNumber   map[uint32]*shard
	lastNumber uint32
	// weighedAt is the journal's size when its waste was last measured.
	weighedAt int64
}

func newContents(file *os.File) *contents {
	return &contents{journal: journal{file: file}, byUnit: map[string]map[Key]*shard{}, byNumber: map[uint32]*shard{}}
}

// Open takes a file back to a Position, or empties it if that is "" or can't be found there.
// With no path, the file is a temporary one. The caller must keep other runs from the file.
func Open(path, position string) (log *Log, resumed bool, err error) {
	file, err := openFile(path)
	if err != nil {
		return nil, false, err
	}
	c := newContents(file)
	resumed = c.journal.replay(position, c.apply) == nil
	if !resumed {
		c = newContents(file)
	}
	if err := file.Truncate(c.journal.size); err != nil {
		return nil, false, errors.Join(err, file.Close())
	}
	return &Log{path: path, contents: c}, resumed, nil
}

func openFile(path string) (*os.File, error) {
	if path == "" {
		return spill.TempFile()
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
}

// Close needs no sync before it: what a crash loses fails its hash, and is listed again.
func (l *Log) Close() { _ = l.journal.file.Close() }

// Position stands for the present contents.
func (l *Log) Position() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.journal.position()
}

// Units returns those that have a shard.
func (l *Log) Units() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.byUnit))
}

// Keys returns a unit's shards.
func (l *Log) Keys(unit string) []Key {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.byUnit[unit]))
}

// Progress also reports whether the shard has been started.
func (l *Log) Progress(key Key) (Progress, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.shard(key); s != nil {
		return s.Progress, true
	}
	return Progress{Listed: -1, Checked: -1}, false
}

// Start begins a shard that the log doesn't have.
func (l *Log) Start(key Key, history string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.start(key, history)
}

// MarkChecked moves a shard's Progress on.
func (l *Log) MarkChecked(key Key, upTo int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.write(header{Kind: kindChecked, Shard: l.shard(key).number, Last: upTo}, nil)
}

// Drop forgets shards that have been started.
func (l *Log) Drop(keys ...Key) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		if err := l.write(header{Kind: kindDrop, Shard: l.shard(key).number}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *contents) shard(key Key) *shard { return c.byUnit[key.Unit][key] }

func (c *contents) start(key Key, history string) error {
	payload, err := json.Marshal(description{key, history})
	if err != nil {
		return err
	}
	return c.write(header{Kind: kindStart, Shard: c.lastNumber + 1}, payload)
}

func (c *contents) write(h header, payload []byte) error {
	at, err := c.journal.append(&h, payload)
	if err != nil {
		return err
	}
	return c.apply(h, at)
}

// apply takes a record that has just been written, or is being replayed.
func (c *contents) apply(h header, at int64) error {
	if h.Kind == kindStart {
		return c.applyStart(h.Shard, at)
	}
	s := c.byNumber[h.Shard]
	if s == nil {
		return ErrDamaged
	}
	switch h.Kind {
	case kindChunk:
		s.chunks = append(s.chunks, chunk{first: h.First, last: h.Last, at: at, live: h.Count, entryBytes: h.PayloadSize / max(h.Count, 1)})
		s.Listed = h.Last
	case kindGone:
		i, found := slices.BinarySearchFunc(s.chunks, h.First, func(c chunk, first int64) int { return cmp.Compare(c.first, first) })
		if !found {
			return ErrDamaged
		}
		s.chunks[i].live, s.chunks[i].goneAt = h.Count, at
	case kindChecked:
		s.Listed, s.Checked = max(s.Listed, h.Last), h.Last
	case kindDrop:
		delete(c.byNumber, s.number)
		delete(c.byUnit[s.key.Unit], s.key)
		if len(c.byUnit[s.key.Unit]) == 0 {
			delete(c.byUnit, s.key.Unit)
		}
	default:
		return ErrDamaged
	}
	return nil
}

func (c *contents) applyStart(number uint32, at int64) error {
	payload, err := c.journal.payload(at)
	var described description
	if err != nil || json.Unmarshal(payload, &described) != nil {
		return ErrDamaged
	}
	s := &shard{key: described.Key, number: number, Progress: Progress{History: described.History, Listed: -1, Checked: -1}}
	if c.byUnit[s.key.Unit] == nil {
		c.byUnit[s.key.Unit] = map[Key]*shard{}
	}
	c.byUnit[s.key.Unit][s.key], c.byNumber[number], c.lastNumber = s, s, number
	return nil
}
