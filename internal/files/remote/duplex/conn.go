// Package duplex lets two processes ask each other many questions at a time over one pair of pipes.
//
// What they send is compressed. Each keeps sending signs of life, so that the
// other's Watchdog can tell a slow answer from a dead connection.
package duplex

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	// linger lets messages share a packet, whose overhead is more than most of them.
	linger = 2 * time.Millisecond
	window = 1 << 20
)

// ErrGarbled means that what came does not follow the protocol.
var ErrGarbled = errors.New("it sent something that makes no sense")

// A message with neither question nor answer only shows that its sender lives.
type message[Q, A any] struct {
	ID       uint32 // 0 if no answer is expected
	Question *Q
	Answer   *A
}

// A Conn is one end. Questions are of type Q and answers of type A, both ways.
// Sending never blocks, so the callers must bound their open questions.
type Conn[Q, A any] struct {
	wake chan struct{}

	mu      sync.Mutex
	queued  bytes.Buffer
	encoder *gob.Encoder
	lastID  uint32
	open    map[uint32]chan *A
}

// New returns a Conn that queues what it is given until Write runs.
func New[Q, A any]() *Conn[Q, A] {
	c := &Conn[Q, A]{wake: make(chan struct{}, 1), open: map[uint32]chan *A{}}
	c.encoder = gob.NewEncoder(&c.queued)
	return c
}

// Ask sends a question. If the connection fails, no answer ever comes.
func (c *Conn[Q, A]) Ask(q Q) <-chan *A {
	answer := make(chan *A, 1)
	c.mu.Lock()
	c.lastID++
	for c.lastID == 0 || c.open[c.lastID] != nil { // the numbers have wrapped around
		c.lastID++
	}
	id := c.lastID
	c.open[id] = answer
	c.mu.Unlock()
	c.send(message[Q, A]{ID: id, Question: &q})
	return answer
}

// Tell sends a question that gets no answer.
func (c *Conn[Q, A]) Tell(q Q) { c.send(message[Q, A]{Question: &q}) }

func (c *Conn[Q, A]) send(m message[Q, A]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.encoder.Encode(&m); err != nil {
		panic(err) // a buffer takes everything, so Q or A is no type for gob
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Write sends what is queued until ctx ends, and a sign of life often enough
// for a reader that waits for timeout.
func (c *Conn[Q, A]) Write(ctx context.Context, out io.Writer, timeout time.Duration) error {
	var packed bytes.Buffer
	packer, err := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	var plain []byte
	beat := time.Tick(tick(timeout))
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-beat:
			c.send(message[Q, A]{})
			continue
		case <-c.wake:
		}
		time.Sleep(linger)
		c.mu.Lock()
		plain = append(plain[:0], c.queued.Next(c.queued.Len())...)
		c.mu.Unlock()
		_, err := packer.Write(plain)
		err = errors.Join(err, packer.Flush())
		if err == nil {
			_, err = packed.WriteTo(out)
		}
		if err != nil {
			return err
		}
	}
}

// Read hands out answers, and gives the questions to handle in their order,
// until in or handle fails. An end of in is io.EOF. handle must not wait for
// an answer; it may reply later, from any goroutine. A message may be limit
// bytes long.
func (c *Conn[Q, A]) Read(in io.Reader, limit int, handle func(q *Q, reply func(A)) error) error {
	unpacker, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return err
	}
	defer unpacker.Close()
	plain := &io.LimitedReader{R: unpacker}
	decoder := gob.NewDecoder(plain)
	for {
		var m message[Q, A]
		plain.N = int64(limit)
		err = decoder.Decode(&m)
		switch {
		case plain.N <= 0:
			return fmt.Errorf("%w: a message of over %d bytes", ErrGarbled, limit)
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return io.EOF
		case err != nil:
			return fmt.Errorf("%w: %w", ErrGarbled, err)
		case m.Question != nil:
			err = handle(m.Question, func(a A) { c.send(message[Q, A]{ID: m.ID, Answer: &a}) })
		case m.Answer != nil:
			err = c.deliver(m.ID, m.Answer)
		}
		if err != nil {
			return err
		}
	}
}

func (c *Conn[Q, A]) deliver(id uint32, a *A) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting := c.open[id]
	if waiting == nil {
		return fmt.Errorf("%w: an answer to no question", ErrGarbled)
	}
	delete(c.open, id)
	waiting <- a
	return nil
}
