package compare

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/spill"
)

// A docKey is a document's id, its type where that counts, and last its
// routing. The first two, each behind its length, are its name.
type docKey string

func makeKey(scratch []byte, id, docType, routing string) []byte {
	for _, part := range [...]string{id, docType} {
		scratch = append(binary.BigEndian.AppendUint16(scratch, uint16(len(part))), part...)
	}
	return append(scratch, routing...)
}

func (k docKey) parts() (id, docType, routing string) {
	cut := func(s string) (string, string) { n := 2 + int(s[0])<<8 + int(s[1]); return s[2:n], s[n:] }
	id, routing = cut(string(k))
	docType, routing = cut(routing)
	return id, docType, routing
}

// name is the key without its routing.
func (k docKey) name() string {
	_, _, routing := k.parts()
	return string(k[:len(k)-len(routing)])
}

// lot is a number that is spread evenly, and the same for all routings of an id.
func (k docKey) lot() uint32 { return uint32(xxh3.HashString(k.name())) }

// A sighting is a document as a scroll showed it.
type sighting struct {
	// raw is the hash of its bytes, and meaning the hasher's, if that was worked out.
	raw, meaning sum
	bytes        uint32
	place        uint8
}

func (s sighting) matches(other sighting) bool {
	return s.raw == other.raw || s.meaning == other.meaning && s.meaning != sum{}
}

func (s sighting) append(dst []byte) []byte {
	for _, word := range [...]uint64{s.raw.Hi, s.raw.Lo, s.meaning.Hi, s.meaning.Lo, uint64(s.bytes)<<8 | uint64(s.place)} {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst
}

func cutSighting(b []byte) (s sighting, rest []byte) {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
	return sighting{sum{Hi: word(0), Lo: word(1)}, sum{Hi: word(2), Lo: word(3)}, uint32(word(4) >> 8), uint8(word(4))}, b[40:]
}

type entry struct {
	key docKey
	sighting
}

// A suspect is an id under which the sides didn't look the same.
type suspect struct {
	id, docType string
	// routings are those of the copies that had no match, by side.
	routings [2][]string
	bytes    int
}

func (s *suspect) add(e entry) {
	var routing string
	s.id, s.docType, routing = e.key.parts()
	s.routings[e.place] = append(s.routings[e.place], routing)
	s.bytes += int(e.bytes)
}

// entryOverhead is what the map needs for an entry, on average, beside its key.
const entryOverhead = 96

// A join pairs the two streams, and forgets each pair as it meets. When too
// many wait, it gives up a share of all ids to the disk, and goes on with the rest.
type join struct {
	budget int

	mu      sync.Mutex
	waiting map[docKey]sighting
	size    int
	kept    uint32        // the lots below this are paired in memory
	spilled *spill.Sorter // by lot and name, so that the routings of one id come together
	same    int64
}

func newJoin(budget int) *join {
	return &join{
		budget: budget - budget/4, waiting: map[docKey]sighting{}, kept: math.MaxUint32,
		spilled: spill.NewSorter(max(budget/4, 64<<10)),
	}
}

// meet takes the entries of a page, and returns the pairs that met and differ.
func (j *join) meet(entries []entry) ([]suspect, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var suspects []suspect
	for _, e := range entries {
		lot := e.key.lot()
		if lot >= j.kept {
			if err := j.setAside(lot, e); err != nil {
				return nil, err
			}
			continue
		}
		earlier, waits := j.waiting[e.key]
		switch {
		case !waits:
			j.waiting[e.key] = e.sighting
			j.size += len(e.key) + entryOverhead
			continue
		case earlier.place == e.place: // two types with one id
			if err := j.setAside(lot, e); err != nil {
				return nil, err
			}
			continue
		case earlier.matches(e.sighting):
			j.same++
		default:
			var s suspect
			s.add(e)
			s.add(entry{e.key, earlier})
			suspects = append(suspects, s)
		}
		delete(j.waiting, e.key)
		j.size -= len(e.key) + entryOverhead
	}
	for j.size > j.budget {
		if err := j.keepBelow(j.kept / 4 * 3); err != nil {
			return nil, err
		}
	}
	return suspects, nil
}

const lotSize = 4

func (j *join) setAside(lot uint32, e entry) error {
	var key, value [64]byte
	name := e.key.name()
	return j.spilled.Add(
		append(binary.BigEndian.AppendUint32(key[:0], lot), name...),
		append(e.append(value[:0]), e.key[len(name):]...))
}

func (j *join) keepBelow(limit uint32) error {
	j.kept = limit
	for key, s := range j.waiting {
		lot := key.lot()
		if lot < limit {
			continue
		}
		if err := j.setAside(lot, entry{key, s}); err != nil {
			return err
		}
		delete(j.waiting, key)
		j.size -= len(key) + entryOverhead
	}
	return nil
}

// leftovers yields what found no match, once both streams have ended.
func (j *join) leftovers() iter.Seq2[suspect, error] {
	return func(yield func(suspect, error) bool) {
		if err := j.keepBelow(0); err != nil {
			yield(suspect{}, err)
			return
		}
		j.waiting = nil
		for group, err := range j.spilled.Groups() {
			if s := j.pairOff(group); (err != nil || s.id != "") && !yield(s, err) {
				return
			}
		}
	}
}

func (j *join) pairOff(group []spill.Entry) (s suspect) {
	var single []entry
	for _, spilled := range group {
		seen, routing := cutSighting(spilled.Value)
		e := entry{docKey(string(spilled.Key[lotSize:]) + string(routing)), seen}
		if i := slices.IndexFunc(single, func(o entry) bool { return o.key == e.key && o.place != e.place && o.matches(seen) }); i >= 0 {
			single = slices.Delete(single, i, i+1)
			j.same++
		} else {
			single = append(single, e)
		}
	}
	for _, e := range single {
		s.add(e)
	}
	return s
}
