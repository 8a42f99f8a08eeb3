package disk

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// Between machines a large file travels in ranges, in any order and through any
// number of processes, into a temporary file. Each range starts from a basis:
// what an interrupted run has left there, or else the target's older copy, or
// else zeros. Only the blocks that differ from the basis are sent.

// RangeSize is the length of each range but a file's last.
const RangeSize = 1 << 20

// A Basis says what the target has to build a file on.
type Basis struct {
	// Resumed says that an earlier run has left a temporary file, and Old that the target has an older copy.
	Resumed, Old bool
}

// A Range is a stretch of a large file.
type Range struct {
	File     File
	LoneFile bool
	HasHoles bool
	Basis    Basis
	Offset   int64
	// Seed varies the hashes of blocks, so that two which collide do so only in one try.
	Seed uint64
}

// Length returns the number of bytes in the range.
func (r *Range) Length() int { return int(min(RangeSize, r.File.Version.Size-r.Offset)) }

// blockSize is a power of two up to the square root of the file's size, which
// balances the hashes that are sent against the bytes that a small change costs.
func (r *Range) blockSize() int {
	root := uint64(math.Sqrt(float64(r.File.Version.Size)))
	return 1 << (bits.Len64(min(max(root, 1<<10), 64<<10)) - 1)
}

func (r *Range) blocks() int { return (r.Length() + r.blockSize() - 1) / r.blockSize() }

func (r *Range) block(data []byte, i int) []byte {
	return data[i*r.blockSize() : min((i+1)*r.blockSize(), len(data))]
}

const blockHashSize = 8

// HashesSize returns the length of the range's hashes.
func (r *Range) HashesSize() int { return r.blocks() * blockHashSize }

// A Patch says how to turn the basis of a range into the source's bytes. Its blocks travel beside it.
type Patch struct {
	// Sent has a bit for each block, set if that is among those that travel.
	Sent []byte
	Sum  Sum
	// NextData is an offset before which only a hole follows the range's start.
	NextData int64
}

func (p *Patch) has(block int) bool { return p.Sent[block/8]&(1<<(block%8)) != 0 }

// Fits reports whether the patch is one for a range, with so many bytes of blocks.
func (p *Patch) Fits(r *Range, size int) bool {
	if len(p.Sent) != (r.blocks()+7)/8 {
		return false
	}
	for i := range r.blocks() {
		if p.has(i) {
			size -= min(r.blockSize(), r.Length()-i*r.blockSize())
		}
	}
	return size == 0
}

// ReadRange returns the blocks whose hashes differ from the basis's. No hashes stand for a basis of zeros.
func (s *Source) ReadRange(r Range, hashes []byte) (Patch, []byte, Outcome) {
	c := s.newCursor()
	defer c.close()
	data := NewBuffer(r.Length())
	patch := Patch{Sent: make([]byte, (r.blocks()+7)/8)}
	err := withFile(c, r.File, func(fd int) error {
		if r.HasHoles {
			patch.NextData = nextData(fd, r.Offset)
		}
		return readExactly(fd, data, r.Offset)
	})
	if err != nil {
		return Patch{}, nil, outcomeOf(err)
	}
	patch.Sum = sumOf(data, r.Offset)
	size := 0
	for i := range r.blocks() {
		block := r.block(data, i)
		if len(hashes) == 0 && isZero(block) {
			continue
		}
		if len(hashes) > 0 && xxh3.HashSeed(block, r.Seed) == binary.LittleEndian.Uint64(hashes[i*blockHashSize:]) {
			continue
		}
		patch.Sent[i/8] |= 1 << (i % 8)
		if isInPlace := size == i*r.blockSize(); !isInPlace {
			copy(data[size:], block)
		}
		size += len(block)
	}
	if size > len(data)/2 {
		return patch, data[:size], Outcome{}
	}
	// A few blocks shouldn't hold a whole range's memory while they travel.
	defer Recycle(data)
	return patch, bytes.Clone(data[:size]), Outcome{}
}

// BeginRanges makes sure that a file's temporary file is there, and has its size.
func (t *Target) BeginRanges(r Range) (Basis, Outcome) {
	w := t.newWriter(r.LoneFile)
	defer w.close()
	at, err := w.makeWay(r.File.Path)
	if err != nil {
		return Basis{}, outcomeOf(err)
	}
	var basis Basis
	if fd, old, err := openRegular(at, unix.O_RDONLY); err == nil {
		release(fd)
		basis.Old = old.Size > 0
	}
	temporary, left, err := openTemporary(at)
	// Another user's file would stay open to that user.
	basis.Resumed = err == nil && left.UID == t.user.UID
	if !basis.Resumed {
		release(temporary.file)
		if temporary, err = createTemporary(at); err != nil {
			return Basis{}, outcomeOf(err)
		}
	}
	defer release(temporary.file)
	if err := lock(temporary.file); err != nil {
		return Basis{}, outcomeOf(err)
	}
	return basis, outcomeOf(truncate(temporary.file, r.File.Version.Size))
}

