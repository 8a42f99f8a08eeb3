package dumpfile

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"

	"syncpipe/internal/spill"
)

// A File is a source that may have to be read twice.
type File struct {
	// Name is for messages.
	Name string
	// MaxLine is the most bytes that a line may have.
	MaxLine int
	In      *os.File

	// again and start say where a second reading finds the bytes.
	again *os.File
	start int64
}

// Read returns a Reader for the only reading.
func (f *File) Read(ctx context.Context) *Reader {
	return NewReader(untilDone(ctx, f.In), f.MaxLine)
}

// ReadFirst returns a Reader for the first of two readings. What comes from a pipe is kept in TMPDIR until Close.
func (f *File) ReadFirst(ctx context.Context) (*Reader, error) {
	info, err := f.In.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		f.again = f.In
		f.start, err = f.In.Seek(0, io.SeekCurrent)
		return f.Read(ctx), err
	}
	f.again, err = spill.TempFile()
	if err != nil {
		return nil, fmt.Errorf("cannot keep a copy of %s: %w", f.Name, err)
	}
	return NewReader(io.TeeReader(untilDone(ctx, f.In), f.again), f.MaxLine), nil
}

// ReadAgain returns a Reader for the second reading, once the first has ended.
func (f *File) ReadAgain(ctx context.Context) *Reader {
	return NewReader(untilDone(ctx, io.NewSectionReader(f.again, f.start, math.MaxInt64-f.start)), f.MaxLine)
}

// Close closes the file, and frees any copy of it.
func (f *File) Close() {
	if f.again != nil && f.again != f.In {
		_ = f.again.Close()
	}
	_ = f.In.Close() // it was only read
}

// untilDone returns a reader that gives up when ctx ends. A read of a silent pipe can't
// itself be interrupted, so it is left to a goroutine, which ends with the process at the latest.
func untilDone(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		_, err := io.CopyBuffer(writer, struct{ io.Reader }{in}, make([]byte, 256<<10))
		writer.CloseWithError(err)
	}()
	return reader
}
