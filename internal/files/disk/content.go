package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// A file of largeFile bytes gets a worker of its own.
	largeFile = 4 << 20
	// Up to tinyFile bytes, a read and a write cost less than a copy in the kernel, and there are few blocks to share.
	tinyFile = 16 << 10
	// kernelStep is how much the kernel copies between two reports of progress.
	kernelStep = 8 << 20
	// pageSize is the smallest hole that is made.
	pageSize = 4096

	smallBuffer = 64 << 10
	largeBuffer = 512 << 10
)

var smallBuffers = sync.Pool{New: func() any { return new([smallBuffer]byte) }}

// LocalContent copies files from a source on the target's machine.
type LocalContent struct {
	Source *Source
	// Throttle, if set, waits until so many bytes may be copied.
	Throttle func(ctx context.Context, bytes int) error
	// Progress is told of the bytes that have been dealt with, holes included.
	Progress func(bytes int64)
}

func (l *LocalContent) copyFile(ctx context.Context, from *cursor, w *writer, item *Item, at node, replaces bool, addWorker func()) error {
	if item.Entry.Size >= largeFile {
		addWorker()
		defer w.target.pool.awaitLarge()()
	}
	fill := func(to int) error {
		return withFile(from, item.File(), func(from int) error {
			c := fileCopy{local: l, target: w.target, entry: &item.Entry, to: to, from: from}
			return c.run(ctx)
		})
	}
	if item.Followed && item.Entry.Size >= largeFile {
		return w.writeNamed(at, &item.Entry, fill) // the finder sees a file with a name grow, and takes that for progress
	}
	return w.writeFile(at, replaces, &item.Entry, fill)
}

// A fileCopy fills an empty file from another.
type fileCopy struct {
	local    *LocalContent
	target   *Target
	entry    *Entry
	to, from int
}

func (c *fileCopy) run(ctx context.Context) error {
	size := c.entry.Size
	// For a small file a failed try costs too much, and copy_file_range shares blocks too where it can.
	if size >= largeFile && !c.target.transfer.Sparse && reflink(c.to, c.from) == nil {
		c.local.Progress(size)
		return nil
	}
	if !c.target.keepsHoles(c.entry) {
		return c.copyExtent(ctx, 0, size)
	}
	for offset := int64(0); offset < size; {
		start, end := offset, size
		if c.entry.HasHoles {
			start = min(nextData(c.from, offset), size)
			end = min(nextHole(c.from, start), size)
		}
		c.local.Progress(start - offset)
		if err := c.copyExtent(ctx, start, end); err != nil {
			return err
		}
		offset = end
	}
	return truncate(c.to, size)
}

func (c *fileCopy) copyExtent(ctx context.Context, offset, end int64) error {
	// To find runs of zeros, and to keep to a rate, the bytes have to pass through here.
	inKernel := c.entry.Size > tinyFile && !c.target.transfer.Sparse && c.local.Throttle == nil && !c.target.noKernelCopy.Load()
	for inKernel && offset < end && ctx.Err() == nil {
		n, err := copyInKernel(c.to, c.from, offset, int(min(end-offset, kernelStep)))
		if isUnsupported(err) || errors.Is(err, unix.EXDEV) || errors.Is(err, unix.EINVAL) {
			c.target.noKernelCopy.Store(true)
		}
		if err != nil || n == 0 {
			break // reading and writing will either work, or tell which side is at fault
		}
		offset += int64(n)
		c.local.Progress(int64(n))
	}
	if offset == end {
		return nil
	}
	small, _ := smallBuffers.Get().(*[smallBuffer]byte)
	defer smallBuffers.Put(small)
	buffer := small[:]
	if end-offset >= largeFile && c.local.Throttle == nil {
		buffer = make([]byte, largeBuffer)
	}
	for offset < end {
		data := buffer[:min(int64(len(buffer)), end-offset)]
		if err := c.copyThrough(ctx, data, offset); err != nil {
			return err
		}
		offset += int64(len(data))
		c.local.Progress(int64(len(data)))
	}
	return nil
}

func (c *fileCopy) copyThrough(ctx context.Context, buffer []byte, offset int64) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if c.local.Throttle != nil {
		if err := c.local.Throttle(ctx, len(buffer)); err != nil {
			return err
		}
	}
	if err := readExactly(c.from, buffer, offset); err != nil {
		return err
	}
	if c.target.transfer.Sparse {
		return writeSparse(c.to, buffer, offset)
	}
	return writeAt(c.to, buffer, offset)
}

func (t *Target) keepsHoles(entry *Entry) bool { return entry.HasHoles || t.transfer.Sparse }

// writeWhole fills an empty file.
func (t *Target) writeWhole(fd int, data []byte, entry *Entry) error {
	if !t.keepsHoles(entry) {
		return writeAt(fd, data, 0)
	}
	if err := writeSparse(fd, data, 0); err != nil {
		return err
	}
	return truncate(fd, entry.Size)
}

// endless is an offset past the end of any file.
const endless = 1<<63 - 1

// nextData returns where the first data at or after an offset lies. A file system that can't tell has data everywhere.
func nextData(fd int, offset int64) int64 {
	start, err := unix.Seek(fd, offset, unix.SEEK_DATA)
	switch {
	case errors.Is(err, unix.ENXIO):
		return endless
	case err != nil:
		return offset
	}
	return max(start, offset)
}

func nextHole(fd int, offset int64) int64 {
	end, err := unix.Seek(fd, offset, unix.SEEK_HOLE)
	if err != nil || end <= offset {
		return endless
	}
	return end
}

// readAt reads less than a full buffer only at the end of the file.
func readAt(fd int, buffer []byte, offset int64) (int, error) {
	total := 0
	for total < len(buffer) {
		n, err := unix.Pread(fd, buffer[total:], offset+int64(total))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return total, err
		}
		total += n
	}
	return total, nil
}

func writeAt(fd int, data []byte, offset int64) error {
	for len(data) > 0 {
		n, err := unix.Pwrite(fd, data, offset)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err == nil && n == 0 {
			err = unix.EIO
		}
		if err != nil {
			return writeError(err)
		}
		data, offset = data[n:], offset+int64(n)
	}
	return nil
}

// writeSparse writes all but the pages of zeros, to a stretch of a file that holds nothing yet.
func writeSparse(fd int, data []byte, offset int64) error {
	start := 0 // of the bytes that are still to be written
	for page := 0; page < len(data); page += pageSize {
		end := min(page+pageSize, len(data))
		if !isZero(data[page:end]) {
			continue
		}
		if err := writeAt(fd, data[start:page], offset+int64(start)); err != nil {
			return err
		}
		start = end
	}
	return writeAt(fd, data[start:], offset+int64(start))
}

func isZero(data []byte) bool {
	return len(data) == 0 || data[0] == 0 && bytes.Equal(data[1:], data[:len(data)-1])
}

func truncate(fd int, size int64) error {
	return writeError(uninterrupted(func() error { return unix.Ftruncate(fd, size) }))
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the file: %w", err)
}
