package idlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/zeebo/xxh3"
)

// ErrDamaged says that the file doesn't hold what was written to it.
var ErrDamaged = errors.New("the list of ids is missing or damaged")

// A kind says what a record does to its shard.
type kind uint8

const (
	// kindStart begins a shard. Its payload is a description.
	kindStart kind = iota + 1
	// kindChunk adds Count entries, from First to Last.
	kindChunk
	// kindGone leaves Count entries in the chunk that begins at First. Its payload has a bit for each of the others.
	kindGone
	// kindChecked says that the shard is accounted for up to Last.
	kindChecked
	kindDrop
)

// A header is the part of a record that is read when the file is opened. The payload follows it.
type header struct {
	Kind        kind
	Shard       uint32
	First, Last int64
	Count       uint32
	PayloadSize uint32
	PayloadHash uint64
}

var headerSize = int64(binary.Size(header{}))

// A journal is a file of records that only grows, so that each position that it has had stays valid.
type journal struct {
	file *os.File
	size int64
	// digest is a hash of all the headers, and through them of the payloads.
	digest uint64
}

const positionFormat = "ids1:%d:%x"

func (j *journal) position() string { return fmt.Sprintf(positionFormat, j.size, j.digest) }

// append returns the record's offset.
func (j *journal) append(h *header, payload []byte) (int64, error) {
	h.PayloadSize, h.PayloadHash = uint32(len(payload)), xxh3.Hash(payload)
	encoded, err := binary.Append(nil, binary.LittleEndian, h)
	if err != nil {
		return 0, err
	}
	at := j.size
	if _, err := j.file.WriteAt(append(encoded, payload...), at); err != nil {
		return 0, fmt.Errorf("cannot keep the list of ids: %w", err)
	}
	j.pass(*h, encoded)
	return at, nil
}

func (j *journal) pass(h header, encoded []byte) {
	j.size += headerSize + int64(h.PayloadSize)
	j.digest = xxh3.HashSeed(encoded, j.digest)
}

func (j *journal) header(at int64) (h header, encoded []byte, err error) {
	encoded = make([]byte, headerSize)
	if _, err := j.file.ReadAt(encoded, at); err != nil {
		return h, nil, ErrDamaged
	}
	_, err = binary.Decode(encoded, binary.LittleEndian, &h)
	return h, encoded, err
}

// maxPayload is more than a chunk of the longest ids takes, and keeps a damaged size from being allocated.
const maxPayload = 64 << 20

func (j *journal) payload(at int64) ([]byte, error) {
	h, _, err := j.header(at)
	if err != nil || h.PayloadSize > maxPayload {
		return nil, ErrDamaged
	}
	payload := make([]byte, h.PayloadSize)
	if _, err := j.file.ReadAt(payload, at+headerSize); err != nil || xxh3.Hash(payload) != h.PayloadHash {
		return nil, ErrDamaged
	}
	return payload, nil
}

// replay passes over the records before a position.
func (j *journal) replay(position string, each func(h header, at int64) error) error {
	var end journal
	if _, err := fmt.Sscanf(position, positionFormat, &end.size, &end.digest); err != nil {
		return ErrDamaged
	}
	for j.size < end.size {
		h, encoded, err := j.header(j.size)
		if err != nil {
			return err
		}
		if err := each(h, j.size); err != nil {
			return err
		}
		j.pass(h, encoded)
	}
	if j.position() != position {
		return ErrDamaged
	}
	return nil
}
