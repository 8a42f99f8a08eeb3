package live

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

var untilQuiet = Options{Quiet: 2 * time.Second, Timeout: time.Minute}

type interrupt struct{}

func (interrupt) Error() string     { return "interrupted" }
func (interrupt) Signal() os.Signal { return os.Interrupt }

func interruptAfter(t *testing.T, wait time.Duration) context.Context {
	ctx, cancel := context.WithTimeoutCause(t.Context(), wait, interrupt{})
	t.Cleanup(cancel)
	return ctx
}

func (m *model) fill(count int) {
	for n := range count {
		m.items[finder.Source][key(n)] = "first"
	}
}

func wantEqual(t *testing.T, m *model, got result) {
	t.Helper()
	if got.err != nil || !m.equal() {
		t.Fatalf("error %v, equal %t; log:\n%s", got.err, m.equal(), got.log)
	}
}

// Few keys and values, so that an item often comes back to a state that is still on its way to the target.
func (m *model) writeAtRandom(random *rand.Rand, lasting time.Duration) {
	for end := time.Now().Add(lasting); time.Now().Before(end); time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond) {
		item, value := key(random.IntN(12)), []string{"", "a", "b"}[random.IntN(3)]
		switch n := random.IntN(100); {
		case n < 88:
			m.write(finder.Source, item, value)
		case n < 94:
			m.write(finder.Target, item, value)
		case n < 96:
			m.locked(func() { m.purged = [2]int{len(m.logs[0]), len(m.logs[1])} })
		default:
			m.locked(func() { m.away, m.unreadable[item] = n == 96, n == 97 })
		}
	}
	m.locked(func() { m.away, m.unreadable = false, nil })
}

func TestTheSidesEndEqualWhateverHappens(t *testing.T) {
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			random, m := rand.New(rand.NewPCG(seed, 1)), newModel()
			m.fill(12)
			m.blind = [2]bool{seed%5 == 1, seed%5 == 2}
			options := untilQuiet
			if seed%7 == 0 {
				options.StateFile = filepath.Join(t.TempDir(), "state")
			}
			const writing = 10 * time.Second
			go m.writeAtRandom(rand.New(rand.NewPCG(seed, 2)), writing)
			writersStop := time.Now().Add(writing)
			apply := func(wire.Difference) bool {
				time.Sleep(time.Duration(random.IntN(1+int(seed%4)*60)) * time.Millisecond)
				return time.Now().After(writersStop) || random.IntN(10) > 0
			}
			for time.Now().Before(writersStop) {
				m.follow(interruptAfter(t, time.Duration(random.IntN(8000))*time.Millisecond), t, Options{StateFile: options.StateFile}, apply)
				time.Sleep(200 * time.Millisecond)
				if seed%3 == 0 {
					break
				}
			}
			got := m.follow(t.Context(), t, options, apply)
			for errors.Is(got.err, errAway) { // at the start, that is an error
				time.Sleep(200 * time.Millisecond)
				got = m.follow(t.Context(), t, options, apply)
			}
			time.Sleep(time.Until(writersStop) + time.Second)
			if got.err != nil || !m.equal() {
				t.Fatalf("seed %d: error %v, equal %t; log:\n%s", seed, got.err, m.equal(), got.log)
			}
		})
	}
}

func TestARecordOnItsWayIsOverruled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		m.fill(1)
		time.AfterFunc(time.Second/2, func() { m.write(finder.Source, key(0), "") })
		got := m.follow(t.Context(), t, untilQuiet, func(wire.Difference) bool {
			time.Sleep(time.Hour)
			return true
		})
		wantEqual(t, m, got)
		const want = `{"kind":"doc","op":"delete","index":"u0","id":"0","restated":true,"round":2}`
		if len(got.printed) != 2 || string(got.printed[1].AppendJSON(nil)) != want {
			t.Errorf("printed %+v", got.printed)
		}
	})
}

func TestTheEndComesRightAfterTheQuietTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		m.fill(100)
		m.trigger[finder.Source] = true
		lastWrite := time.Now().Add(1500 * time.Millisecond)
		time.AfterFunc(time.Until(lastWrite), func() { m.write(finder.Source, key(1), "last") })
		// A change of the target that proves equal doesn't restart the quiet time.
		time.AfterFunc(time.Until(lastWrite)+time.Second, func() { m.write(finder.Target, key(2), "first") })
		got := m.follow(t.Context(), t, untilQuiet, always)
		wantEqual(t, m, got)
		if beyond := time.Since(lastWrite) - untilQuiet.Quiet; beyond < 0 || beyond > 600*time.Millisecond || m.compares != 1 {
			t.Errorf("ended %s after the quiet time, with %d comparisons", beyond, m.compares)
		}
		if len(got.printed) != 102 || got.printed[101].Head().Kind != wire.KindObject || !m.trigger[finder.Target] {
			t.Errorf("want the trigger last of 102 records, got %d", len(got.printed))
		}
		if last := got.ends[len(got.ends)-1]; last != `{"kind":"round","number":4,"confirmed":true}`+"\n" {
			t.Errorf("the stream ends with %s", last)
		}
	})
}

func TestAnInterruptLeavesWhatWouldActOnTheCopy(t *testing.T) {
	for _, quiet := range []time.Duration{0, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel()
			m.trigger[finder.Source] = true
			got := m.follow(interruptAfter(t, time.Minute), t, Options{Quiet: quiet, Timeout: time.Hour}, always)
			if errors.Is(got.err, ErrStopped) != (quiet == 0) || got.err == nil || len(got.printed) > 0 || !strings.Contains(got.log, "trigger audit") {
				t.Errorf("quiet %s: error %v, printed %v, log %s", quiet, got.err, got.printed, got.log)
			}
			if m.compares != 1 || m.looks != 0 {
				t.Errorf("an idle follower made %d comparisons and %d looks", m.compares, m.looks)
			}
		})
	}
}

