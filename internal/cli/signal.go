package cli

import (
	"os"
	"os/signal"
	"syscall"
)

// An Interrupt is the cause of a context that a signal ended.
type Interrupt struct {
	Signal syscall.Signal
}

func (i *Interrupt) Error() string {
	if i.Signal == syscall.SIGINT {
		return "interrupted by SIGINT"
	}
	return "interrupted by SIGTERM"
}

func (i *Interrupt) status() int { return 128 + int(i.Signal) }

func notify() <-chan os.Signal {
	// Catching SIGPIPE turns it into a failed write, which leaves time to clean
	// up. Ignoring it would too, but children would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	return signals
}
