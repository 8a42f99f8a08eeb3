package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"syncpipe/internal/wire"
)

// awaitFinder is how long a stage that can't start waits to hear if the finder has met the same fault.
const awaitFinder = 2 * time.Second

// startsTogether is how long before us another stage of our pipeline may have started.
const startsTogether = 5 * time.Second

var started = time.Now()

// stderrMark stands for this pipeline's stderr, and gives nothing else away. Stages have the same
// mark if they share the machine, the process group and the file. It is "" if there is no stderr.
func stderrMark() string { return markOf(unix.Getpgrp(), unix.Stderr) }

func markOf(processGroup, fd int) string {
	var stat unix.Stat_t
	host, err := os.Hostname()
	if err != nil || unix.Fstat(fd, &stat) != nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendln(nil, host, processGroup, stat.Dev, stat.Ino))
	return fmt.Sprintf("%x", sum[:8])
}

// ToldMarkFor is ToldMark for the input of a child that has just started, and whose stderr we copy to ours.
func ToldMarkFor(processGroup int, stderr *os.File) string {
	return fmt.Sprintf("%s-%d", markOf(processGroup, int(stderr.Fd())), time.Now().Unix())
}

// ToldMark is for an error record on stdout whose cause this stage tells. It is "" for a file, which is read another day.
func (e *Env) ToldMark() string {
	if info, err := e.stdout.Stat(); err != nil || info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprintf("%s-%d", stderrMark(), started.Unix())
}

// isOfThisPipeline reports whether a mark is that of a stage which has our stderr and has started with us. A script
// keeps its process group, and a container's may come again, so without the time a saved stream could pass for a live one.
func isOfThisPipeline(mark string) bool {
	stderr, start, _ := strings.Cut(mark, "-")
	seconds, err := strconv.ParseInt(start, 10, 64)
	return err == nil && stderr != "" && stderr == stderrMark() && started.Sub(time.Unix(seconds, 0)) <= startsTogether
}

// toldHere reports whether an error record's cause stands on our own stderr.
func (e *Env) toldHere(record *wire.Incomplete) bool {
	if record == nil || !isOfThisPipeline(record.Told) {
		return false
	}
	var stat unix.Stat_t
	if unix.Fstat(unix.Stderr, &stat) != nil {
		return false
	}
	// A file without a name is no log. It is where batch gathers the messages of its COMMAND.
	isLog := stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Nlink > 0
	emptiedSince := isLog && stat.Size == 0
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
	if e.interrupted && e.mustTellInterrupt(in) {
		return false
	}
	if record, ok := errors.AsType[*wire.Incomplete](err); ok {
		return err.Error() == record.Error() && e.toldHere(record)
	}
	if interrupt, ok := errors.AsType[*Interrupt](err); ok {
		// Ctrl-C reaches every stage, and the first one speaks for all.
		return interrupt.signal == unix.SIGINT && isTerminal(e.console.file) && err.Error() == interrupt.Error()
	}
	in.awaitFirstEntry()
	record := in.Scanner.ErrorRecord()
	return e.toldHere(record) && sameFault(record.Message, err.Error())
}

// mustTellInterrupt reports whether we are the last stage, and have had work. What has fed us may be cat, or a finder that
// has ended well, and our summary would then read as that of the whole job. The summary of scripts/syncpipe says so itself.
func (e *Env) mustTellInterrupt(in *Input) bool {
	if !in.EndsPipeline || e.RunBySyncpipe() {
		return false
	}
	in.awaitFirstEntry()
	return in.Scanner.HadRecords()
}

// sameFault compares an error record's message, which opens with its program's name, with an error of our own.
func sameFault(message, own string) bool { return strings.HasSuffix(message, ": "+own) }

// awaitFirstEntry waits a little for the first entry, if nothing has been read yet.
func (in *Input) awaitFirstEntry() {
	if in.begun.Load() {
		return
	}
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
