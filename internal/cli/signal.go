package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// An Interrupt is the cause of a context that a signal ended.
type Interrupt struct {
	signal syscall.Signal
	at     time.Time
}

func newInterrupt(sig os.Signal) *Interrupt {
	return &Interrupt{sig.(syscall.Signal), time.Now()} //nolint:forcetypeassert // so on every Unix
}

// isEcho reports whether sig is only the first signal once more. scripts/syncpipe passes a signal on, since it can't
// know whether the stages have had it too, as they have from systemd. It leaves a terminal's Ctrl-C to the terminal.
func (e *Env) isEcho(first *Interrupt, sig os.Signal) bool {
	isTyped := sig == syscall.SIGINT && e.console.terminal
	return e.RunBySyncpipe() && !isTyped && sig == first.signal && time.Since(first.at) < time.Second
}

// lateInterrupt waits a moment for a signal that would explain a failure. Ctrl-C
// ends ssh and the other stages too, and their end may be noticed first.
func lateInterrupt(signals <-chan os.Signal) *Interrupt {
	select {
	case sig := <-signals:
		return newInterrupt(sig)
	case <-time.After(100 * time.Millisecond):
		return nil
	}
}

// Signal returns the signal that came.
func (i *Interrupt) Signal() os.Signal { return i.signal }

func (i *Interrupt) Error() string { return "interrupted by " + unix.SignalName(i.signal) }

func (i *Interrupt) status() int { return 128 + int(i.signal) }

func notify() <-chan os.Signal {
	// Catching SIGPIPE turns it into a failed write, which leaves time to clean
	// up. Ignoring it would too, but children would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}
