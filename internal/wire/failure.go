package wire

import (
	"bytes"
	"errors"
	"log/slog"

	"github.com/go-json-experiment/json/jsontext"
)

// An Incomplete is an error record: the stream that holds it lacks records.
type Incomplete struct {
	Message string
	// Told is a mark for the stderr on which the message stands already, or "".
	Told string
}

// OnStdout marks the log's message about a failed record that stdout has too.
var OnStdout = slog.Bool("on_stdout", true)

func (e *Incomplete) Error() string { return "the input is incomplete: " + e.Message }

func (e *Incomplete) appendJSON(dst []byte) []byte {
	dst = append(dst, `{"kind":"error","message":`...)
	dst = appendString(dst, e.Message)
	if e.Told != "" {
		dst = appendString(append(dst, `,"told":`...), e.Told)
	}
	return append(dst, '}')
}

// AsIncomplete returns the error record that a line holds, or nil.
func AsIncomplete(line []byte) *Incomplete {
	if _, other := knownHead(line); other || !bytes.Contains(line, []byte(`rror"`)) {
		return nil
	}
	rec, err := decode[struct {
		Kind    Kind           `json:"kind"`
		Message string         `json:"message"`
		Told    jsontext.Value `json:"told"` // of any type, so that it never hides the record
	}](line)
	if err == nil && rec.Kind == KindError {
		return &Incomplete{Message: rec.Message, Told: string(bytes.Trim(rec.Told, `"`))}
	}
	return nil
}

// MarkTold returns lines in which the first error record has this mark, in place of an earlier one.
// A record with fields that we don't know stays as it is.
func MarkTold(lines []byte, mark string) []byte {
	var out []byte
	for line := range bytes.Lines(lines) {
		record := AsIncomplete(line)
		if record == nil {
			out = append(out, line...)
			continue
		}
		if !bytes.Equal(record.appendJSON(nil), bytes.TrimSpace(line)) {
			break
		}
		rest := lines[len(out)+len(line):]
		record.Told = mark
		return append(append(record.appendJSON(out), '\n'), rest...)
	}
	return lines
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
