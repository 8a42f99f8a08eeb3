// Package join pairs the documents of two unsorted streams in bounded memory.
//
// An entry waits in a table until its counterpart comes, and then both are forgotten.
// When the table grows too large, a share of all ids is given up to the disk, and
// paired there in the end. The rest go on being paired in memory.
package join

import (
	"iter"
	"math"
	"slices"
	"sync"

	"syncpipe/internal/spill"
)

// A Suspect is an id under which the sides didn't look the same.
type Suspect struct {
	ID, Type string
	// Routings are those of the copies that had no equal, by side.
	Routings [2][]string
	// Named are further routings to look under, where no search has shown a copy.
	Named []string
	// Bytes is the size of those copies.
	Bytes int
}

// newSuspect takes entries that share an id and a type.
func newSuspect(entries ...Entry) Suspect {
	var s Suspect
	for _, e := range entries {
		var routing string
		s.ID, s.Type, routing = e.Key.parts()
		side := e.Fingerprint.Side
		s.Routings[side] = append(s.Routings[side], routing)
		s.Bytes += int(e.Fingerprint.Bytes)
	}
	return s
}

// maxTableBytes keeps the offsets in a table within 32 bits.
const maxTableBytes = math.MaxInt32

// A Join pairs the entries of a source with those of a target.
type Join struct {
	maxWaitingBytes int

	mu      sync.Mutex
	waiting *table
	// firstOnDisk divides the buckets: those below it are paired in memory.
	firstOnDisk uint32
	onDisk      *spill.Sorter
	same        int64
}

// New returns a Join that takes about so many bytes of memory, and must be closed.
func New(memory int) *Join {
	forSorting := memory / 4
	return &Join{
		maxWaitingBytes: min(memory-forSorting, maxTableBytes),
		waiting:         newTable(),
		firstOnDisk:     math.MaxUint32,
		onDisk:          spill.NewSorter(max(forSorting, 64<<10)),
	}
}

// Close frees the temporary files.
func (j *Join) Close() { j.onDisk.Close() }

// Same counts the equal pairs. It is complete once Leftovers has been read.
func (j *Join) Same() int64 { return j.same }

// Add takes the entries of a page, and returns the pairs that have met and
// differ. It may be called from several goroutines.
func (j *Join) Add(entries []Entry) ([]Suspect, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var suspects []Suspect
	for i := range entries {
		if i%prefetchEntries == 0 {
			j.waiting.prefetch(entries[i:min(i+prefetchEntries, len(entries))])
		}
		e := &entries[i]
		if j.firstOnDisk != math.MaxUint32 && e.Key.bucket() >= j.firstOnDisk {
			if err := j.writeToDisk(*e); err != nil {
				return nil, err
			}
			continue
		}
		j.waiting.makeRoom(maxHeader+len(e.Key), j.maxWaitingBytes)
		hash := hashOf(e.Key)
		at, isWaiting := j.waiting.find(e.Key, hash)
		if !isWaiting {
			j.waiting.insert(at, hash, e)
			continue
		}
		switch earlier := j.waiting.record(at).fingerprint(); {
		case earlier.Side == e.Fingerprint.Side:
			// One side can have a key twice only if two types share an id. The table has no room for both.
			if err := j.writeToDisk(*e); err != nil {
				return nil, err
			}
		case earlier.sameContent(e.Fingerprint):
			j.waiting.remove(at)
			j.same++
		default:
			j.waiting.remove(at)
			suspects = append(suspects, newSuspect(*e, Entry{e.Key, earlier}))
		}
	}
	for j.waiting.size() > j.maxWaitingBytes {
		if err := j.moveToDisk(j.firstOnDisk / 4 * 3); err != nil {
			return nil, err
		}
	}
	return suspects, nil
}

func (j *Join) writeToDisk(e Entry) error {
	var keyBuffer, valueBuffer [64]byte
	return j.onDisk.Add(e.encode(keyBuffer[:0], valueBuffer[:0]))
}

// moveToDisk gives up the buckets from this one on.
func (j *Join) moveToDisk(firstBucket uint32) error {
	j.firstOnDisk = firstBucket
	defer j.waiting.compact()
	for r := range j.waiting.live() {
		key := Key(r.key())
		if key.bucket() < firstBucket {
			continue
		}
		if err := j.writeToDisk(Entry{key, r.fingerprint()}); err != nil {
			return err
		}
		r.markRemoved()
	}
	return nil
}

// Leftovers yields the remaining suspects, once both streams have ended. It stops after an error.
func (j *Join) Leftovers() iter.Seq2[Suspect, error] {
	return func(yield func(Suspect, error) bool) {
		if err := j.moveToDisk(0); err != nil {
			yield(Suspect{}, err)
			return
		}
		j.waiting = nil // an empty table keeps its memory
		for group, err := range j.onDisk.Groups() {
			if err != nil {
				yield(Suspect{}, err)
				return
			}
			unpaired := j.removeEqualPairs(group)
			if len(unpaired) == 0 {
				continue
			}
			if !yield(newSuspect(unpaired...), nil) {
				return
			}
		}
	}
}

// removeEqualPairs takes all the copies of one id, and returns those without an equal on the other side.
func (j *Join) removeEqualPairs(group []spill.Entry) []Entry {
	var unpaired []Entry
	for _, spilled := range group {
		e := decodeEntry(spilled)
		equal := slices.IndexFunc(unpaired, func(other Entry) bool {
			return other.Key == e.Key && other.Fingerprint.Side != e.Fingerprint.Side && other.Fingerprint.sameContent(e.Fingerprint)
		})
		if equal < 0 {
			unpaired = append(unpaired, e)
			continue
		}
		unpaired = slices.Delete(unpaired, equal, equal+1)
		j.same++
	}
	return unpaired
}
