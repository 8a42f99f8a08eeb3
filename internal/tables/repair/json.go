package repair

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/decimal"
	"syncpipe/internal/tables"
)

// MySQL's JSON parser misrounds long numbers: it stores [0.9999999999999999] as
// [1.0], and makes a double of what only a DECIMAL can hold. Its SQL is exact,
// so those numbers are put in again with JSON_REPLACE.

// exactJSON is the first release known to parse doubles right.
const exactJSON = 90600

// A double is a number in a document, and its JSON path.
type double struct{ path, text string }

// noteDoubles finds the numbers that a change's documents would lose.
func (c *change) noteDoubles(parsesDoubles bool) {
	for i, v := range c.values {
		if c.written[i].Class != tables.JSON {
			continue
		}
		for _, d := range fragileDoubles(v.Text) {
			if parsesDoubles && isDouble(d.text) {
				continue
			} else if c.doubles == nil {
				c.doubles = make([][]double, len(c.values))
			}
			c.doubles[i] = append(c.doubles[i], d)
			c.size += 2*len(d.path) + len(d.text) + 3*valueOverhead
			c.alone = true // a CASE would turn the document back into text
		}
	}
}

// appendValue appends the value of a written column.
func (c *change) appendValue(st *tables.Statement, at int) {
	if c.doubles == nil || c.doubles[at] == nil {
		st.Value(c.written[at], c.values[at])
		return
	}
	st.Add("JSON_REPLACE(CAST(").Bind(c.values[at].Text).Add(" AS JSON)")
	for _, d := range c.doubles[at] {
		if st.Add(",").Bind(d.path).Add(","); isDouble(d.text) {
			st.Bind(d.text).Add("+0e0")
		} else {
			scale, _ := decimalScale(d.text)
			st.Add("CAST(").Bind(d.text).Add(" AS DECIMAL(65,", strconv.Itoa(scale), "))")
		}
	}
	st.Add(")")
}

// fitJSON refuses a document with a number that MySQL can't keep in any way.
func fitJSON(document string) error {
	for _, d := range fragileDoubles(document) {
		if _, fits := decimalScale(d.text); !fits && !isDouble(d.text) {
			return fmt.Errorf("the number at %s would be rounded", d.path)
		}
	}
	return nil
}

// isDouble reports whether a number comes back from a double with its value.
func isDouble(number string) bool {
	f, err := strconv.ParseFloat(number, 64)
	return err == nil && bytes.Equal(decimal.AppendCanonical(nil, []byte(number)), decimal.AppendCanonical(nil, strconv.AppendFloat(nil, f, 'e', -1, 64)))
}

// decimalScale returns a number's digits after the point, and whether a DECIMAL holds it.
func decimalScale(number string) (scale int, fits bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "-"), ".")
	return len(fraction), !strings.ContainsAny(number, "eE") && len(fraction) <= 30 && len(whole)+len(fraction) <= 65
}

// fragileDoubles stops at a fault in the document, which the server will report.
func fragileDoubles(document string) []double {
	var found []double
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
			found = append(found, double{jsonPath(dec), text})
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
