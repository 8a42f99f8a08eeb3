package compare

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"syncpipe/internal/wire"
)

// A sighting is an entry where it was found.
type sighting struct {
	entry
	side *side
	name string
}

// content says how the contents of two entries of one type differ, or "".
func (c Criteria) content(ctx context.Context, d *dir, source, target *sighting) (wire.Reason, error) {
	switch source.fileType() {
	case wire.Regular:
		if source.size != target.size {
			return wire.WhySize, nil
		}
		compare, apart := sameBytes, source.side.far != nil || target.side.far != nil
		if apart {
			compare = sameSums
		}
		if c.Checksum && source.size > 0 && (apart || source.inode != target.inode) {
			// Copies, or every sighting of the walk would have to live on the heap.
			if same, err := compare(ctx, d.below(source.name), new(*source), new(*target)); !same {
				return wire.WhyChecksum, err
			}
		}
	case wire.Symlink:
		var links [2]string
		for i, s := range []*sighting{source, target} {
			var err error
			if links[i], err = s.readlink(); err != nil {
				return wire.WhyTarget, s.readFault(d.below(source.name), err)
			}
		}
		if links[0] != links[1] {
			return wire.WhyTarget, nil
		}
	case wire.Device:
		if source.rdev != target.rdev {
			return wire.WhyTarget, nil
		}
	case wire.Dir, wire.Special:
	}
	return "", nil
}

func (s *sighting) readlink() (string, error) {
	if s.side.items != nil {
		it := s.side.recall(s.name)
		return it.Target, it.TargetErr.orNil()
	}
	var buffer [unix.PathMax]byte
	var n int
	err := uninterrupted(func() (err error) {
		n, err = unix.Readlinkat(s.side.fd, s.side.prefix+s.name, buffer[:])
		return err
	})
	return string(buffer[:max(n, 0)]), err
}

// readFault returns nil where it is enough to say that the entry differs: it
// has changed since lstat, or it is a copy that the repair can replace unread.
func (s *sighting) readFault(path string, err error) error {
	if gone(err) || s.side.isTarget() && errors.Is(err, unix.EACCES) {
		return nil
	}
	return s.side.fault("read", path, err)
}

type bufferPair [2][64 << 10]byte

var bufferPairs = sync.Pool{New: func() any { return new(bufferPair) }}

// sameBytes compares the files themselves: both are at hand, so a hash would
// only cost time, and it can stop at the first difference.
func sameBytes(ctx context.Context, path string, source, target *sighting) (bool, error) {
	both := [2]*sighting{source, target}
	var opened [2]*os.File
	for i, s := range both {
		// Without O_NONBLOCK, a pipe put in the file's place would block for ever.
		file, _, err := s.side.open(s.name, unix.O_NONBLOCK)
		if err != nil {
			return false, s.readFault(path, err)
		}
		defer file.Close()
		opened[i] = file
	}
	buffers, _ := bufferPairs.Get().(*bufferPair)
	defer bufferPairs.Put(buffers)
	for ctx.Err() == nil {
		var blocks [2][]byte
		for i, file := range opened {
			n, err := io.ReadFull(file, buffers[i][:])
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return false, both[i].readFault(path, err)
			}
			blocks[i] = buffers[i][:n]
		}
		if same := bytes.Equal(blocks[0], blocks[1]); !same || len(blocks[0]) < len(buffers[0]) {
			return same, nil
		}
	}
	return false, context.Cause(ctx)
}

// sameSums is sameBytes for files on two machines, each of which hashes its own.
func sameSums(ctx context.Context, path string, source, target *sighting) (bool, error) {
	both := [2]*sighting{source, target}
	near, far := 0, 1
	if source.side.far != nil {
		near, far = far, near
	}
	var sums [2]string
	var errs [2]error
	await := both[far].side.far.startSum(both[far].name)
	sums[near], errs[near] = both[near].side.sum(ctx, both[near].name)
	sums[far], errs[far] = await()
	for i, err := range errs {
		if err != nil {
			return false, both[i].readFault(path, err)
		}
	}
	return sums[0] == sums[1], nil
}

func (s *side) sum(ctx context.Context, name string) (string, error) {
	file, _, err := s.open(name, unix.O_NONBLOCK)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffers, _ := bufferPairs.Get().(*bufferPair)
	defer bufferPairs.Put(buffers)
	hash := sha256.New()
	for ctx.Err() == nil {
		n, err := file.Read(buffers[0][:])
		hash.Write(buffers[0][:n])
		if errors.Is(err, io.EOF) {
			return string(hash.Sum(nil)[:digestSize]), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", context.Cause(ctx)
}
