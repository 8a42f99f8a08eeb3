package idlog

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var testKey = Key{Unit: "logs", Index: "uuid", Shard: 1}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path, position string, wantResumed bool) *Log {
	t.Helper()
	log, resumed, err := Open(path, position)
	check(t, err)
	t.Cleanup(log.Close)
	if resumed != wantResumed {
		t.Fatalf("at %q: resumed is %v", position, resumed)
	}
	return log
}

// findGone narrows a span down as a feed does, with a map in the place of the server.
func findGone(t *testing.T, log *Log, span Span, server map[int64]Entry, gone map[int64]Entry) {
	t.Helper()
	parts, err := log.Split(testKey, span, 7)
	check(t, err)
	next, live := span.From, int64(0)
	for _, part := range parts {
		if part.From != next || part.Live == 0 {
			t.Fatalf("%v was cut into %v", span, parts)
		}
		next, live = part.To+1, live+part.Live
		var count int64
		for seqNo := part.From; seqNo <= part.To; seqNo++ {
			if _, found := server[seqNo]; found {
				count++
			}
		}
		if count == 0 {
			check(t, log.Remove(testKey, part, func(entries []Entry) {
				for _, entry := range entries {
					gone[entry.SeqNo] = entry
				}
			}))
		} else if count < part.Live {
			findGone(t, log, part, server, gone)
		}
	}
	if next != span.To+1 || live != span.Live {
		t.Fatalf("%v was cut into %v", span, parts)
	}
}

func TestNamesExactlyWhatHasGone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(t.TempDir(), "ids")
	log := open(t, path, "", false)
	check(t, log.Start(testKey, "history"))
	server, seqNo := map[int64]Entry{}, int64(-1)
	for round := range 30 {
		var added []Entry
		for range 1 + random.IntN([]int{5, 3000}[round%2]) {
			seqNo += 1 + random.Int64N(2)
			server[seqNo] = Entry{seqNo, fmt.Sprint("id", seqNo), []string{"", "é"}[random.IntN(2)]}
			added = append(added, server[seqNo])
		}
		check(t, log.Append(testKey, added))
		want, got := map[int64]Entry{}, map[int64]Entry{}
		first, length := random.Int64N(seqNo+1), random.Int64N(3000)
		for _, number := range slices.Sorted(maps.Keys(server)) {
			if random.IntN(300) == 0 || (round%3 == 2 && number >= first && number < first+length) {
				want[number] = server[number]
				delete(server, number)
			}
		}
		findGone(t, log, log.Whole(testKey), server, got)
		if !maps.Equal(got, want) {
			t.Fatalf("round %d: %d were named, and %d have gone", round, len(got), len(want))
		}
		for _, entry := range added[:min(len(added), 50)] {
			if _, stays := server[entry.SeqNo]; log.Has(testKey, entry) != stays {
				t.Fatalf("round %d: Has(%v) is not %v", round, entry, stays)
			}
		}
		check(t, log.MarkChecked(testKey, seqNo))
		if round%7 == 6 {
			check(t, log.compact())
		}
		log.Close()
		log = open(t, path, log.Position(), true)
		if progress, _ := log.Progress(testKey); progress != (Progress{"history", seqNo, seqNo}) {
			t.Fatalf("round %d: %+v, want %d", round, progress, seqNo)
		}
	}
}

func TestPositionOfAnotherFutureIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ids")
	log := open(t, path, "", false)
	check(t, log.Start(testKey, "history"))
	early := log.Position()
	check(t, log.Append(testKey, []Entry{{ID: "a"}}))
	late := log.Position()
	log.Close()
	log = open(t, path, early, true)
	check(t, log.Append(testKey, []Entry{{ID: "b"}}))
	log.Close()
	if units := open(t, path, late, false).Units(); len(units) > 0 {
		t.Errorf("it still has %v", units)
	}
}

func TestNoDamageGoesUnnoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ids")
	log := open(t, path, "", false)
	check(t, log.Start(testKey, "history"))
	check(t, log.Append(testKey, []Entry{{0, "a", ""}, {1, "b", "r"}}))
	check(t, log.Remove(testKey, Span{}, func([]Entry) {}))
	position := log.Position()
	log.Close()
	whole, err := os.ReadFile(path)
	check(t, err)
	for i := range whole {
		damaged := slices.Clone(whole)
		damaged[i] ^= 0x41
		check(t, os.WriteFile(path, damaged, 0o600))
		log, resumed, err := Open(path, position)
		check(t, err)
		if resumed {
			if _, err := log.Split(testKey, log.Whole(testKey), 2); !errors.Is(err, ErrDamaged) {
				t.Errorf("byte %d: got %v", i, err)
			}
			if log.Has(testKey, Entry{1, "b", "r"}) || !errors.Is(log.Tidy(), ErrDamaged) {
				t.Errorf("byte %d: Has has kept the damage to itself", i)
			}
		}
		log.Close()
	}
}

func TestWasteIsBounded(t *testing.T) {
	log := open(t, "", "", false)
	check(t, log.Start(testKey, "history"))
	for seqNo := range int64(2 * spareChunks) {
		check(t, log.Append(testKey, []Entry{{SeqNo: seqNo, ID: "a"}}))
		check(t, log.Tidy())
	}
	if chunks, live := len(log.shard(testKey).chunks), log.Whole(testKey).Live; chunks > spareChunks*3/2 || live != 2*spareChunks {
		t.Errorf("%d chunks hold %d entries", chunks, live)
	}
}
