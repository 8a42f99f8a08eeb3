package join

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/indices"
)

// A record is an entry as a table keeps it: its own length, flags, the document's
// size, the raw hash, the canonical one if there is one, and the key.
type record []byte

// The places of a record's fields.
const (
	flagsAt     = 4
	bytesAt     = flagsAt + 1
	rawAt       = bytesAt + 4
	canonicalAt = rawAt + 16
	maxHeader   = canonicalAt + 16
)

const (
	flagTarget = 1 << iota
	flagCanonical
	flagRemoved
)

func appendRecord(dst []byte, e *Entry) []byte {
	f, start := &e.Fingerprint, len(dst)
	dst = append(dst, make([]byte, bytesAt)...)
	dst = appendHash(binary.LittleEndian.AppendUint32(dst, f.Bytes), f.Raw)
	if f.Side == indices.Target {
		dst[start+flagsAt] |= flagTarget
	}
	if f.Canonical != (xxh3.Uint128{}) {
		dst[start+flagsAt] |= flagCanonical
		dst = appendHash(dst, f.Canonical)
	}
	dst = append(dst, e.Key...)
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

func recordAt(records []byte, offset int) record {
	return records[offset:][:binary.LittleEndian.Uint32(records[offset:])]
}

func (r record) removed() bool { return r[flagsAt]&flagRemoved != 0 }

func (r record) markRemoved() { r[flagsAt] |= flagRemoved }

func (r record) key() []byte {
	if r[flagsAt]&flagCanonical != 0 {
		return r[maxHeader:]
	}
	return r[canonicalAt:]
}

func (r record) fingerprint() Fingerprint {
	f := Fingerprint{Raw: readHash(r[rawAt:]), Bytes: binary.LittleEndian.Uint32(r[bytesAt:]), Side: indices.Source}
	if r[flagsAt]&flagTarget != 0 {
		f.Side = indices.Target
	}
	if r[flagsAt]&flagCanonical != 0 {
		f.Canonical = readHash(r[canonicalAt:])
	}
	return f
}

func appendHash(dst []byte, hash xxh3.Uint128) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, hash.Hi), hash.Lo)
}

func readHash(b []byte) xxh3.Uint128 {
	return xxh3.Uint128{Hi: binary.LittleEndian.Uint64(b), Lo: binary.LittleEndian.Uint64(b[8:])}
}
