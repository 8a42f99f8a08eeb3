package disk

import (
	"context"
	"errors"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// A Sum is the hash of a file: those of its ranges, combined in any order. A range of zeros adds nothing.
type Sum struct {
	High, Low uint64
}

// Add combines the sum with that of another range.
func (s *Sum) Add(other Sum) { s.High, s.Low = s.High^other.High, s.Low^other.Low }

func sumOf(data []byte, offset int64) Sum {
	if isZero(data) {
		return Sum{}
	}
	hash := xxh3.Hash128Seed(data, uint64(offset))
	return Sum{hash.Hi, hash.Lo}
}

// sumFile reads no holes.
func (p *pool) sumFile(ctx context.Context, fd int, size int64) (Sum, error) {
	if size > smallBuffer {
		defer p.awaitLarge()()
	}
	var sum Sum
	buffer := NewBuffer(int(min(size, RangeSize)))
	defer Recycle(buffer)
	for offset := nextData(fd, 0); offset < size; offset = nextData(fd, offset+RangeSize) {
		offset -= offset % RangeSize
		n, err := readAt(fd, buffer, offset)
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return Sum{}, err
		}
		sum.Add(sumOf(buffer[:n], offset))
	}
	return sum, nil
}

// A Checksum is the Sum of a file, if it could be had. A file without one is copied, which tells what is wrong with it.
type Checksum struct {
	Sum   Sum
	Known bool
}

// SumFiles reads each file.
func (s *Source) SumFiles(ctx context.Context, asked []File) ([]Checksum, error) {
	sums := make([]Checksum, len(asked))
	return sums, s.pool.each(ctx, pathsOf(asked), s.newCursor, func(c *cursor, i int) {
		err := withFile(c, asked[i], func(fd int) (err error) {
			sums[i].Sum, err = s.pool.sumFile(ctx, fd, asked[i].Version.Size)
			return err
		})
		sums[i].Known = err == nil
	})
}

// SumCopies reads the target's copy of each file, if it has one of the same size.
func (t *Target) SumCopies(ctx context.Context, asked []File, loneFile bool) ([]Checksum, error) {
	sums := make([]Checksum, len(asked))
	return sums, t.pool.run(ctx, pathsOf(asked), func(func()) worker {
		w := t.newWriter(loneFile)
		return worker{do: func(i int) { sums[i] = w.sumCopy(ctx, asked[i]) }, close: w.close}
	})
}

func (w *writer) sumCopy(ctx context.Context, file File) Checksum {
	at, err := w.locate(file.Path)
	if err != nil {
		return Checksum{}
	}
	fd, old, err := openRegular(at, unix.O_RDONLY)
	if err != nil {
		return Checksum{}
	}
	defer release(fd)
	if old.Size != file.Version.Size {
		return Checksum{}
	}
	sum, err := w.target.pool.sumFile(ctx, fd, old.Size)
	return Checksum{sum, err == nil}
}

func pathsOf(all []File) []string {
	paths := make([]string, len(all))
	for i, file := range all {
		paths[i] = file.Path
	}
	return paths
}
