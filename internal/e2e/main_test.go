package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"syncpipe/internal/lab"
)

// product is built once for all tests.
var product lab.Install

func TestMain(m *testing.M) {
	// Scenarios state modes, and another account must be able to enter scratch folders.
	syscall.Umask(0o022)
	// Children inherit a signal that is ignored, as under nohup, but not one that is caught.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if err := setRapidDefaults(); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "syncpipe-e2e-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if product, err = lab.Build(context.Background(), dir); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, sharedServers.close(), sharedClusters.close()) }()
	return m.Run(), nil
}