// AbandonRanges removes the temporary file of a copy that has failed.
func (t *Target) AbandonRanges(r Range) {
	w := t.newWriter(r.LoneFile)
	defer w.close()
	if at, err := w.locate(r.File.Path); err == nil {
		w.discard(at.temporary())
	}
}

var errTampered = errors.New("something else has changed the target while the file was being sent")

func openRegular(at node, flags int) (int, Entry, error) {
	// Merely opening a device can have an effect.
	entry, err := at.stat()
	if err == nil && entry.format() != unix.S_IFREG {
		err = errTampered
	}
	if err != nil {
		return noFile, entry, err
	}
	fd, err := at.open(flags, 0)
	return fd, entry, err
}

// openTemporary refuses a file with a second name, which may lie outside the target.
func openTemporary(at node) (temporary node, entry Entry, err error) {
	temporary = at.temporary()
	if temporary.file, _, err = openRegular(temporary, unix.O_RDWR); err == nil {
		entry, err = temporary.stat()
	}
	if err == nil && entry.Links != 1 {
		err = errTampered
	}
	if err != nil {
		release(temporary.file)
		return at.temporary(), entry, fmt.Errorf("cannot open its temporary file: %w", err)
	}
	return temporary, entry, nil
}

// withRange runs use on a range's open temporary file.
func (t *Target) withRange(r *Range, use func(at node, temporary int) error) Outcome {
	defer t.pool.awaitRange()()
	w := t.newWriter(r.LoneFile)
	defer w.close()
	at, err := w.locate(r.File.Path)
	if err != nil {
		return outcomeOf(fmt.Errorf("cannot open its directory: %w", err))
	}
	temporary, _, err := openTemporary(at)
	if err != nil {
		return outcomeOf(err)
	}
	err = use(at, temporary.file)
	return outcomeOf(errors.Join(err, writeError(unix.Close(temporary.file))))
}

// readBasis fills data, and reports whether the bytes are those of the temporary file.
func readBasis(r *Range, at node, temporary int, data []byte) (inPlace bool, err error) {
	if r.Basis.Resumed {
		if err := readPadded(temporary, data, r.Offset); err != nil {
			return false, fmt.Errorf("cannot read its temporary file: %w", err)
		}
		if !isZero(data) {
			return true, nil
		}
	}
	if !r.Basis.Old {
		clear(data)
		return false, nil
	}
	old, _, err := openRegular(at, unix.O_RDONLY)
	if err == nil {
		defer release(old)
		err = readPadded(old, data, r.Offset)
	}
	if err != nil {
		return false, fmt.Errorf("cannot read the target's older copy: %w", err)
	}
	return false, nil
}

// readPadded fills a buffer, with zeros past the end of the file.
func readPadded(fd int, buffer []byte, offset int64) error {
	n, err := readAt(fd, buffer, offset)
	clear(buffer[n:])
	return err
}

// HashRange returns a hash of each block of a range's basis, or none if that is all zeros.
func (t *Target) HashRange(r Range) (hashes []byte, outcome Outcome) {
	outcome = t.withRange(&r, func(at node, temporary int) error {
		data := NewBuffer(r.Length())
		defer Recycle(data)
		_, err := readBasis(&r, at, temporary, data)
		if err != nil || isZero(data) {
			return err
		}
		for i := range r.blocks() {
			hashes = binary.LittleEndian.AppendUint64(hashes, xxh3.HashSeed(r.block(data, i), r.Seed))
		}
		return nil
	})
	return hashes, outcome
}

// WriteRange writes a range's basis, with the blocks of a patch that Fits.
func (t *Target) WriteRange(r Range, patch Patch, blocks []byte) Outcome {
	return t.withRange(&r, func(at node, temporary int) (err error) {
		data, inPlace := blocks, r.Basis.Resumed
		if len(blocks) < r.Length() || r.Basis.Resumed {
			data = NewBuffer(r.Length())
			defer Recycle(data)
			if inPlace, err = readBasis(&r, at, temporary, data); err != nil || inPlace && len(blocks) == 0 {
				return err
			}
			rest := bytes.NewBuffer(blocks)
			for i := range r.blocks() {
				if block := r.block(data, i); patch.has(i) {
					copy(block, rest.Next(len(block)))
				}
			}
		}
		if !inPlace && (r.HasHoles || t.transfer.Sparse) {
			return writeSparse(temporary, data, r.Offset)
		}
		return writeAt(temporary, data, r.Offset)
	})
}

// publishAssembled reads the temporary file back, and gives it its name if it is what the source has read.
func (w *writer) publishAssembled(ctx context.Context, at node, want *Entry, sum Sum) error {
	temporary, have, err := openTemporary(at)
	if err != nil {
		return err
	}
	defer release(temporary.file)
	if err := lock(temporary.file); err != nil {
		return err
	}
	got, err := w.target.pool.sumFile(ctx, temporary.file, have.Size)
	if err != nil {
		return fmt.Errorf("cannot read the copy back: %w", err)
	}
	if got != sum || have.Size != want.Size {
		w.discard(temporary)
		return errors.New("the copy's checksum is not the source's, so it was thrown away")
	}
	return w.publish(temporary, at, want)
}
