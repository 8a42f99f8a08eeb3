package idlog

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// chunkEntries is the most entries in a chunk.
const chunkEntries = 1024

// A chunk is the entries of one record, in the order of their numbers.
type chunk struct {
	first, last int64
	// at is the record's offset, and goneAt, unless it is 0, that of the chunk's latest kindGone.
	at, goneAt int64
	// live counts the entries that have not gone, and entryBytes is their mean size.
	live, entryBytes uint32
}

// A Span is the numbers From up to and including To, of which the log has so many Live.
type Span struct {
	From, To, Live int64
}

func (s Span) has(seqNo int64) bool { return s.From <= seqNo && seqNo <= s.To }

// Append takes entries in order, all past the shard's Listed.
func (l *Log) Append(key Key, entries []Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.append(key, entries)
}

func (c *contents) append(key Key, entries []Entry) error {
	for some := range slices.Chunk(entries, chunkEntries) {
		h := header{Kind: kindChunk, Shard: c.shard(key).number, First: some[0].SeqNo, Last: some[len(some)-1].SeqNo, Count: uint32(len(some))}
		var payload []byte
		for _, entry := range some {
			payload = binary.AppendUvarint(payload, uint64(entry.SeqNo-h.First))
			payload = append(binary.AppendUvarint(payload, uint64(len(entry.ID))), entry.ID...)
			payload = append(binary.AppendUvarint(payload, uint64(len(entry.Routing))), entry.Routing...)
		}
		if err := c.write(h, payload); err != nil {
			return err
		}
	}
	return nil
}

// A rawEntry points into a payload.
type rawEntry struct {
	// place is its position in the chunk.
	place       int
	seqNo       int64
	id, routing []byte
}

func (r rawEntry) entry() Entry { return Entry{r.seqNo, string(r.id), string(r.routing)} }

// A bitmap has a bit for each place in a chunk.
type bitmap [chunkEntries / 8]byte

func (b *bitmap) has(place int) bool { return b[place/8]&(1<<(place%8)) != 0 }
func (b *bitmap) set(place int)      { b[place/8] |= 1 << (place % 8) }

// read calls each for a chunk's live entries in a span. It returns the places of all that have gone.
func (c *contents) read(from chunk, span Span, each func(rawEntry)) (gone bitmap, err error) {
	if from.live == 0 {
		return gone, nil
	}
	if from.goneAt != 0 {
		bits, err := c.journal.payload(from.goneAt)
		if err != nil {
			return gone, err
		}
		copy(gone[:], bits)
	}
	rest, err := c.journal.payload(from.at)
	number := func() uint64 {
		value, size := binary.Uvarint(rest)
		rest = rest[size:]
		return value
	}
	text := func() []byte {
		size := number()
		value := rest[:size]
		rest = rest[size:]
		return value
	}
	for place := 0; len(rest) > 0; place++ {
		raw := rawEntry{place: place, seqNo: from.first + int64(number()), id: text(), routing: text()}
		if raw.seqNo > span.To {
			break
		}
		if span.has(raw.seqNo) && !gone.has(place) {
			each(raw)
		}
	}
	return gone, err
}

// overlapping returns the chunks that may have entries in a span.
func (s *shard) overlapping(span Span) []chunk {
	if s == nil {
		return nil
	}
	first, _ := slices.BinarySearchFunc(s.chunks, span.From, func(c chunk, from int64) int { return cmp.Compare(c.last, from) })
	end, _ := slices.BinarySearchFunc(s.chunks, span.To+1, func(c chunk, past int64) int { return cmp.Compare(c.first, past) })
	return s.chunks[first:max(first, end)]
}

// Has reports whether an entry is live. One that can't be read is not, and the next Tidy fails.
func (l *Log) Has(key Key, entry Entry) (found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	span := Span{From: entry.SeqNo, To: entry.SeqNo}
	for _, c := range l.shard(key).overlapping(span) {
		_, err := l.read(c, span, func(raw rawEntry) { found = raw.entry() == entry })
		l.damage = cmp.Or(l.damage, err)
	}
	return found
}

// Whole returns the span of all that a shard has listed.
func (l *Log) Whole(key Key) Span {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.shard(key)
	whole := Span{To: s.Listed}
	for _, c := range s.chunks {
		whole.Live += int64(c.live)
	}
	return whole
}

// fewEntries is the size of a span that Split cuts between entries, for which it must read them.
const fewEntries = 4 * chunkEntries

// Split cuts a span that Whole or Split has given into about so many, each with live entries, and with no number left out.
func (l *Log) Split(key Key, span Span, parts int) ([]Span, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	share := (span.Live + int64(parts) - 1) / int64(parts)
	spans := []Span{{From: span.From, To: span.To}}
	add := func(first, live int64) {
		if last := &spans[len(spans)-1]; last.Live >= share {
			last.To = first - 1
			spans = append(spans, Span{From: first, To: span.To})
		}
		spans[len(spans)-1].Live += live
	}
	for _, c := range l.shard(key).overlapping(span) {
		if span.Live > fewEntries && c.live > 0 {
			add(c.first, int64(c.live))
		} else if _, err := l.read(c, span, func(raw rawEntry) { add(raw.seqNo, 1) }); err != nil {
			return nil, err
		}
	}
	return spans, nil
}

// Remove marks a span's entries as gone. It first gives them to tell, a chunk's at a time.
func (l *Log) Remove(key Key, span Span, tell func([]Entry)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.shard(key)
	for _, c := range s.overlapping(span) {
		var entries []Entry
		var places []int
		gone, err := l.read(c, span, func(raw rawEntry) { entries, places = append(entries, raw.entry()), append(places, raw.place) })
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			continue
		}
		tell(entries)
		for _, place := range places {
			gone.set(place)
		}
		if err := l.write(header{Kind: kindGone, Shard: s.number, First: c.first, Count: c.live - uint32(len(entries))}, gone[:]); err != nil {
			return err
		}
	}
	return nil
}
