package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"testing"

	"syncpipe/internal/lab"
)

// Product is the commands under test. Main sets it.
var Product lab.Install

// Main is the TestMain of a package of end-to-end tests. After the tests it calls each
// of stop, with which the package ends the servers that they have started.
func Main(m *testing.M, stop ...func() error) {
	// Scenarios state modes, and another account must be able to enter scratch folders.
	syscall.Umask(0o022)
	// Children inherit a signal that is ignored, as under nohup or in a script's background job, but not one that is caught.
	for _, ignorable := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignorable) {
			signal.Notify(make(chan os.Signal, 1), ignorable)
		}
	}
	status, err := buildAndRun(m)
	for _, stopServers := range stop {
		err = errors.Join(err, stopServers())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	// A test spends much of its time waiting, so more run at once than there are cores. -parallel still wins.
	if err := flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0))); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "syncpipe-e2e-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if Product, err = lab.Build(context.Background(), dir); err != nil {
		return 0, err
	}
	return m.Run(), nil
}
