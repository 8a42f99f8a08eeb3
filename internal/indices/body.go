package indices

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"syncpipe/internal/spill"
)

// bodyMemory is the longest answer that is kept in memory.
const bodyMemory = 8<<20 - bytes.MinRead

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A Body is a whole answer, in memory or in a temporary file.
type Body struct {
	Size   int64
	memory *bytes.Buffer
	file   *os.File
}

// readBody takes the length that the server has announced, or 0.
func readBody(r io.Reader, length int64) (*Body, error) {
	b := &Body{}
	b.memory, _ = buffers.Get().(*bytes.Buffer)
	if needed := int(min(length, bodyMemory)) + bytes.MinRead; needed > b.memory.Cap() {
		// Growing step by step would touch twice the memory. The margin is for later pages, which may be a little longer.
		b.memory = bytes.NewBuffer(make([]byte, 0, min(needed+needed/8, bodyMemory+bytes.MinRead)))
	}
	if err := b.fill(r); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// fill reads into memory, and goes on in a file if the answer proves too long.
func (b *Body) fill(r io.Reader) error {
	var err error
	b.Size, err = b.memory.ReadFrom(io.LimitReader(r, bodyMemory))
	if err != nil || b.Size < bodyMemory {
		return err
	}
	if err := b.MoveToDisk(); err != nil {
		return err
	}
	rest, err := io.Copy(b.file, r)
	b.Size += rest
	return err
}

// MoveToDisk frees the answer's memory. It can still be read.
func (b *Body) MoveToDisk() error {
	if b.memory == nil {
		return nil
	}
	file, err := writeTempFile(b.memory.Bytes())
	if err != nil {
		return fmt.Errorf("cannot write a temporary file (TMPDIR chooses the place): %w", err)
	}
	b.Close()
	b.file = file
	return nil
}

func writeTempFile(content []byte) (*os.File, error) {
	file, err := spill.TempFile()
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(content); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Open reads from the start.
func (b *Body) Open() io.Reader {
	if b.memory != nil {
		return bytes.NewBuffer(b.memory.Bytes()) // which jsontext reads without a copy
	}
	return io.NewSectionReader(b.file, 0, b.Size)
}

func (b *Body) slice(start, end int64) ([]byte, error) {
	if b.memory != nil {
		return b.memory.Bytes()[start:end], nil
	}
	part := make([]byte, end-start)
	_, err := b.file.ReadAt(part, start)
	return part, err
}

// Close frees the room. Nothing is lost if that fails, so it returns no error.
func (b *Body) Close() {
	if b.memory != nil {
		b.memory.Reset()
		buffers.Put(b.memory)
	}
	if b.file != nil {
		_ = b.file.Close()
	}
	b.memory, b.file = nil, nil
}
