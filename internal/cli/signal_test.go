package cli

import (
	"context"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestASignalThatSyncpipePassesOnIsNoSecondOne(t *testing.T) {
	for _, test := range []struct {
		name          string
		args          []string
		terminal      bool
		first, second syscall.Signal
		pause         time.Duration
		isEcho        bool
	}{
		{"from systemd and the script", []string{"--run-by-syncpipe"}, false, syscall.SIGTERM, syscall.SIGTERM, time.Millisecond, true},
		{"later", []string{"--run-by-syncpipe"}, false, syscall.SIGTERM, syscall.SIGTERM, time.Second, false},
		{"another signal", []string{"--run-by-syncpipe"}, false, syscall.SIGINT, syscall.SIGTERM, 0, false},
		{"Ctrl-C twice", []string{"--run-by-syncpipe"}, true, syscall.SIGINT, syscall.SIGINT, 0, false},
		{"in a plain pipeline", nil, false, syscall.SIGTERM, syscall.SIGTERM, 0, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			env := &Env{Name: "find-diff", console: &console{terminal: test.terminal}}
			if command, status := env.parse(&idleCommand{}, test.args); command == nil {
				t.Fatalf("%q is refused with status %d", test.args, status)
			}
			synctest.Test(t, func(t *testing.T) {
				first := newInterrupt(test.first)
				time.Sleep(test.pause)
				if got := env.isEcho(first, test.second); got != test.isEcho {
					t.Errorf("taken for an echo: %t", got)
				}
			})
		})
	}
}

type idleCommand struct {
	Common
	ReportFlags
}

func (*idleCommand) Examples() string                { return "" }
func (*idleCommand) Run(context.Context, *Env) error { return nil }
