package cli

import (
	"sync"
	"time"

	"syncpipe/internal/report"
)

// ShowStatus keeps a status line on the terminal until the returned function is
// called. Without a terminal it logs one now and then, if forced.
func (e *Env) ShowStatus(force bool, progress func() report.Progress) (hide func()) {
	every, show := 5*time.Second, func(line string) { e.Log.Info(line) }
	if e.console.terminal && e.common.LogFormat != "json" {
		every, show = 250*time.Millisecond, func(line string) { e.console.setStatus(e.Name + ": " + line) }
	} else if !force {
		return func() {}
	}
	if e.common.Quiet {
		return func() {}
	}
	meter := report.NewMeter(time.Now())
	stop := repeat(every, func() { show(meter.Line(time.Now(), progress())) })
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
