package wire

import (
	"bytes"
	"strconv"
	"strings"
)

// File decodes a file record. It has a short way for the commonest record of a first copy, which
// apply reads several times: to order it, to copy it, for the status line and for the report.
func (r Record) File() (File, error) {
	guess := guessCreate(r)
	var room [256]byte
	// Only a guess that is written exactly as the record is can be trusted.
	if r.Head == guess.Head() && bytes.Equal(guess.AppendJSON(room[:0]), r.Raw) {
		return guess, nil
	}
	return decodeKind[File](r, KindFile)
}

// guessCreate takes a record for the create of a regular file from the first source.
func guessCreate(record Record) File {
	guess := File{Op: Create, Type: Regular}
	if record.Head != guess.Head() {
		return guess
	}
	_, rest, _ := strings.Cut(string(record.Raw), `"path":"`)
	path, rest, _ := strings.Cut(rest, `","type":"file","size":`)
	size, with, hasWith := strings.Cut(strings.TrimSuffix(rest, "}"), `,"with":["`)
	guess.Path = Bytes(path)
	guess.Size, _ = strconv.ParseInt(size, 10, 64)
	if hasWith {
		guess.With = strings.Split(strings.TrimSuffix(with, `"]`), `","`)
	}
	return guess
}
