package tables

import (
	"fmt"
	"slices"
	"testing"
)

func TestChunks(t *testing.T) {
	for _, c := range []struct {
		name       string
		sizes      []int
		most, room int
		want       string
	}{
		{"nothing", nil, 2, 10, "[]"},
		{"cut by number", []int{1, 1, 1, 1, 1}, 2, 10, "[[1 1] [1 1] [1]]"},
		{"cut by size", []int{4, 6, 1, 9, 1}, 100, 10, "[[4 6] [1 9] [1]]"},
		{"one that is too large comes alone", []int{1, 11, 1}, 100, 10, "[[1] [11] [1]]"},
	} {
		got := slices.Collect(Chunks(c.sizes, c.most, c.room, func(size int) int { return size }))
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}
