package repair

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/tables"
)

// MySQL's JSON parser misrounds long numbers: it stores [0.9999999999999999] as
// [1.0]. Its SQL is exact, so those numbers are put in again with JSON_REPLACE.

// exactJSON is the first release known to need none of this.
const exactJSON = 90600

// A double is a number in a document, and its JSON path.
type double struct{ path, text string }

// noteDoubles finds the numbers that a change's documents would lose.
func (c *change) noteDoubles() {
	for i, v := range c.values {
		if c.written[i].Class != tables.JSON {
			continue
		}
		for _, d := range fragileDoubles(v.Text) {
			if c.doubles == nil {
				c.doubles = make([][]double, len(c.values))
			}
			c.doubles[i] = append(c.doubles[i], d)
			c.size += 2*len(d.path) + len(d.text) + valueOverhead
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
		st.Add(",").Bind(d.path).Add(",").Bind(d.text).Add("+0e0")
	}
	st.Add(")")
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