// Ctrl-C ends a remote shell too, and a look may fail of that before the signal is seen.
func TestOnlyAFailureWellBeforeAnInterruptSpoilsTheEnding(t *testing.T) {
	for lead, endsWell := range map[time.Duration]bool{10 * time.Millisecond: true, 5 * time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel()
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			time.AfterFunc(time.Minute, func() {
				m.locked(func() { m.unreadable[key(1)] = true })
				m.write(finder.Source, key(1), "second")
				for looked := false; !looked; time.Sleep(time.Millisecond) {
					m.locked(func() { looked = m.looks > 0 })
				}
				time.Sleep(lead)
				cancel(interrupt{})
			})
			got := m.follow(ctx, t, Options{Timeout: time.Hour}, always)
			if errors.Is(got.err, ErrStopped) != endsWell {
				t.Errorf("failing %s before the signal: %v", lead, got.err)
			}
		})
	}
}

func TestWhatDoesNotGoAwayIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		m.fill(3)
		m.unreadable[key(2)] = true
		began := time.Now()
		got := m.follow(t.Context(), t, untilQuiet, func(d wire.Difference) bool { return d.Describe() != `u1 "1"` })
		if got.err == nil || !strings.HasSuffix(got.err.Error(), "2 differences outstanding: u0/2 (2 is unreadable); u1/1") {
			t.Errorf("got %v", got.err)
		}
		if took := time.Since(began); took < time.Minute || took > 62*time.Second || len(got.printed) > 8 {
			t.Errorf("gave up after %s and %d records", took, len(got.printed))
		}
		if !strings.Contains(got.ends[0], `"incomplete":true`) || !strings.Contains(got.log, "not gone away") || !got.summary.Scan.Scope.LastFull.IsZero() {
			t.Errorf("rounds %q, log %s", got.ends, got.log)
		}
	})
}

func TestASideWithoutALogIsComparedBeforeTheEnd(t *testing.T) {
	for _, side := range []finder.Side{finder.Source, finder.Target} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel()
			m.blind[side] = true
			time.AfterFunc(1900*time.Millisecond, func() { m.write(side, key(0), "unseen") })
			got := m.follow(t.Context(), t, untilQuiet, always)
			wantEqual(t, m, got)
			if !strings.Contains(got.log, "has no log") || len(got.printed) != 1 {
				t.Errorf("printed %v, log %s", got.printed, got.log)
			}
		})
	}
}

func TestAFirstCopyIsConfirmedByAComparison(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const items = 200000
		m := newModel()
		m.fill(items)
		applied := 0
		got := m.follow(t.Context(), t, untilQuiet, func(wire.Difference) bool {
			applied++
			if applied%1000 == 0 {
				time.Sleep(10 * time.Millisecond)
			}
			return applied != 5000
		})
		wantEqual(t, m, got)
		if m.compares != 2 || m.looks > items/10 || len(got.printed) != items+1 {
			t.Errorf("%d comparisons, %d looks, %d records", m.compares, m.looks, len(got.printed))
		}
	})
}

// Long keys fill the memory with few items.
func longKey(n int) finder.Item {
	return finder.Item{Unit: "u", Key: strconv.Itoa(n) + strings.Repeat("x", 50000)}
}

func TestMoreChangesThanFitInMemoryCostNoComparison(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		time.AfterFunc(time.Second, func() {
			for n := range 600 {
				m.write(finder.Source, longKey(n), "new")
			}
		})
		targetIsBack := time.Now().Add(5 * time.Second)
		got := m.follow(t.Context(), t, untilQuiet, func(wire.Difference) bool { return time.Now().After(targetIsBack) })
		wantEqual(t, m, got)
		if m.compares != 1 {
			t.Errorf("%d comparisons", m.compares)
		}
	})
}

func TestManyDifferencesThatStayEndTheRun(t *testing.T) {
	for _, c := range []struct {
		count int
		key   func(int) finder.Item
	}{{600, longKey}, {90000, func(n int) finder.Item { return finder.Item{Unit: "u", Key: strconv.Itoa(n)} }}} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel()
			for n := range c.count {
				m.items[finder.Target][c.key(n)] = "extra"
			}
			got := m.follow(interruptAfter(t, time.Minute), t, Options{Quiet: time.Second, Timeout: 4 * time.Second}, never)
			if !strings.Contains(fmt.Sprint(got.err), "nothing has made progress") {
				t.Errorf("%d differences: %.200v", c.count, got.err)
			}
		})
	}
}

func TestATargetWithoutALogIsComparedRepeatedly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		m.blind[finder.Target] = true
		time.AfterFunc(5*time.Second, func() { m.write(finder.Target, key(0), "stray") })
		got := m.follow(interruptAfter(t, 10*time.Second), t, Options{}, always)
		if !errors.Is(got.err, ErrStopped) || !m.equal() {
			t.Errorf("error %v, printed %v", got.err, got.printed)
		}
	})
}

func TestRepeatedComparisonsDoNotPutOffARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		m.blind[finder.Source] = true
		m.fill(1)
		tries := 0
		got := m.follow(t.Context(), t, untilQuiet, func(wire.Difference) bool {
			tries++
			return tries > 3
		})
		wantEqual(t, m, got)
	})
}
