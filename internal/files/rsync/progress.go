package rsync

import (
	"bufio"
	"bytes"
	"io"
	"slices"
)

// WithProgress returns the call with advance told, about once a second and after
// each file, how many bytes further rsync has come.
func (call Call) WithProgress(advance func(bytes int64)) Call {
	// Unlike --progress, this prints no bare names, which could be taken for items.
	call.Args = slices.Concat(call.Args, []string{"--info=progress2"})
	call.progress = advance
	return call
}

// withoutProgress returns rsync's output less its reports of progress, which go to advance.
func withoutProgress(stdout io.Reader, advance func(bytes int64)) io.Reader {
	if advance == nil {
		return stdout
	}
	return &progressFilter{in: bufio.NewReaderSize(stdout, 64<<10), advance: advance}
}

// A progressFilter takes out reports such as "\r  1,234,567  12%  9.87MB/s  0:00:03  ". One
// ends at a newline, or at the next. A carriage return in a name is always escaped.
type progressFilter struct {
	in      *bufio.Reader
	advance func(bytes int64)

	inReport bool
	total    int64 // the highest that has been reported
}

func (f *progressFilter) Read(p []byte) (int, error) {
	for {
		if _, err := f.in.Peek(1); err != nil {
			return 0, err
		}
		ready, _ := f.in.Peek(f.in.Buffered())
		switch {
		case ready[0] == '\r':
			f.inReport = true
			f.readTotal()
		case f.inReport:
			f.inReport = ready[0] != '\n'
			_, _ = f.in.Discard(1) // it has been peeked at
		default:
			text, _, _ := bytes.Cut(ready, []byte("\r"))
			return f.in.Read(p[:min(len(p), len(text))])
		}
	}
}

// readTotal reads a report up to the end of its first number, whose digits are grouped as the locale has it.
func (f *progressFilter) readTotal() {
	_, _ = f.in.Discard(1) // the carriage return
	total, anyDigit := int64(0), false
	for b, err := f.in.ReadByte(); err == nil; b, err = f.in.ReadByte() {
		isDigit := '0' <= b && b <= '9'
		if isDigit {
			total, anyDigit = 10*total+int64(b-'0'), true
		} else if belongs := b == ',' || b == '.' || b == ' ' && !anyDigit; !belongs {
			_ = f.in.UnreadByte() // it has just been read
			break
		}
	}
	if total > f.total {
		f.advance(total - f.total)
		f.total = total
	}
}
