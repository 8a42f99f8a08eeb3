// Package cli runs a command as a well-behaved Unix process. It knows the
// command line, signals and the terminal, but nothing of what the command does.
package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"syncpipe/internal/wire"
)

// Exit statuses. After a signal the status is 128 plus its number.
const (
	exitDone        = 0
	exitDifferences = 1
	exitTrouble     = 2
	exitClosed      = 128 + int(syscall.SIGPIPE)
)

const ballast = 56 << 20

// abortGrace is how long a command gets to kill its children after a second signal.
const abortGrace = time.Second

// ErrDifferences ends a command quietly with status 1.
var ErrDifferences = errors.New("differences found")

// ErrFinished ends a command with status 0, even after a signal. It is for one whose normal end is a signal.
var ErrFinished = errors.New("finished")

// A Command is the flags of a program or subcommand, as kong fills them in.
type Command interface {
	// Examples opens the help: usage, purpose and pipelines.
	Examples() string
	// Run does the work. ctx ends at the first signal, when it should start nothing new.
	Run(ctx context.Context, env *Env) error
}

// An Env is a running command's surroundings.
type Env struct {
	Name string
	Log  *slog.Logger
	// Abort ends at the second signal, when work in flight is given up too.
	Abort   context.Context
	Stdin   *os.File
	Verbose bool

	stdout  *os.File
	console *console
	text    *textHandler // nil for the JSON log
	input   atomic.Pointer[Input]
	common  Common
	usage   func()
	stop    context.CancelCauseFunc

	reporter reporter
	// interrupted says that the command has ended after a signal.
	interrupted bool

	uses     []use    // the flags on the command line
	warnedOf []string // those that Check has warned of

	mu       sync.Mutex
	cleanups []func()
}

// Main runs the program whose flags are in grammar, a pointer to a Command or
// to a struct of subcommands, and returns its exit status.
func Main(name string, grammar Grammar) int {
	env := &Env{Name: name, Stdin: os.Stdin, stdout: os.Stdout, console: newConsole(os.Stderr)}
	command, status := env.parse(grammar, os.Args[1:])
	if command == nil || env.common.CheckOnly {
		return status
	}
	return env.closeReport(env.run(command))
}

// run runs a command to its end, or until a second signal, and returns the exit status.
func (e *Env) run(command Command) int {
	defer e.cleanUp()
	// Garbage may come to a quarter of the heap, which keeps large records cheap. The
	// ballast is never touched; it only keeps a small heap from being collected all the time.
	debug.SetGCPercent(25)
	defer runtime.KeepAlive(make([]byte, ballast))

	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	abortCtx, abort := context.WithCancelCause(context.Background())
	defer abort(nil)
	e.Abort, e.stop = abortCtx, stop

	signals := notify()
	done := make(chan error, 1)
	go func() { done <- command.Run(ctx, e) }()

	var first *Interrupt
	var slow, giveUp <-chan time.Time
	for {
		select {
		case err := <-done:
			return e.conclude(err, first, signals)
		case sig := <-signals:
			if first == nil {
				first = newInterrupt(sig)
				stop(first)
				slow = time.After(time.Second)
			} else if giveUp == nil && !e.isEcho(first, sig) {
				abort(first)
				slow, giveUp = nil, time.After(abortGrace)
			}
		case <-slow:
			speaksForPipeline := e.Name == "apply" || !e.RunBySyncpipe()
			if e.console.terminal && speaksForPipeline {
				go e.Log.Info("finishing the work under way; interrupt again to stop at once") // the terminal may be stalled
			}
		case <-giveUp: // it is stuck, as in a write to a stalled pipe
			return first.status()
		}
	}
}

// conclude returns the exit status of a command that has ended, perhaps after a signal.
func (e *Env) conclude(err error, first *Interrupt, signals <-chan os.Signal) int {
	e.interrupted = first != nil
	status := e.logEnding(err)
	if first == nil && status == exitTrouble {
		first = lateInterrupt(signals)
	}
	if first == nil || errors.Is(err, ErrFinished) {
		return status
	}
	switch {
	case status == exitDone: // the signal may have ended our input, which then looked whole
		e.logEnding(first)
	case status == exitTrouble && !strings.Contains(err.Error(), first.Error()):
		e.logLast(first, ending{})
	}
	return first.status()
}

// logEnding logs how the command ended and returns the exit status for it.
func (e *Env) logEnding(err error) int {
	e.TellRepeats()
	switch {
	case err == nil || errors.Is(err, ErrFinished):
		return exitDone
	case errors.Is(err, ErrDifferences):
		return exitDifferences
	case errors.Is(err, wire.ErrClosed):
		return exitClosed
	}
	e.logLast(err, ending{toldBefore: e.toldByEarlierStage(err)})
	return exitTrouble
}

func (e *Env) logLast(err error, end ending) {
	e.Log.ErrorContext(context.WithValue(context.Background(), endingKey{}, end), err.Error())
}

// AtExit has f called before the process ends, even after a second signal.
func (e *Env) AtExit(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cleanups = append(e.cleanups, f)
}

func (e *Env) cleanUp() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := len(e.cleanups) - 1; i >= 0; i-- {
		e.cleanups[i]()
	}
	e.console.setStatus("")
	e.TellRepeats()
}

// Incomplete returns the error record that ends the output after err, or nil
// if there was no error. One from an earlier stage passes on unchanged.
// A terminal gets none where it shows the message itself.
func (e *Env) Incomplete(err error) *wire.Incomplete {
	if err == nil || e.TerminalShowsAll() {
		return nil
	}
	if earlier, ok := errors.AsType[*wire.Incomplete](err); ok {
		return earlier
	}
	return &wire.Incomplete{Message: e.Name + ": " + err.Error(), Told: e.ToldMark()}
}
