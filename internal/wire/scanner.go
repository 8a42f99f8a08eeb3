package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Framing is the byte that ends each entry of a stream.
type Framing byte

// Lines holds records, Paths bare paths.
const (
	Lines Framing = '\n'
	Paths Framing = 0
)

// Place names an entry by its number, for messages.
func (f Framing) Place(n int64) string {
	if f == Paths {
		return fmt.Sprintf("entry %d", n)
	}
	return fmt.Sprintf("line %d", n)
}

const (
	readSize  = 256 << 10
	zstdMagic = "\x28\xb5\x2f\xfd"
	gzipMagic = "\x1f\x8b"
)

// A Scanner splits a stream, plain or compressed, into its entries.
type Scanner struct {
	source     io.Reader
	in         *bufio.Reader // nil until the first read, which may block
	framing    Framing
	limit      int
	line       int64
	watch      func(entry []byte, err error)
	failure    atomic.Pointer[Incomplete]
	hadRecords atomic.Bool
}

// NewScanner returns a Scanner that refuses entries longer than limit bytes.
func NewScanner(r io.Reader, framing Framing, limit int) *Scanner {
	return &Scanner{source: r, framing: framing, limit: limit}
}

// Framing returns the framing that s reads.
func (s *Scanner) Framing() Framing { return s.framing }

// Line is the number of the entry last returned, counted from 1.
func (s *Scanner) Line() int64 { return s.line }

// Watch has Next show each of its results to f. It must be called before the first.
func (s *Scanner) Watch(f func(entry []byte, err error)) { s.watch = f }

// ErrorRecord returns the latest that a stage has written into the stream, or nil. It may be called during Next.
func (s *Scanner) ErrorRecord() *Incomplete { return s.failure.Load() }

// HadRecords reports whether anything but error records has come. It may be called during Next.
func (s *Scanner) HadRecords() bool { return s.hadRecords.Load() }

// Next returns the next entry without its terminator, valid until the next
// call. An empty entry ends a batch, and io.EOF the stream.
func (s *Scanner) Next() ([]byte, error) {
	entry, err := s.next()
	switch {
	case err != nil:
		if record, ok := errors.AsType[*Incomplete](err); ok {
			s.failure.Store(record)
		}
	case s.framing == Lines && hasPrefix(entry, `{"kind":"error"`):
		s.failure.Store(AsIncomplete(entry))
	case len(entry) > 0 && !s.hadRecords.Load():
		s.hadRecords.Store(true)
	}
	if s.watch != nil {
		s.watch(entry, err)
	}
	return entry, err
}

func (s *Scanner) next() ([]byte, error) {
	if s.in == nil {
		if err := s.open(); err != nil {
			return nil, err
		}
	}
	s.line++
	entry, err := s.in.ReadSlice(byte(s.framing))
	if err != nil {
		entry, err = s.readRest(entry, err)
	}
	if err == nil {
		entry = entry[:len(entry)-1]
	}
	switch {
	case len(entry) > s.limit:
		return nil, s.errorf("the record is longer than %s; raise the limit with --max-record", humanize.IBytes(uint64(s.limit)))
	case err == nil && s.isBlank(entry):
		return nil, nil
	case err == nil:
		return entry, nil
	case errors.Is(err, io.EOF):
		return s.unterminated(entry)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, s.errorf("the compressed input is cut short")
	}
	return nil, s.errorf("cannot read the input: %w", err)
}

// readRest gathers an entry that is longer than the buffer, up to the limit.
func (s *Scanner) readRest(piece []byte, err error) ([]byte, error) {
	var pieces [][]byte
	for size := len(piece); errors.Is(err, bufio.ErrBufferFull) && size <= s.limit; size += len(piece) {
		pieces = append(pieces, bytes.Clone(piece))
		piece, err = s.in.ReadSlice(byte(s.framing))
	}
	return bytes.Join(append(pieces, piece), nil), err
}

func (s *Scanner) isBlank(entry []byte) bool {
	return len(entry) == 0 || s.framing == Lines && entry[0] <= ' ' && len(bytes.TrimSpace(entry)) == 0
}

// unterminated judges what stands between the last terminator and the end.
func (s *Scanner) unterminated(entry []byte) ([]byte, error) {
	if s.isBlank(entry) {
		return nil, io.EOF
	}
	if s.framing == Lines {
		// Editors leave out the last newline, and a whole object has lost nothing.
		if isObject(entry) {
			return entry, nil
		}
	} else if incomplete := AsIncomplete(entry); incomplete != nil {
		return nil, incomplete
	} else if entry[0] == '{' && bytes.HasSuffix(entry, []byte("\n")) {
		return nil, s.errorf("want NUL-terminated paths, got lines; give -0 to every stage or to none")
	}
	if s.framing == Lines && bytes.IndexByte(entry, 0) >= 0 {
		return nil, s.errorf("want lines, got NUL-terminated paths; give -0 to every stage or to none")
	}
	if s.framing == Lines && bytes.Contains(entry, []byte("}\r{")) {
		return nil, s.errorf("the lines end in CR alone; want LF or CRLF")
	}
	return nil, s.errorf("the input is cut short: %s has no end", excerpt(entry))
}

func (s *Scanner) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", s.framing.Place(s.line), fmt.Errorf(format, args...))
}

func (s *Scanner) open() error {
	in := bufio.NewReaderSize(s.source, readSize)
	if startsWith(in, zstdMagic) {
		// One block at a time: it needs no goroutine, and waits for no more input than it must.
		dec, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		in = bufio.NewReaderSize(dec, readSize)
	} else if s.framing == Lines && startsWith(in, gzipMagic) {
		dec, err := gzip.NewReader(in)
		if err != nil {
			return fmt.Errorf("%s: the compressed input is cut short or damaged: %w", s.framing.Place(1), err)
		}
		in = bufio.NewReaderSize(dec, readSize)
	}
	if s.framing == Lines && (startsWith(in, "\xef\xbb\xbf") || startsWith(in, "\xff\xfe") || startsWith(in, "\xfe\xff")) {
		in = bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), readSize)
	}
	s.in = in
	return nil
}

// startsWith looks one byte further at a time, so that a short first record
// isn't held back.
func startsWith(in *bufio.Reader, prefix string) bool {
	for n := 1; n <= len(prefix); n++ {
		if head, _ := in.Peek(n); string(head) != prefix[:n] {
			return false
		}
	}
	return true
}
