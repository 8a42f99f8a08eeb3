// Package copystream carries the native copier's requests to an apply on another machine, over one or several remote shells.
//
// The far side prints a greeting, and from then on both sides send frames. The
// near side's first has the terms, and each later one a request, which the far
// side answers in any order. An empty frame only shows that its sender lives.
package copystream

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/remote/duplex"
)

const (
	// The far side's first line is the greeting and the version. Any change to
	// a field of a message, at any depth, or to its meaning, needs a new version.
	greeting = "syncpipe apply protocol "
	version  = "2"

	// A frame starts with the lengths of its message and its payload, of 32 bits
	// each, and a byte that is 1 if the payload is compressed.
	frameHeaderSize = 9
	maxMessage      = 16 << 20
	// maxOpen is how many requests of one stream may await their answers.
	maxOpen = 128
	// beatsPerTimeout is how many signs of life are sent within a timeout.
	beatsPerTimeout = 5
)

// A message has terms, a request, or an answer or an error in its place. The payload travels beside it, since gob would copy that twice.
type message struct {
	ID      uint32
	Terms   *copyside.Terms
	Request *copyside.Request
	Answer  *copyside.Answer
	Error   string

	payload []byte
}

func garbled(cause error) error { return fmt.Errorf("%w: %w", duplex.ErrGarbled, cause) }

var (
	packer = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(4), zstd.WithWindowSize(copyside.MaxPayload))
	})
	unpacker = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(copyside.MaxPayload))
	})
)

// A frameWriter sends messages.
type frameWriter struct {
	out      io.Writer
	compress bool
	frame    bytes.Buffer
	encoder  *gob.Encoder
}

func newFrameWriter(out io.Writer, compress bool) *frameWriter {
	w := &frameWriter{out: out, compress: compress}
	w.encoder = gob.NewEncoder(&w.frame)
	return w
}

var errTooLong = fmt.Errorf("the names and attributes of some entries take over %d MB; use smaller batches, or --engine=rsync", maxMessage>>20)

// write sends a message, or for nil a sign of life.
func (w *frameWriter) write(m *message) error {
	w.frame.Reset()
	w.frame.Write(make([]byte, frameHeaderSize))
	var payload []byte
	if m != nil {
		if err := w.encoder.Encode(m); err != nil {
			return err
		}
		payload = m.payload
	}
	frame := w.frame.Bytes()
	if len(frame)-frameHeaderSize > maxMessage {
		return errTooLong
	}
	if w.compress && len(payload) > 0 {
		encoder, err := packer()
		if err != nil {
			return err
		}
		if packed := encoder.EncodeAll(payload, nil); len(packed) < len(payload) {
			payload, frame[8] = packed, 1
		}
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-frameHeaderSize))
	binary.BigEndian.PutUint32(frame[4:], uint32(len(payload)))
	if _, err := w.out.Write(frame); err != nil || len(payload) == 0 {
		return err
	}
	_, err := w.out.Write(payload)
	return err
}

// run sends what comes from the queue until ctx ends, and a sign of life often enough for a reader that waits for timeout.
func (w *frameWriter) run(ctx context.Context, queue <-chan *message, timeout time.Duration) error {
	beat := time.Tick(max(timeout/beatsPerTimeout, time.Millisecond))
	for {
		var m *message
		select {
		case <-ctx.Done():
			return nil
		case <-beat:
		case m = <-queue:
		}
		if err := w.write(m); err != nil {
			return err
		}
		if m != nil && m.Answer != nil { // a request's payload stays its caller's
			disk.Recycle(m.payload)
		}
	}
}

// A frameReader receives messages.
type frameReader struct {
	in      *bufio.Reader
	encoded bytes.Buffer
	decoder *gob.Decoder
}

func newFrameReader(in *bufio.Reader) *frameReader {
	r := &frameReader{in: in}
	r.decoder = gob.NewDecoder(&r.encoded)
	return r
}

// read returns the next message. However the input ends, that is io.EOF.
func (r *frameReader) read() (*message, error) {
	var header [frameHeaderSize]byte
	for header == [frameHeaderSize]byte{} {
		if _, err := io.ReadFull(r.in, header[:]); err != nil {
			return nil, io.EOF
		}
	}
	messageSize, payloadSize, packed := binary.BigEndian.Uint32(header[:]), binary.BigEndian.Uint32(header[4:]), header[8]
	if messageSize > maxMessage || payloadSize > copyside.MaxPayload || packed > 1 {
		return nil, garbled(errors.New("a frame that is too long, or of no known kind"))
	}
	r.encoded.Reset()
	if _, err := io.CopyN(&r.encoded, r.in, int64(messageSize)); err != nil {
		return nil, io.EOF
	}
	m := &message{}
	if err := r.decoder.Decode(m); err != nil {
		return nil, garbled(errors.New(err.Error())) // gob's io.EOF is not the input's
	}
	m.payload = disk.NewBuffer(int(payloadSize))
	if _, err := io.ReadFull(r.in, m.payload); err != nil {
		return nil, io.EOF
	}
	if packed == 0 {
		return m, nil
	}
	decoder, err := unpacker()
	if err != nil {
		return nil, err
	}
	if m.payload, err = decoder.DecodeAll(m.payload, nil); err != nil {
		return nil, garbled(err)
	}
	return m, nil
}
