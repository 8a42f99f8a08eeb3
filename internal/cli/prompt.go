package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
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
	// The echo goes off first, or an answer that follows the question at once would show.
	restore, err := hideInput(fd)
	if err != nil {
		return "", err
	}
	defer restore()
	_, _ = fmt.Fprintf(tty, "%s%s: %s: ", eraseLine, e.Name, prompt)
	defer fmt.Fprintln(tty) //nolint:errcheck // only the layout is at stake

	var secret string
	done := make(chan error, 1)
	go func() { // it can't be interrupted, so it may outlive the call
		var err error
		secret, err = readTypedLine(tty)
		done <- err
	}()
	select {
	case err := <-done:
		return secret, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// hideInput has the terminal give whole lines, and not show them.
func hideInput(fd int) (restore func(), err error) {
	before, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return nil, err
	}
	hidden := *before
	hidden.Lflag = hidden.Lflag&^unix.ECHO | unix.ICANON | unix.ISIG
	hidden.Iflag |= unix.ICRNL
	restore = func() { _ = unix.IoctlSetTermios(fd, setTermios, before) } // it fails only if the terminal has gone
	return restore, unix.IoctlSetTermios(fd, setTermios, &hidden)
}

// readTypedLine stands in for term.ReadPassword, which could put the hidden state back after an interrupt has ended it.
// A terminal gives one line at a time, so the buffer takes nothing that is meant for the next question.
func readTypedLine(tty *os.File) (string, error) {
	typed, err := bufio.NewReader(tty).ReadBytes('\n')
	if errors.Is(err, io.EOF) && len(typed) > 0 {
		err = nil
	}
	var line []byte
	for _, key := range typed {
		switch key {
		case '\r', '\n':
		case '\b': // a backspace that is not the terminal's erase key
			line = line[:max(len(line)-1, 0)]
		default:
			line = append(line, key)
		}
	}
	return string(line), err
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
