package repair

import (
	"bytes"
	"strconv"
	"strings"

	"syncpipe/internal/wire"
)

// decode is record.File. It has a short way for the commonest record of a first copy,
// since each is read twice, and the general decoder then takes a tenth of the time.
func decode(record wire.Record) (wire.File, error) {
	guess := guessCreate(record)
	var room [256]byte
	// Only a guess that is written exactly as the record is can be trusted.
	if record.Head == guess.Head() && bytes.Equal(guess.AppendJSON(room[:0]), record.Raw) {
		return guess, nil
	}
	return record.File()
}

// guessCreate takes a record for the create of a regular file from the first source.
func guessCreate(record wire.Record) wire.File {
	guess := wire.File{Op: wire.Create, Type: wire.Regular}
	if record.Op != wire.Create {
		return guess
	}
	_, rest, _ := strings.Cut(string(record.Raw), `"path":"`)
	path, rest, _ := strings.Cut(rest, `","type":"file","size":`)
	size, with, hasWith := strings.Cut(strings.TrimSuffix(rest, "}"), `,"with":["`)
	guess.Path = wire.Bytes(path)
	guess.Size, _ = strconv.ParseInt(size, 10, 64)
	if hasWith {
		guess.With = strings.Split(strings.TrimSuffix(with, `"]`), `","`)
	}
	return guess
}
