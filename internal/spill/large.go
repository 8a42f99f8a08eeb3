package spill

import (
	"encoding/binary"
	"os"
)

// largeValue is the length from which a value stays out of the runs, for a
// merge holds an entry of each in memory.
const largeValue = 128 << 10

// The last byte of a stored value gives its form.
const (
	inline byte = iota
	elsewhere
)

// largeValues is a file of such values, end to end.
type largeValues struct {
	file *os.File
	size int64
}

// put returns the value itself, or where it has been written.
func (l *largeValues) put(value []byte) (stored []byte, form byte, err error) {
	if len(value) < largeValue {
		return value, inline, nil
	}
	if l.file == nil {
		if l.file, err = TempFile(); err != nil {
			return nil, 0, err
		}
	}
	stored = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(l.size)), uint64(len(value)))
	_, err = l.file.WriteAt(value, l.size)
	l.size += int64(len(value))
	return stored, elsewhere, err
}

// get takes what put returned, with the form after it.
func (l *largeValues) get(stored []byte) ([]byte, error) {
	if last := len(stored) - 1; stored[last] == inline {
		return stored[:last:last], nil
	}
	value := make([]byte, binary.LittleEndian.Uint64(stored[8:]))
	_, err := l.file.ReadAt(value, int64(binary.LittleEndian.Uint64(stored)))
	return value, err
}

func (l *largeValues) close() {
	if l.file != nil {
		_ = l.file.Close() // it has no name, and nothing is lost
	}
	*l = largeValues{}
}
