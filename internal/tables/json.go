package tables

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/decimal"
)

// A JSONNumber is a number in a document, and its JSON path.
type JSONNumber struct{ Path, Text string }

// IsDouble reports whether the number comes back from a double with its value.
func (n JSONNumber) IsDouble() bool {
	f, err := strconv.ParseFloat(n.Text, 64)
	back := strconv.AppendFloat(nil, f, 'e', -1, 64)
	return err == nil && bytes.Equal(decimal.AppendCanonical(nil, []byte(n.Text)), decimal.AppendCanonical(nil, back))
}

// DecimalScale returns the number's digits after the point, and whether a DECIMAL holds it.
func (n JSONNumber) DecimalScale() (scale int, fits bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(n.Text, "-"), ".")
	return len(fraction), !strings.ContainsAny(n.Text, "eE") && len(fraction) <= 30 && len(whole)+len(fraction) <= 65
}

// FragileNumbers returns the numbers that MySQL's JSON parser may misround: it
// stores [0.9999999999999999] as [1.0], and makes a double of what only a DECIMAL
// can hold. The search stops at a fault in the document, which the server will report.
func FragileNumbers(document string) []JSONNumber {
	var found []JSONNumber
	dec := jsontext.NewDecoder(strings.NewReader(document))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return found
		}
		if token.Kind() != '0' {
			continue
		}
		if text := token.String(); isFragile(text) {
			found = append(found, JSONNumber{jsonPath(dec), text})
		}
	}
}

// isFragile is false for what one exact division gives: up to 15 digits, and no exponent.
func isFragile(number string) bool {
	if !strings.ContainsAny(number, ".eE") {
		_, notSigned := strconv.ParseInt(number, 10, 64)
		_, notUnsigned := strconv.ParseUint(number, 10, 64)
		return notSigned != nil && notUnsigned != nil
	}
	return strings.ContainsAny(number, "eE") || len(strings.TrimPrefix(number, "-")) > len(".")+15
}

// jsonPath spells the place of the value that was read last.
func jsonPath(dec *jsontext.Decoder) string {
	path, depth := []byte("$"), 0
	for step := range dec.StackPointer().Tokens() {
		depth++
		if kind, _ := dec.StackIndex(depth); kind == '[' {
			path = append(path, "["+step+"]"...)
		} else {
			path, _ = jsontext.AppendQuote(append(path, '.'), step) // the decoder has checked its UTF-8
		}
	}
	return string(path)
}
