package live

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

func TestRoundsGrowWhenApplyIsSlow(t *testing.T) {
	for _, c := range []struct{ settling, listing time.Duration }{
		{settling: 10 * time.Millisecond}, {settling: 200 * time.Millisecond}, {settling: 3 * time.Second},
		{settling: 200 * time.Millisecond, listing: 5 * time.Second}, // a slow feed is no slow apply
	} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel()
			m.settling, m.listing = c.settling, c.listing
			const changes = 3000
			began := time.Now()
			writtenAt := func(n int) time.Time { return began.Add(time.Duration(n+1) * 20 * time.Millisecond) }
			go func() {
				for n := range changes {
					time.Sleep(time.Until(writtenAt(n)))
					m.write(finder.Source, key(n), "new")
				}
			}()
			var longest time.Duration
			got := m.follow(t.Context(), t, untilQuiet, func(d wire.Difference) bool {
				item, _ := m.Identify(d)
				if n, _ := strconv.Atoi(item.Key); n > changes/2 {
					longest = max(longest, time.Since(writtenAt(n)))
				}
				return true
			})
			wantEqual(t, m, got)
			if longest > 100*time.Millisecond+4*c.settling || len(got.printed) > changes*5/4 {
				t.Errorf("with rounds of %s, a change took %s, and %d records were printed", c.settling, longest, len(got.printed))
			}
		})
	}
}

func TestAnItemThatNeverRestsStarvesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		m.settling = 100 * time.Millisecond
		var writtenAt time.Time
		go func() {
			for n := range 6000 {
				time.Sleep(10 * time.Millisecond)
				m.write(finder.Source, key(0), strconv.Itoa(n))
				if n == 3000 {
					writtenAt = time.Now()
					m.write(finder.Source, key(1), "once")
				}
			}
		}()
		var took time.Duration
		failed := false
		got := m.follow(t.Context(), t, untilQuiet, func(d wire.Difference) bool {
			if item, _ := m.Identify(d); item != key(1) {
				return true
			}
			took, failed = time.Since(writtenAt), !failed
			return !failed
		})
		wantEqual(t, m, got)
		if took > 5*time.Second {
			t.Errorf("a change whose first record failed took %s", took)
		}
	})
}
