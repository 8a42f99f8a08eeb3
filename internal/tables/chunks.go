package tables

import "iter"

// keyOverhead covers a key column's name and casts in a statement.
const keyOverhead = 128

// Size is at most what a key of so many columns adds to a statement's condition.
func (k Key) Size(columns int) int { return 2*len(k) + columns*keyOverhead }

// Chunks cuts items into statements' worth, by number and by size. One that is too large comes alone.
func Chunks[T any](items []T, most, room int, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(items) > 0 {
			n, used := 1, size(items[0])
			for n < min(most, len(items)) && used+size(items[n]) <= room {
				used += size(items[n])
				n++
			}
			if !yield(items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}
