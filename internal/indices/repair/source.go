package repair

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/indices"
)

// plain returns a copy of a document without comments, byte-order marks and
// white space. Numbers and strings stay as they are written.
func plain(text []byte) (jsontext.Value, error) {
	blanked, err := io.ReadAll(indices.Blank(bytes.NewReader(text)))
	value := jsontext.Value(blanked)
	if err != nil || value.Compact(indices.Lenient...) != nil || value.Kind() != '{' {
		return nil, errors.New(`"source_text" must hold one JSON object`)
	}
	return value, nil
}

// oneLine makes a source_text fit for _bulk, and changes it only if it must.
func oneLine(text []byte) ([]byte, error) {
	value, err := plain(text)
	if err != nil || bytes.IndexByte(text, '\n') >= 0 {
		return value, err
	}
	return text, nil
}

// sameContent disregards white space and the order of keys.
func sameContent(a, b []byte) bool {
	plainA, errA := plain(a)
	plainB, errB := plain(b)
	if errA != nil || errB != nil {
		return false
	}
	return canonjson.NewEncoder(canonjson.Options{KeepSpelling: true}).Equal(plainA, plainB)
}
