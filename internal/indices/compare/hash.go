package compare

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/canonjson"
)

// A sum is a 128-bit hash. The zero sum stands for none.
type sum = xxh3.Uint128

// A hasher hashes documents by their meaning.
type hasher struct{ encoder *canonjson.Encoder }

func newHasher(ignored []string) *hasher {
	return &hasher{canonjson.NewEncoder(canonjson.Options{Ignore: ignored})}
}

func (h *hasher) hash(source []byte) sum { return xxh3.Hash128(h.encoder.Encode(source)) }

func mix(a, b sum) sum {
	var both [32]byte
	for i, word := range [...]uint64{a.Hi, a.Lo, b.Hi, b.Lo} {
		binary.LittleEndian.PutUint64(both[8*i:], word)
	}
	return xxh3.Hash128(both[:])
}
