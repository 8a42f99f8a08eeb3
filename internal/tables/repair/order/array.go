package order

import "syncpipe/internal/spill"

// An array is a slice of structs whose fields are numbers, paged to disk. Its
// entries count from 1, so that 0 can mean none.
type array struct {
	ints   *spill.Ints
	fields int
	len    int64
}

func newArray(fields, memory int) *array { return &array{ints: spill.NewInts(memory), fields: fields} }

func (a *array) get(entry int64, field int) int64 {
	return a.ints.Get(entry*int64(a.fields) + int64(field))
}

func (a *array) set(entry int64, field int, n int64) {
	a.ints.Set(entry*int64(a.fields)+int64(field), n)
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

func (a *array) err() error { return a.ints.Err() }

func (a *array) close() { a.ints.Close() }
