package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// A Progress is what a status line shows.
type Progress struct {
	Text  string  // the counts, in words
	Items int64   // what the rate counts
	Done  float64 // the share of the work that is done, or 0 if unknown
}

// rateWindow is how far back the rate looks, so that it follows a change of pace.
const rateWindow = 5 * time.Second

type sample struct {
	at    time.Time
	items int64
}

// A meter turns counts into a rate and a time left.
type meter struct {
	start   time.Time
	samples []sample
}

func newMeter(now time.Time) *meter { return &meter{now, []sample{{now, 0}}} }

func (m *meter) line(now time.Time, p Progress) string {
	for len(m.samples) > 1 && now.Sub(m.samples[1].at) >= rateWindow {
		m.samples = m.samples[1:]
	}
	oldest := m.samples[0]
	m.samples = append(m.samples, sample{now, p.Items})
	rate := float64(p.Items-oldest.items) / now.Sub(oldest.at).Seconds()
	line := fmt.Sprintf("%s, %s/s", p.Text, humanize.Comma(int64(rate)))
	if p.Done > 0 && p.Done < 1 {
		left := time.Duration(float64(now.Sub(m.start)) * (1 - p.Done) / p.Done)
		line += fmt.Sprintf(", %d%%, ETA %s", int(p.Done*100), left.Round(time.Second))
	}
	return line
}

// ShowStatus keeps a status line on the terminal until the returned function is
// called. Without a terminal it logs one now and then, if forced.
func (e *Env) ShowStatus(force bool, progress func() Progress) (hide func()) {
	every, show := 5*time.Second, func(line string) { e.Log.Info(line) }
	if e.console.terminal && e.common.LogFormat != "json" {
		every, show = 250*time.Millisecond, func(line string) { e.console.setStatus(e.Name + ": " + line) }
	} else if !force {
		return func() {}
	}
	if e.common.Quiet {
		return func() {}
	}
	m := newMeter(time.Now())
	stop := repeat(every, func() { show(m.line(time.Now(), progress())) })
	return func() {
		stop()
		e.console.setStatus("")
	}
}

// repeat calls f at each interval until stop, which waits for it.
func repeat(every time.Duration, f func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				f()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

// Elapsed spells the time since start for a summary.
func Elapsed(start time.Time) time.Duration {
	elapsed := time.Since(start)
	if elapsed < time.Minute {
		return max(elapsed.Round(time.Millisecond), time.Millisecond)
	}
	return elapsed.Round(time.Second)
}
