package wire

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// EncodedValue returns text that must stay in the bytes of its character set, since Unicode would not bring them back.
func EncodedValue(charset, bytes string) Value {
	return Value{Form: Encoded, Text: charset + ":" + bytes}
}

// Encoding returns the parts of a value whose form is Encoded.
func (v Value) Encoding() (charset, bytes string) {
	charset, bytes, _ = strings.Cut(v.Text, ":")
	return charset, bytes
}

func (v Value) appendEncoded(dst []byte) []byte {
	charset, bytes := v.Encoding()
	dst = base64.StdEncoding.AppendEncode(append(dst, `{"base64":"`...), []byte(bytes))
	return append(appendString(append(dst, `","charset":`...), charset), '}')
}

// readBase64Value reads a value that is written as an object.
func readBase64Value(dec *jsontext.Decoder) (Value, error) {
	var wrapped struct {
		Base64  *[]byte `json:"base64"`
		Charset string  `json:"charset"`
	}
	err := json.UnmarshalDecode(dec, &wrapped)
	switch {
	case err != nil:
		return Value{}, err
	case wrapped.Base64 == nil:
		return Value{}, errors.New(`want a string or {"base64":"..."}`)
	case strings.Contains(wrapped.Charset, ":"):
		return Value{}, errors.New(`"charset" is not the name of a character set`)
	case wrapped.Charset != "":
		return EncodedValue(wrapped.Charset, string(*wrapped.Base64)), nil
	}
	return Value{String, string(*wrapped.Base64)}, nil
}
