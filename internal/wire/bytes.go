package wire

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Bytes is a string that need not be text. It is written as a JSON string if
// it is UTF-8, and else as {"base64":"..."}.
type Bytes string

func (b Bytes) appendJSON(dst []byte) []byte {
	if PlainPrefix(string(b)) == len(b) {
		return append(append(append(dst, '"'), b...), '"')
	} else if utf8.ValidString(string(b)) {
		return appendString(dst, string(b))
	}
	dst = append(dst, `{"base64":"`...)
	return append(base64.StdEncoding.AppendEncode(dst, []byte(b)), `"}`...)
}

// UnmarshalJSONFrom reads either form.
func (b *Bytes) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return json.UnmarshalDecode(dec, (*string)(b))
	}
	var wrapped struct {
		Base64 *[]byte `json:"base64"`
	}
	if err := json.UnmarshalDecode(dec, &wrapped); err != nil {
		return err
	}
	if wrapped.Base64 == nil {
		return errors.New(`want a string or {"base64":"..."}`)
	}
	*b = Bytes(*wrapped.Base64)
	return nil
}

// appendString appends text. A byte that isn't UTF-8, as in a message that
// quotes a file name, becomes U+FFFD.
func appendString(dst []byte, s string) []byte {
	if PlainPrefix(s) == len(s) {
		return append(append(append(dst, '"'), s...), '"')
	}
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// PlainPrefix counts the leading bytes that stand for themselves in a JSON
// string. It tests eight at a time, since most of every record is such text.
func PlainPrefix(s string) (n int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(s); n += 8 {
		w := binary.LittleEndian.Uint64([]byte(s[n : n+8]))
		// A byte that is below what is taken from it gets its high bit set.
		if odd := (w | (w - ' '*ones) | ((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones)) & highs; odd != 0 {
			return n + bits.TrailingZeros64(odd)/8
		}
	}
	for n < len(s) && s[n] >= ' ' && s[n] < utf8.RuneSelf && s[n] != '"' && s[n] != '\\' {
		n++
	}
	return n
}

func appendStrings[S ~string](dst []byte, list []S) []byte {
	dst = append(dst, '[')
	for i, s := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = Bytes(s).appendJSON(dst)
	}
	return append(dst, ']')
}
