package spill

import (
	"strconv"
	"testing"
)

func BenchmarkSortOnDisk(b *testing.B) {
	value := make([]byte, 40)
	for b.Loop() {
		s := NewSorter(4 << 20)
		for n := range 200_000 {
			if err := s.Add([]byte(strconv.Itoa(n*7919%200_000)), value); err != nil {
				b.Fatal(err)
			}
		}
		for _, err := range s.All() {
			if err != nil {
				b.Fatal(err)
			}
		}
		s.Close()
	}
}
