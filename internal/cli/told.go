package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"syncpipe/internal/wire"
)

// awaitFinder is how long a stage that can't start waits to hear if the finder has met the same fault.
const awaitFinder = 2 * time.Second

// stderrMark stands for this pipeline's stderr, and gives nothing else away. Stages have the same
// mark if they share the machine, the process group and the file. It is "" if there is no stderr.
func stderrMark() string {
	var stat unix.Stat_t
	host, err := os.Hostname()
	if err != nil || unix.Fstat(unix.Stderr, &stat) != nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendln(nil, host, unix.Getpgrp(), stat.Dev, stat.Ino))
	return fmt.Sprintf("%x", sum[:8])
}

// ToldMark is for an error record on stdout whose cause this stage tells. It is "" for a file, which is read another day.
func (e *Env) ToldMark() string {
	if info, err := e.stdout.Stat(); err != nil || info.Mode().IsRegular() {
		return ""
	}
	return stderrMark()
}

// toldHere reports whether an error record's cause stands on our own stderr.
func (e *Env) toldHere(record *wire.Incomplete) bool {
	if record == nil || record.Told == "" || record.Told != stderrMark() {
		return false
	}
	info, err := e.console.file.Stat()
	emptiedSince := err != nil || info.Mode().IsRegular() && info.Size() == 0
	return !emptiedSince
}

// Relay tells the cause in an error record, unless the user has just read it. Run's own error needs no such call.
func (e *Env) Relay(record *wire.Incomplete) {
	e.logLast(record, ending{toldBefore: e.toldByEarlierStage(record)})
}

// toldByEarlierStage reports whether err would only repeat what the user has just read.
func (e *Env) toldByEarlierStage(err error) bool {
	in := e.input.Load()
	if in == nil || in.Size > 0 || e.LogsJSON() || e.Verbose {
		return false
	}
	if record, ok := errors.AsType[*wire.Incomplete](err); ok {
		return err.Error() == record.Error() && e.toldHere(record)
	}
	if interrupt, ok := errors.AsType[*Interrupt](err); ok {
		// Ctrl-C reaches every stage, and the first one speaks for all.
		return interrupt.signal == unix.SIGINT && isTerminal(e.console.file) && err.Error() == interrupt.Error()
	}
	record := in.errorRecord()
	return e.toldHere(record) && sameFault(record.Message, err.Error())
}

// sameFault compares an error record's message, which opens with its program's name, with an error of our own.
func sameFault(message, own string) bool { return strings.HasSuffix(message, ": "+own) }

// errorRecord returns the error record that has come, or nil. If nothing has been read yet, it waits a little for the first entry.
func (in *Input) errorRecord() *wire.Incomplete {
	if !in.begun.Load() {
		read := make(chan struct{})
		go func() { // it can't be interrupted, and the process is about to end
			defer close(read)
			_, _ = in.Scanner.Next()
		}()
		select {
		case <-read:
		case <-time.After(awaitFinder):
		}
	}
	return in.Scanner.ErrorRecord()
}
