package join

import (
	"encoding/binary"
	"strings"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/indices"
	"syncpipe/internal/spill"
)

// An Entry is a document as a scroll has shown it.
type Entry struct {
	Key         Key
	Fingerprint Fingerprint
}

// A Key tells a document from all others of its side. It holds the id and the
// type, each behind two bytes of length, and then the routing.
type Key string

// NewKey takes "" for the type, unless documents are told apart by it.
func NewKey(id, docType, routing string) Key {
	key := make([]byte, 0, 128) // on the stack, unless it must grow
	key = appendWithLength(key, id)
	key = appendWithLength(key, docType)
	return Key(append(key, routing...))
}

func appendWithLength(dst []byte, text string) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(text)))
	return append(dst, text...)
}

func cutWithLength(packed string) (text, rest string) {
	end := 2 + int(packed[0])<<8 + int(packed[1])
	return packed[2:end], packed[end:]
}

func (k Key) parts() (id, docType, routing string) {
	id, rest := cutWithLength(string(k))
	docType, routing = cutWithLength(rest)
	return id, docType, routing
}

func (k Key) cutRouting() (idAndType, routing string) {
	_, _, routing = k.parts()
	return strings.TrimSuffix(string(k), routing), routing
}

// bucket is a number that is spread evenly, and is the same for all routings of an id.
func (k Key) bucket() uint32 {
	idAndType, _ := k.cutRouting()
	return uint32(xxh3.HashString(idAndType))
}

// A Fingerprint stands in for a document's content.
type Fingerprint struct {
	// Raw is the hash of its bytes. Canonical is that of its canonical JSON, or zero if that wasn't worked out.
	Raw, Canonical xxh3.Uint128
	Bytes          uint32
	Side           indices.Side
}

func (f Fingerprint) sameContent(other Fingerprint) bool {
	hasCanonical := f.Canonical != xxh3.Uint128{}
	return f.Raw == other.Raw || (hasCanonical && f.Canonical == other.Canonical)
}

// encode returns the entry as the sorter takes it. The routing is part of the
// value, so that all the copies of an id come back in one group. The bucket
// leads the key because the sorter is fastest when keys differ at their start.
func (e Entry) encode(keyBuffer, valueBuffer []byte) (key, value []byte) {
	idAndType, routing := e.Key.cutRouting()
	key = binary.BigEndian.AppendUint32(keyBuffer, e.Key.bucket())
	key = append(key, idAndType...)

	f := e.Fingerprint
	value = appendHash(appendHash(valueBuffer, f.Raw), f.Canonical)
	value = binary.BigEndian.AppendUint32(value, f.Bytes)
	value = append(value, byte(f.Side))
	return key, append(value, routing...)
}

func decodeEntry(spilled spill.Entry) Entry {
	idAndType, value := spilled.Key[4:], spilled.Value
	fingerprint := Fingerprint{
		Raw:       readHash(value[0:16]),
		Canonical: readHash(value[16:32]),
		Bytes:     binary.BigEndian.Uint32(value[32:36]),
		Side:      indices.Side(value[36]),
	}
	routing := value[37:]
	return Entry{Key: Key(string(idAndType) + string(routing)), Fingerprint: fingerprint}
}
