package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/remote/duplex"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/tree"
)

// Settings say how the far side is started.
type Settings struct {
	// Program is the path of find-diff on the other machine, or of the apply beside it.
	Program string
	// Shell is the remote shell, or empty for the one that rsync would use.
	Shell string
	// Timeout is how long either side may be silent.
	Timeout time.Duration
}

// A Caller is the scan that uses a Host.
type Caller struct {
	// Stop must end the context that Dial was given. Any trouble with the connection goes here.
	Stop context.CancelCauseFunc
	// WhileWaiting must call wait, which blocks for a round trip to the far side.
	// It is used for questions to a Dir, and lets the caller give its thread to other work.
	WhileWaiting func(wait func())
	Log          *slog.Logger
}

// A Host is find-diff on another machine.
type Host struct {
	ctx    context.Context //nolint:containedctx // it is the scan's, which outlasts the connection
	caller Caller
	login  string
	conn   *conn

	lastHandle atomic.Uint64
	greeted    atomic.Bool
	hangUp     context.CancelCauseFunc
	running    sync.WaitGroup
}

// Dial starts the far side on the machine of a place, which may prompt. The Host must be closed.
func Dial(ctx context.Context, at files.Place, settings Settings, caller Caller) (*Host, error) {
	session, err := StartSession(child.Foreground, settings.Shell, at, findDiffAt(settings.Program), FarSideArg, settings.Timeout.String())
	if err != nil {
		return nil, err
	}
	caller.Log.Debug("running " + session.String())
	connected, hangUp := context.WithCancelCause(ctx)
	h := &Host{ctx: ctx, caller: caller, login: at.Login(), conn: duplex.New[question, answer](), hangUp: hangUp}
	watchdog := &duplex.Watchdog{From: session.Stdout}
	h.running.Go(func() { hangUp(watchdog.Watch(connected, settings.Timeout)) })
	h.running.Go(func() { hangUp(h.talk(connected, bufio.NewReader(watchdog), session.Stdin, settings.Timeout)) })
	h.running.Go(func() {
		<-connected.Done()
		h.endSession(session, context.Cause(connected))
	})
	return h, nil
}

// findDiffAt lets one --remote-bin serve both stages. Any other name than apply's may be a script, and stays.
func findDiffAt(program string) string {
	if dir, name := path.Split(program); name == "apply" {
		return dir + "find-diff"
	}
	return program
}

// talk runs the protocol until the connection fails or is closed.
func (h *Host) talk(connected context.Context, in *bufio.Reader, out io.Writer, timeout time.Duration) error {
	if err := ReadGreeting(in, "find-diff", greeting, version); err != nil {
		return err
	}
	h.greeted.Store(true)
	// A write fails only when the far side has gone, of which reading tells more.
	h.running.Go(func() { _ = h.conn.Write(connected, out, timeout) })
	return h.conn.Read(in, maxAnswer, func(q *question, reply func(answer)) error {
		if q.Owner == nil {
			return garbled("a question that is ours to ask")
		}
		reply(q.Owner.answer(connected))
		return nil
	})
}

// endSession ends the remote shell, and stops the scan unless we hung up on purpose.
func (h *Host) endSession(session *Session, why error) {
	exit := session.Close()
	if errors.Is(why, io.EOF) {
		why = ExplainEOF(exit, h.greeted.Load(), "find-diff")
	}
	if !errors.Is(why, context.Canceled) {
		_ = h.fail(why) // those who wait for an answer return it
	}
}

// ExplainEOF says why the far side's output has ended, going by how the remote shell exited.
func ExplainEOF(exit error, greeted bool, program string) error {
	exit = cmp.Or(exit, errors.New("its output ended"))
	if greeted {
		return fmt.Errorf("it was cut off: %w", exit)
	}
	// ssh keeps 255 for itself; any other status is the far shell's.
	if shell, ok := errors.AsType[*rsync.ExitError](exit); ok && shell.Code == 255 {
		return fmt.Errorf("it could not be reached: %w", exit)
	}
	return fmt.Errorf("it did not start: %w; --remote-bin must name this release's %s on that machine", exit, program)
}

// fail stops the scan, and returns why it has stopped, which may be an earlier error.
func (h *Host) fail(err error) error {
	h.caller.Stop(fmt.Errorf("find-diff on %s: %w", h.login, err))
	return context.Cause(h.ctx)
}

// Close ends the far side. It may be called twice.
func (h *Host) Close() {
	h.hangUp(nil)
	h.running.Wait()
}

// await returns an error only when the scan has stopped.
func (h *Host) await(coming <-chan *answer) (*answer, error) {
	select {
	case a := <-coming:
		return a, context.Cause(h.ctx)
	case <-h.ctx.Done():
		return nil, context.Cause(h.ctx)
	}
}

// ask waits for an answer, and returns the far side's error too.
func (h *Host) ask(q question) (*answer, error) {
	a, err := h.await(h.conn.Ask(q))
	if err != nil {
		return nil, err
	}
	return a, a.Err.OrNil()
}

// Agree must be called first. It makes the far side list as lister does, with
// so many threads. It returns the user who will repair: the far side's if that
// has the target, and else the lister's.
func (h *Host) Agree(lister *listing.Lister, workers int, hasTarget bool) (tree.User, error) {
	t := &terms{
		Criteria: lister.Criteria, Transfer: lister.Transfer, Rules: lister.Scope.Rules.ForRsync(), Part: lister.Scope.Part,
		Workers: workers, Updates: lister.WantsUpdates,
	}
	if !hasTarget {
		t.User = &lister.User
	}
	a, err := h.ask(question{Terms: t})
	switch {
	case err != nil:
		return tree.User{}, h.fail(err)
	case hasTarget:
		return a.User, nil
	}
	return lister.User, nil
}

// OwnerMap returns a function that gives the far side's numbers for a user and a group of this machine.
func (h *Host) OwnerMap() func(uid, gid uint32) (uint32, uint32) {
	return newOwnerMap(h.ctx, h.conn).translateBoth
}

// Peek is files.PeekLocal on the far side.
func (h *Host) Peek(dir string) (string, error) {
	a, err := h.ask(question{Peek: &peekQuestion{dir}})
	if err != nil {
		return "", fmt.Errorf("on %s: %w", h.login, err)
	}
	return a.Name, nil
}

// IsDir is tree.IsDir on the far side. If that can't tell, opening the path will say why.
func (h *Host) IsDir(path string) bool {
	a, _ := h.ask(question{Peek: &peekQuestion{path}})
	return a != nil && a.IsDir
}

// MergeFiles returns the way to the merge files of the operand whose paths are relative to base.
func (h *Host) MergeFiles(base string) (filter.Tree, error) {
	a, err := h.ask(question{Base: &baseQuestion{base}})
	if err != nil {
		return filter.Tree{}, err
	}
	if !path.IsAbs(a.Name) {
		return filter.Tree{}, h.fail(garbled("the absolute path %.60q", a.Name))
	}
	return filter.Tree{Base: path.Clean(a.Name), Read: h.readMergeFile}, nil
}

func (h *Host) readMergeFile(absolute string) ([]byte, error) {
	a, err := h.ask(question{Merge: &mergeQuestion{absolute}})
	if err != nil {
		return nil, err
	}
	return a.Text, nil
}
