package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"sync"
)

const (
	blockSize = 64 << 10
	sumSize   = 16
)

type block [blockSize]byte

var blocks = sync.Pool{New: func() any { return new(block) }}

func takeBlock() *block {
	b, _ := blocks.Get().(*block)
	return b
}

// readBlock returns less than a full block only at the end of the file.
func readBlock(file *os.File, into *block) ([]byte, error) {
	n, err := io.ReadFull(file, into[:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return into[:n], err
}

// SameBytes compares two files, up to their first difference. Each has an error of its own.
func SameBytes(ctx context.Context, a, b *os.File) (same bool, errA, errB error) {
	blockA, blockB := takeBlock(), takeBlock()
	defer blocks.Put(blockA)
	defer blocks.Put(blockB)
	for ctx.Err() == nil {
		bytesA, errA := readBlock(a, blockA)
		bytesB, errB := readBlock(b, blockB)
		switch {
		case errA != nil || errB != nil:
			return false, errA, errB
		case !bytes.Equal(bytesA, bytesB):
			return false, nil, nil
		case len(bytesA) < blockSize:
			return true, nil, nil
		}
	}
	return false, context.Cause(ctx), nil
}

// Sum returns a hash of a file's content, to compare with that of a file on another machine.
func (d *Dir) Sum(ctx context.Context, name string) (string, error) {
	file, err := d.OpenFile(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	buffer := takeBlock()
	defer blocks.Put(buffer)
	hash := sha256.New()
	for ctx.Err() == nil {
		data, err := readBlock(file, buffer)
		if err != nil {
			return "", err
		}
		hash.Write(data)
		if len(data) < blockSize {
			return string(hash.Sum(nil)[:sumSize]), nil
		}
	}
	return "", context.Cause(ctx)
}
