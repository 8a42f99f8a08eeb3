package live

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

func TestASlowApplyGetsNoWarningAndEachRecordCountsOnce(t *testing.T) {
	for _, c := range []struct {
		items   int
		trigger bool
		each    time.Duration
	}{{items: 1, each: 20 * time.Second}, {items: 10, each: 12 * time.Second}, {trigger: true, each: 20 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel()
			m.fill(c.items)
			m.trigger[finder.Source] = c.trigger
			got := m.follow(t.Context(), t, untilQuiet, func(wire.Difference) bool {
				time.Sleep(c.each)
				return true
			})
			wantEqual(t, m, got)
			if strings.Contains(got.log, "not gone away") {
				t.Errorf("%+v: %s", c, got.log)
			}
			if counted := got.summary.Counts.Total(); counted != int64(max(c.items, 1)) {
				t.Errorf("%+v: %d of %d records were counted", c, counted, len(got.printed))
			}
		})
	}
}

func TestWhatStaysIsNamedWhetherOrNotOthersArrive(t *testing.T) {
	for _, c := range []struct {
		// others is the time from one other change to the next.
		others, within time.Duration
	}{{time.Second, 15 * time.Second}, {20 * time.Second, time.Minute}, {time.Hour, 40 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel()
			m.fill(1)
			for at := c.others; at < c.within; at += c.others {
				time.AfterFunc(at, func() { m.write(finder.Source, key(1), at.String()) })
			}
			got := m.follow(interruptAfter(t, c.within), t, Options{}, func(d wire.Difference) bool {
				item, _ := m.Identify(d)
				return item != key(0)
			})
			if !strings.Contains(got.log, "1 difference has not gone away after several tries: u0/0") {
				t.Errorf("%+v: %s", c, got.log)
			}
		})
	}
}

func TestADefinitionThatStaysIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel()
		m.trigger[finder.Source] = true
		got := m.follow(t.Context(), t, untilQuiet, never)
		if got.err == nil || !strings.HasSuffix(got.err.Error(), "outstanding: trigger audit") || !strings.Contains(got.log, "several tries: trigger audit") {
			t.Errorf("error %v, log %s", got.err, got.log)
		}
	})
}
