package cli

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// AskSecret reads a line from the terminal without showing it. Stdin isn't
// used: it carries records.
func (e *Env) AskSecret(ctx context.Context, prompt string) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", fmt.Errorf("there is no terminal to ask for the %s", prompt)
	}
	defer tty.Close()
	fd := int(tty.Fd())
	e.console.mu.Lock()
	defer e.console.mu.Unlock()
	takeTurn(tty)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	_, _ = fmt.Fprintf(tty, "%s%s: %s: ", eraseLine, e.Name, prompt)
	defer fmt.Fprintln(tty) //nolint:errcheck // only the layout is at stake

	var secret []byte
	done := make(chan error, 1)
	go func() { // it can't be interrupted, so it may outlive the call
		var err error
		secret, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case err := <-done:
		return string(secret), err
	case <-ctx.Done():
		_ = term.Restore(fd, before)
		return "", context.Cause(ctx)
	}
}

// takeTurn waits until no other stage of the pipeline uses the terminal, and
// keeps them out until tty is closed. Where locks fail, they all go ahead.
func takeTurn(tty *os.File) {
	// /dev/tty is one file for every terminal, so each pipeline locks a byte of its own.
	_ = unix.FcntlFlock(tty.Fd(), unix.F_SETLKW, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(unix.Getpgrp()), Len: 1})
}

// prompting reports whether some program has turned the terminal's echo off,
// as to ask for a password. A status line would erase its question.
func prompting(terminal *os.File) bool {
	state, err := unix.IoctlGetTermios(int(terminal.Fd()), getTermios)
	return err == nil && state.Lflag&unix.ECHO == 0 && state.Lflag&unix.ICANON != 0
}
