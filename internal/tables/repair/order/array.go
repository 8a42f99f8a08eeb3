package order

import (
	"cmp"
	"errors"
	"math"

	"syncpipe/internal/spill"
)

var errTooMany = errors.New("too many records depend on each other to put them in order; repair fewer tables at a time")

// An array is a slice of structs whose fields are numbers, paged to disk. Its
// entries count from 1, so that 0 can mean none. A field has 32 bits: most of
// the time goes on pages that aren't in memory, and this halves their number.
type array struct {
	ints   *spill.Ints
	fields int
	len    int64
	// overflow is errTooMany once a number hasn't fitted.
	overflow error
}

func newArray(fields, memory int) *array { return &array{ints: spill.NewInts(memory), fields: fields} }

func (a *array) get(entry int64, field int) int64 {
	index, shift := a.locate(entry, field)
	return int64(int32(a.ints.Get(index) >> shift))
}

func (a *array) set(entry int64, field int, n int64) {
	if n < math.MinInt32 || n > math.MaxInt32 {
		a.overflow = errTooMany
		return
	}
	index, shift := a.locate(entry, field)
	otherHalf := a.ints.Get(index) &^ (math.MaxUint32 << shift)
	a.ints.Set(index, otherHalf|(n&math.MaxUint32)<<shift)
}

// locate returns which of the ints has a field, and at which bit it starts there.
func (a *array) locate(entry int64, field int) (index, shift int64) {
	place := entry*int64(a.fields) + int64(field)
	return place / 2, place % 2 * 32
}

func (a *array) add(entry int64, field int, n int64) { a.set(entry, field, a.get(entry, field)+n) }

// push appends an entry with these first fields, and returns its number.
func (a *array) push(fields ...int64) int64 {
	a.len++
	for field, n := range fields {
		a.set(a.len, field, n)
	}
	return a.len
}

// pop removes the last entry, and returns its first field.
func (a *array) pop() int64 {
	a.len--
	return a.get(a.len+1, 0)
}

func (a *array) err() error { return cmp.Or(a.overflow, a.ints.Err()) }

func (a *array) close() { a.ints.Close() }
