package spill

import (
	"bytes"
	"os"
)

// A Log keeps byte strings under the numbers 0, 1, 2 and so on, in a temporary
// file once they outgrow its budget of memory. It is for one goroutine at a time.
type Log struct {
	budget int
	count  int64
	// starts has where each string starts, and after the last, where the next will.
	starts *Ints
	file   *os.File
	saved  int64  // bytes in the file
	tail   []byte // the strings after those
}

// NewLog returns a Log that holds about budget bytes in memory.
func NewLog(budget int) *Log { return &Log{budget: budget / 2, starts: NewInts(budget / 2)} }

// Len is the number of strings.
func (l *Log) Len() int64 { return l.count }

// Add stores a copy of a string, and returns its number.
func (l *Log) Add(data []byte) (int64, error) {
	if len(l.tail)+len(data) <= l.budget {
		l.tail = append(l.tail, data...)
	} else if err := l.save(data); err != nil {
		return 0, writeError(err)
	}
	l.count++
	l.starts.Set(l.count, l.saved+int64(len(l.tail)))
	return l.count - 1, l.starts.Err()
}

// save moves the tail to the file, with one more string after it.
func (l *Log) save(data []byte) (err error) {
	if l.file == nil {
		if l.file, err = TempFile(); err != nil {
			return err
		}
	}
	if _, err := l.file.WriteAt(l.tail, l.saved); err != nil {
		return err
	}
	if _, err := l.file.WriteAt(data, l.saved+int64(len(l.tail))); err != nil {
		return err
	}
	l.saved += int64(len(l.tail) + len(data))
	l.tail = l.tail[:0]
	return nil
}

// Get returns a copy of a string.
func (l *Log) Get(number int64) ([]byte, error) {
	start, end := l.starts.Get(number), l.starts.Get(number+1)
	if err := l.starts.Err(); err != nil {
		return nil, err
	}
	if start >= l.saved {
		return bytes.Clone(l.tail[start-l.saved : end-l.saved]), nil
	}
	data := make([]byte, end-start)
	_, err := l.file.ReadAt(data, start)
	return data, readError(err)
}

// Close frees the memory and the disk space.
func (l *Log) Close() {
	if l.file != nil {
		_ = l.file.Close() // it has no name, and nothing is lost
	}
	l.starts.Close()
	l.file, l.tail = nil, nil
}
