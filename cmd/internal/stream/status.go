package stream

import (
	"context"
	"sync/atomic"

	"syncpipe/internal/applier"
	"syncpipe/internal/cli"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// A status is apply's status line.
type status struct {
	env    *cli.Env
	in     *cli.Input
	forced bool
	// bytes is nil unless the line counts them, which costs decoding each record twice more.
	bytes          *report.Bytes
	started, ended atomic.Bool // the input
}

// newStatus must be called before the input is read.
func (a Apply) newStatus(env *cli.Env, in *cli.Input) *status {
	s := &status{env: env, in: in, forced: a.Flags.Progress}
	if !a.Flags.DryRun && (s.forced || env.DrawsStatus()) {
		s.bytes = a.Bytes
	}
	in.Scanner.Watch(s.noteEntry)
	return s
}

func (s *status) noteEntry(entry []byte, readErr error) {
	s.ended.Store(readErr != nil)
	if len(entry) == 0 {
		return
	}
	s.started.Store(true)
	if s.bytes == nil {
		return
	}
	if record, err := wire.Parse(entry, 0); err == nil {
		s.bytes.Expect(bytesToCopy(record))
	}
}

// show leaves the terminal to the finder for as long as one feeds us through a pipe.
func (s *status) show(run *applier.Applier) (hide func()) {
	progress := func() report.Progress {
		p := run.Progress()
		p.Done, p.Copied, p.Left = s.in.Done(), s.bytes.Copied(), s.bytes.Left()
		if s.in.Scanner.Framing() == wire.Paths { // which have no sizes
			p.SizesUnknown = true
		} else if s.ended.Load() {
			p.Done = 1
		}
		return p
	}
	if s.in.Size == 0 && !s.forced {
		return s.env.TakeOverStatus(s.started.Load, progress)
	}
	return s.env.ShowStatus(s.forced, progress)
}

// watch returns a target that also tells the status line which files it is done with.
func (s *status) watch(target applier.Target) applier.Target {
	if s.bytes == nil {
		return target
	}
	return watchedTarget{Target: target, bytes: s.bytes}
}

type watchedTarget struct {
	applier.Target
	bytes *report.Bytes
}

func (t watchedTarget) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	outcomes, err := t.Target.Apply(ctx, batch)
	if err == nil && !batch.Late {
		for _, record := range batch.Records {
			t.bytes.Settle(bytesToCopy(record))
		}
	}
	return outcomes, err
}

// bytesToCopy is 0 for a file whose content is right already, and for any other kind of record.
func bytesToCopy(record wire.Record) int64 {
	file, err := record.File()
	if err != nil {
		return 0
	}
	return report.BytesToCopy(file)
}
