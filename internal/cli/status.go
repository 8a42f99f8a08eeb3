package cli

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"syncpipe/internal/report"
)

// ShowStatus keeps a status line on the terminal until the returned function is
// called. Without a terminal it logs one now and then, if forced.
func (e *Env) ShowStatus(force bool, progress func() report.Progress) (hide func()) {
	switch {
	case e.DrawsStatus():
		e.console.lockStatus(unix.F_WRLCK)
		hideLine := e.drawStatus(progress, func() bool { return true })
		return func() {
			hideLine()
			e.console.lockStatus(unix.F_UNLCK)
		}
	case force && !e.common.Quiet:
		meter := report.NewMeter(time.Now())
		return repeat(5*time.Second, func() { e.Log.Info(meter.Line(time.Now(), progress())) })
	}
	return func() {}
}

// TakeOverStatus is ShowStatus for a later stage of a pipeline. It draws only while no
// other stage does, and not before it has work, since the finder may be slow to start.
func (e *Env) TakeOverStatus(hasWork func() bool, progress func() report.Progress) (hide func()) {
	if !e.DrawsStatus() {
		return func() {}
	}
	return e.drawStatus(progress, func() bool { return hasWork() && e.console.statusIsFree() })
}

// DrawsStatus reports whether stderr is a place for a status line.
func (e *Env) DrawsStatus() bool {
	return e.console.terminal && e.common.LogFormat != "json" && !e.common.Quiet
}

func (e *Env) drawStatus(progress func() report.Progress, mayDraw func() bool) (hide func()) {
	meter := report.NewMeter(time.Now())
	stop := repeat(250*time.Millisecond, func() {
		line := meter.Line(time.Now(), progress()) // even unseen, so that the rate is recent
		if mayDraw() {
			e.console.setStatus(e.Name + ": " + line)
		}
	})
	return func() {
		stop()
		e.console.setStatus("")
	}
}

// statusLock is held by the stage that draws the status line. It is a byte of the
// terminal, one for each pipeline, and ends with the stage however that ends.
func statusLock(kind int16) *unix.Flock_t {
	return &unix.Flock_t{Type: kind, Start: int64(unix.Getpgrp()), Len: 1}
}

func (c *console) lockStatus(kind int16) {
	_ = unix.FcntlFlock(c.file.Fd(), unix.F_SETLK, statusLock(kind)) // only the layout is at stake
}

func (c *console) statusIsFree() bool {
	lock := statusLock(unix.F_WRLCK)
	err := unix.FcntlFlock(c.file.Fd(), unix.F_GETLK, lock)
	return err == nil && lock.Type == unix.F_UNLCK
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
