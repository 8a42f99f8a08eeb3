package disk

import "sync"

// rangeBuffers spares the garbage collector a cycle for every few ranges.
var rangeBuffers = sync.Pool{New: func() any { return new([RangeSize]byte) }}

// NewBuffer returns up to RangeSize bytes, which may hold anything.
func NewBuffer(size int) []byte {
	if size <= RangeSize/2 {
		return make([]byte, size)
	}
	buffer, _ := rangeBuffers.Get().(*[RangeSize]byte)
	return buffer[:size]
}

// Recycle offers NewBuffer a buffer that nothing will use again.
func Recycle(buffer []byte) {
	if cap(buffer) == RangeSize {
		rangeBuffers.Put((*[RangeSize]byte)(buffer[:RangeSize]))
	}
}
