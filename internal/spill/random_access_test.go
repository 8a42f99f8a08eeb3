package spill

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// tinyBudget sends nearly everything to the file.
const tinyBudget = 4 * pageBytes

func TestIntsAgreeWithAMap(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 1)), map[int64]int64{}
	ints := NewInts(tinyBudget)
	defer ints.Close()
	for range 20000 {
		index := random.Int64N(5000)
		if got := ints.Get(index); got != want[index] || ints.Err() != nil {
			t.Fatalf("at %d: got %d, want %d; error %v", index, got, want[index], ints.Err())
		}
		if random.IntN(2) == 0 {
			want[index] = int64(random.Uint64())
			ints.Set(index, want[index])
		}
	}
}

func TestMapAgreesWithAMap(t *testing.T) {
	random, want := rand.New(rand.NewPCG(2, 2)), map[Hash]int64{}
	m := NewMap(tinyBudget)
	defer m.Close()
	for step := range int64(20000) {
		key := HashOf([]byte(strconv.Itoa(random.IntN(5000))))
		wanted, known := want[key]
		if got, found := m.Get(key); got != wanted || found != known || m.Err() != nil {
			t.Fatalf("step %d: got %d, %t; want %d, %t; error %v", step, got, found, wanted, known, m.Err())
		}
		want[key] = step
		m.Put(key, step)
	}
	if m.Len() != int64(len(want)) {
		t.Errorf("got %d keys, want %d", m.Len(), len(want))
	}
}

func TestLogGivesBackEachString(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	log := NewLog(tinyBudget)
	defer log.Close()
	var want [][]byte
	for i := range 1000 {
		want = append(want, bytes.Repeat([]byte{byte(i)}, random.IntN(3)*random.IntN(tinyBudget/2)))
		if number, err := log.Add(want[i]); number != int64(i) || err != nil {
			t.Fatalf("got the number %d, want %d; error %v", number, i, err)
		}
		earlier := random.IntN(i + 1)
		if got, err := log.Get(int64(earlier)); !bytes.Equal(got, want[earlier]) || err != nil {
			t.Fatalf("string %d differs; error %v", earlier, err)
		}
	}
}

func TestMapReportsAMissingTemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	m := NewMap(tinyBudget)
	defer m.Close()
	for i := range 2000 {
		m.Put(HashOf([]byte(strconv.Itoa(i))), 1)
	}
	if err := m.Err(); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got the error %v", err)
	}
}
