package wire

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// An Incomplete is an error record: the stream that holds it lacks records.
type Incomplete struct {
	Message string
}

func (e *Incomplete) Error() string { return "the input is incomplete: " + e.Message }

func (e *Incomplete) appendJSON(dst []byte) []byte {
	dst = append(dst, `{"kind":"error","message":`...)
	return append(appendString(dst, e.Message), '}')
}

// AsIncomplete returns the error record that a line holds, or nil.
func AsIncomplete(line []byte) *Incomplete {
	if _, other := knownHead(line); other || !bytes.Contains(line, []byte(`rror"`)) {
		return nil
	}
	rec, err := decode[struct {
		Kind    Kind   `json:"kind"`
		Message string `json:"message"`
	}](line)
	if err == nil && rec.Kind == KindError {
		return &Incomplete{rec.Message}
	}
	return nil
}

// WithError returns a record with its "error" field set, in place of an
// earlier one. It leaves its round, since a list of failures has none. Every other value stays as it was written.
func WithError(raw []byte, message string) ([]byte, error) {
	if !isObject(raw) {
		return nil, errors.New("not a JSON object")
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw))
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	out := append(make([]byte, 0, len(raw)+len(message)+16), '{')
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		if name != "error" && name != "round" {
			out = append(appendString(out, name), ':')
			out = append(append(out, value...), ',')
		}
	}
	return append(appendString(append(out, `"error":`...), message), '}'), nil
}
