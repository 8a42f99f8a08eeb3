package backup

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/indices"
	"syncpipe/internal/spill"
)

// A fingerprint stands in for the content of a document, however that is spelled.
type fingerprint [16]byte

// A hasher makes fingerprints, for one goroutine.
type hasher struct {
	encoder *canonjson.Encoder
	// withParent says that the target keeps a document's _parent.
	withParent bool
}

func (h hasher) fingerprint(content []byte, parent string) fingerprint {
	canonical := h.encoder.Encode(content)
	if h.withParent && parent != "" {
		canonical = append(indices.Quote(nil, parent), canonical...)
	}
	return xxh3.Hash128(canonical).Bytes()
}

// A docCopy is a document as one side has it. An id may have several on each side.
type docCopy struct {
	side             indices.Side
	routing, docType string
	content          fingerprint
	bytes            uint32
	// backing, line and ifAbsent are the file's alone, as in its dumpfile.Entry.
	backing  string
	line     int64
	ifAbsent bool
}

// sortKey brings together the copies of an id, and the ids of an index.
func sortKey(index int, id string) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(id)), uint32(index)), id...)
}

func cutSortKey(key []byte) (index int, id string) {
	return int(binary.BigEndian.Uint32(key)), string(key[4:])
}

func (c docCopy) encode() []byte {
	var ifAbsent byte
	if c.ifAbsent {
		ifAbsent = 1
	}
	value := append(make([]byte, 0, 64), byte(c.side), ifAbsent)
	value = append(value, c.content[:]...)
	value = binary.BigEndian.AppendUint32(value, c.bytes)
	value = binary.BigEndian.AppendUint64(value, uint64(c.line))
	value = binary.BigEndian.AppendUint16(value, uint16(len(c.docType)))
	value = binary.BigEndian.AppendUint16(value, uint16(len(c.backing)))
	return append(append(append(value, c.docType...), c.backing...), c.routing...)
}

func decodeCopy(value []byte) docCopy {
	endOfType := 34 + int(binary.BigEndian.Uint16(value[30:]))
	endOfBacking := endOfType + int(binary.BigEndian.Uint16(value[32:]))
	return docCopy{
		side:     indices.Side(value[0]),
		ifAbsent: value[1] == 1,
		content:  fingerprint(value[2:18]),
		bytes:    binary.BigEndian.Uint32(value[18:]),
		line:     int64(binary.BigEndian.Uint64(value[22:])),
		docType:  string(value[34:endOfType]),
		backing:  string(value[endOfType:endOfBacking]),
		routing:  string(value[endOfBacking:]),
	}
}

// copies are those of one id, by side. The file's are in the order of its lines.
type copies [2][]docCopy

func decodeCopies(group []spill.Entry) copies {
	var all copies
	for _, entry := range group {
		c := decodeCopy(entry.Value)
		all[c.side] = append(all[c.side], c)
	}
	return all
}

// splitByType is for an index whose documents are told apart by type as well as by id.
func (c copies) splitByType() map[string]copies {
	byType := map[string]copies{}
	for _, one := range slices.Concat(c[:]...) {
		ofType := byType[one.docType]
		ofType[one.side] = append(ofType[one.side], one)
		byType[one.docType] = ofType
	}
	return byType
}

// withoutEqualPairs returns the copies that have no equal on the other side, and the number of pairs.
func (c copies) withoutEqualPairs() (unpaired copies, pairs int64) {
	unpaired[indices.Target] = slices.Clone(c[indices.Target])
	for _, inFile := range c[indices.Source] {
		equal := slices.IndexFunc(unpaired[indices.Target], func(inTarget docCopy) bool {
			return inTarget.routing == inFile.routing && inTarget.content == inFile.content
		})
		if equal < 0 {
			unpaired[indices.Source] = append(unpaired[indices.Source], inFile)
			continue
		}
		unpaired[indices.Target] = slices.Delete(unpaired[indices.Target], equal, equal+1)
		pairs++
	}
	return unpaired, pairs
}

// lastWrites returns what an index holds after these lines of a file were written to it.
// overruled is a line whose content is lost that way, or 0.
func lastWrites(inFile []docCopy) (kept []docCopy, overruled int64) {
	for _, later := range inFile {
		i := slices.IndexFunc(kept, func(earlier docCopy) bool {
			return earlier.routing == later.routing && earlier.docType == later.docType && earlier.backing == later.backing
		})
		switch {
		case i < 0:
			kept = append(kept, later)
		case kept[i].content == later.content:
			continue
		case later.ifAbsent:
			overruled = later.line
		default:
			overruled = kept[i].line
			kept[i] = later
		}
	}
	return kept, overruled
}
