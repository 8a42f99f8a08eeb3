package wire

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// flushAfter is the longest that a record waits in a Writer.
const flushAfter = 20 * time.Millisecond

// ErrClosed means that nothing reads the output any more.
var ErrClosed = errors.New("stdout is closed")

// A Style says how a Writer spells its output.
type Style struct {
	Framing  Framing
	Text     bool // the view for people, in place of records
	Colour   bool
	Compress bool
	Terminal bool // a person reads it, and nothing keeps it
}

// A Writer writes a stream of records. Its methods may be called at the same
// time, and block while the reader stalls. After one error, all fail.
type Writer struct {
	style Style

	mu    sync.Mutex
	out   *bufio.Writer
	zstd  *zstd.Encoder
	timer *time.Timer // runs while out holds bytes
	err   error
}

// NewWriter returns a Writer, which must be closed.
func NewWriter(out io.Writer, style Style) *Writer {
	w := &Writer{style: style}
	if style.Compress {
		// Zero frames make even an empty stream a zstd file.
		w.zstd, w.err = zstd.NewWriter(&skipping{out, len(zstdMagic)}, zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		if w.err == nil {
			// The frame starts at once, so that it is unfinished even if we are killed before the first record.
			_, w.err = io.WriteString(out, zstdMagic)
		}
		out = w.zstd
	}
	w.out = bufio.NewWriterSize(out, 64<<10)
	return w
}

// skipping is a writer that leaves out the first bytes, which have been sent ahead.
type skipping struct {
	out  io.Writer
	left int
}

func (s *skipping) Write(p []byte) (int, error) {
	skipped := min(s.left, len(p))
	s.left -= skipped
	n, err := s.out.Write(p[skipped:])
	return skipped + n, err
}

// OnTerminal reports whether the output goes to a terminal.
func (w *Writer) OnTerminal() bool { return w.style.Terminal }

// Print writes one difference.
func (w *Writer) Print(d Difference) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	buf := w.out.AvailableBuffer()
	if f, ok := d.(File); ok && w.style.Framing == Paths {
		buf = f.appendBare(buf)
	} else if w.style.Text {
		buf = appendText(buf, d, w.style.Colour)
	} else {
		buf = append(d.AppendJSON(buf), '\n')
	}
	_, err := w.write(buf)
	return err
}

// Write writes entries that have their terminators already.
func (w *Writer) Write(entries []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(entries)
}

func (w *Writer) write(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	if w.timer == nil {
		// The next call reports an error that the timer meets.
		w.timer = time.AfterFunc(flushAfter, func() { _ = w.Flush() })
	}
	var n int
	n, w.err = w.out.Write(p)
	return n, w.err
}

// Flush sends on all that has been written.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush()
}

func (w *Writer) flush() error {
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	if w.err == nil {
		w.err = w.out.Flush()
	}
	if w.err == nil && w.zstd != nil {
		w.err = w.zstd.Flush()
	}
	return w.err
}

// Close ends the stream: with an error record, if incomplete isn't nil.
func (w *Writer) Close(incomplete *Incomplete) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if incomplete != nil {
		_, _ = w.write(w.ending(incomplete)) // flush returns the error
	}
	err := w.flush()
	if err == nil && w.zstd != nil {
		err = w.zstd.Close()
	}
	w.err = errors.Join(err, os.ErrClosed)
	return err
}

func (w *Writer) ending(incomplete *Incomplete) []byte {
	if w.style.Text {
		return []byte("! incomplete: " + Escape(incomplete.Message) + "\n")
	}
	// Among bare paths the record gets no NUL either, so it is never a whole entry.
	return append(incomplete.appendJSON(nil), '\n')
}
