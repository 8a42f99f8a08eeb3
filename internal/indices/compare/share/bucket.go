package share

import (
	"encoding/base64"
	"encoding/binary"
	"math/bits"
	"strings"
)

// sliceSeed is the seed with which servers hash ids for a sliced scroll.
const sliceSeed = 7919

// bucket is the slice in which a scroll of one shard shows an id, on Elasticsearch 7
// and later and on OpenSearch. So these can leave out what is another part's.
// Saved part lines depend on it: it must never change.
func bucket(id string, of int) int {
	var buffer [64]byte
	signed := int(int32(murmur3(appendTerm(buffer[:0], id), sliceSeed)))
	return (signed%of + of) % of
}

// A term's first byte tells how the id is packed. One in base64 has a mark only if it would start with one.
const (
	markBase64 = 0xfd
	markDigits = 0xfe
	markText   = 0xff
)

// appendTerm appends an id as a server stores it in the field _id.
func appendTerm(dst []byte, id string) []byte {
	if strings.Trim(id, "0123456789") == "" {
		return appendDigits(append(dst, markDigits), id)
	}
	term, err := strictBase64.AppendDecode(append(dst, markBase64), []byte(id))
	switch {
	case err != nil || strings.ContainsAny(id, "\r\n"): // which Go's decoder would skip
		return append(append(dst, markText), id...)
	case term[len(dst)+1] >= markBase64:
		return term
	}
	return append(dst, term[len(dst)+1:]...)
}

var strictBase64 = base64.RawURLEncoding.Strict()

// appendDigits packs two digits into a byte, and fills an odd end with ones.
func appendDigits(dst []byte, digits string) []byte {
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, (digits[0]-'0')<<4|(digits[1]-'0'))
	}
	if digits != "" {
		dst = append(dst, (digits[0]-'0')<<4|0x0f)
	}
	return dst
}

// murmur3 is MurmurHash3 in its form for 32 bits.
func murmur3(data []byte, seed uint32) uint32 {
	scramble := func(word []byte) uint32 {
		return bits.RotateLeft32(binary.LittleEndian.Uint32(word)*0xcc9e2d51, 15) * 0x1b873593
	}
	hash, rest := seed, data
	for ; len(rest) >= 4; rest = rest[4:] {
		hash = bits.RotateLeft32(hash^scramble(rest), 13)*5 + 0xe6546b64
	}
	var tail [4]byte
	copy(tail[:], rest)
	hash ^= scramble(tail[:]) ^ uint32(len(data))
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}
