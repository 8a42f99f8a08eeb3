package join

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"syncpipe/internal/indices"
)

func TestATableActsAsAMapInBoundedMemory(t *testing.T) {
	const keys, limit = 3000, 256 << 10
	random := rand.New(rand.NewPCG(1, 2))
	got, want := newTable(), map[Key]Fingerprint{}
	for step := range 200_000 {
		n := random.IntN(keys)
		e := Entry{NewKey(strconv.Itoa(n), "", strings.Repeat("r", n%40)), Fingerprint{
			Raw: xxh3.Uint128{Hi: random.Uint64(), Lo: random.Uint64()}, Canonical: xxh3.Uint128{Lo: random.Uint64N(3)},
			Bytes: random.Uint32(), Side: indices.Side(random.IntN(2)),
		}}
		got.makeRoom(maxHeader+len(e.Key), limit)
		hash := hashOf(e.Key)
		at, found := got.find(e.Key, hash)
		fingerprint, wanted := want[e.Key]
		if found != wanted || (found && got.record(at).fingerprint() != fingerprint) {
			t.Fatalf("step %d: found %t, want %t with %v", step, found, wanted, fingerprint)
		}
		if found {
			got.remove(at)
			delete(want, e.Key)
		} else {
			got.insert(at, hash, &e)
			want[e.Key] = e.Fingerprint
		}
	}
	if got.count != len(want) || cap(got.records) > 2*limit {
		t.Errorf("%d entries in %d bytes, want %d in about %d", got.count, cap(got.records), len(want), limit)
	}
}
