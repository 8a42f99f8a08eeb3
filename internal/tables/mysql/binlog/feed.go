package binlog

import (
	"context"
	"errors"
	"slices"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/replication"
)

const (
	// releasePause lets one question to the server cover many transactions.
	releasePause = 20 * time.Millisecond
	// releaseWeight is how many bytes of news are worth asking at once, and maxWeight how many may wait for their commit.
	releaseWeight = 1 << 20
	maxWeight     = 32 << 20
	// omissionsPeriod is how often an idle feed asks whether the log still has every change.
	omissionsPeriod = 10 * time.Second
)

// A feed passes on what its reader finds in the log, once that shows to other sessions. Only Run's goroutine uses its fields.
type feed struct {
	server   *mysql.Server
	changes  finder.Changes
	commits  commitWatch
	dump     *dump
	reader   *reader
	requests chan catchUp

	// given is how far the changes have been passed on, and told how far Reached has said so.
	given, told bookmark
	waiting     []catchUp
	// releaseDue is nil while nothing is pending.
	releaseDue <-chan time.Time
	// heldSince is when a release first found nothing to show, or zero.
	heldSince time.Time
	// askedAtWeight is the weight of what was left after the last release.
	askedAtWeight int
	// endAtHeartbeat is where the log ended at the last heartbeat.
	endAtHeartbeat replication.LogPosition
	// blind says that the log lacks some changes, so that no position in it is worth keeping.
	blind            bool
	omissionsChecked time.Time
}

// A catchUp waits until the changes before a position have been given.
type catchUp struct {
	until replication.LogPosition
	done  chan struct{}
}

// begin returns when the log has proved to be that of the bookmark, and all before that shows.
func (f *feed) begin(ctx context.Context, start bookmark) error {
	for f.reader.begun == 0 {
		event, ok := <-f.dump.events
		if !ok {
			return f.server.Wrap(f.dump.err)
		}
		if err := f.reader.read(ctx, event); err != nil {
			return err
		}
	}
	if start.Begun != 0 && start.Begun != f.reader.begun {
		return errReset
	}
	err := f.release(ctx)
	for err == nil && f.given.At.File == "" {
		err = f.step(ctx)
	}
	return err
}

// Run implements finder.Feed.
func (f *feed) Run(ctx context.Context) error {
	defer f.dump.close()
	for {
		// Open tells of no position, lest that be saved without the gap before it.
		if f.given != f.told && !f.blind {
			f.changes.Reached(f.given.String())
			f.told = f.given
		}
		f.answerWaiting()
		if err := f.step(ctx); err != nil {
			return err
		}
	}
}

// CatchUp implements finder.Feed.
func (f *feed) CatchUp(ctx context.Context) error {
	request := catchUp{done: make(chan struct{})}
	select {
	case f.requests <- request:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-request.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// step waits for one thing to happen, and deals with it.
func (f *feed) step(ctx context.Context) error {
	select {
	case event, ok := <-f.dump.events:
		if !ok {
			return f.dumpFailure()
		}
		if isHeartbeat(event) {
			return f.checkIdle(ctx)
		}
		return f.take(ctx, event)
	case request := <-f.requests:
		var err error
		if request.until, err = f.logEnd(ctx); err != nil {
			return err
		}
		f.waiting = append(f.waiting, request)
		return errors.Join(f.checkOmissions(ctx), f.release(ctx))
	case <-f.releaseDue:
		return f.release(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *feed) dumpFailure() error {
	if refusalOf(f.dump.err) == protocol.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		// At the same position it would fail again.
		f.changes.Reached("")
	}
	return f.server.Wrap(f.dump.err)
}

func (f *feed) take(ctx context.Context, event []byte) error {
	if err := f.reader.read(ctx, event); err != nil {
		return err
	}
	isAwaited := len(f.waiting) > 0 && f.reader.at == f.waiting[0].until
	if isAwaited || f.reader.justRedefined || f.reader.weight > f.askedAtWeight+releaseWeight {
		return f.release(ctx)
	}
	if f.releaseDue == nil {
		f.releaseDue = time.After(releasePause)
	}
	return nil
}

// release gives the changes that show by now.
func (f *feed) release(ctx context.Context) error {
	if pending := f.reader.pending; len(pending) > 0 {
		shown, err := f.commits.countShown(ctx, pending)
		if err != nil {
			return err
		}
		if err := f.checkProgress(shown > 0); err != nil {
			return err
		}
		if last := f.reader.give(shown, f.changes); last.At.File != "" {
			f.given = last
		}
	}
	f.askedAtWeight, f.releaseDue = f.reader.weight, nil
	if len(f.reader.pending) > 0 {
		f.releaseDue = time.After(releasePause)
	}
	return nil
}

// checkProgress fails when transactions have been waiting for their commit too long.
func (f *feed) checkProgress(someShow bool) error {
	switch {
	case someShow:
		f.heldSince = time.Time{}
	case f.heldSince.IsZero():
		f.heldSince = time.Now()
	case f.server.Timeout > 0 && time.Since(f.heldSince) > f.server.Timeout:
		return f.server.Wrap(errors.New("a transaction in its binary log has not been committed within --timeout; it may be waiting for a semi-synchronous replica"))
	}
	return nil
}

func (f *feed) answerWaiting() {
	f.waiting = slices.DeleteFunc(f.waiting, func(request catchUp) bool {
		answered := f.given.At.Reaches(request.until)
		if answered {
			close(request.done)
		}
		return answered
	})
}

// logEnd fails if the address no longer leads to the log that is being read. The dump's own connection may outlive a failover.
func (f *feed) logEnd(ctx context.Context) (replication.LogPosition, error) {
	end, err := replication.ReadLogPosition(ctx, f.server)
	if err != nil {
		return end, err
	}
	identity, err := readIdentity(ctx, f.server)
	if err == nil && (identity != f.reader.identity || !end.Reaches(f.reader.at)) {
		err = f.server.Wrap(errDetached)
	}
	return end, err
}

var errDetached = errors.New("its binary log is no longer the one that was being read")

// checkIdle is called when the server says that it has nothing to send.
func (f *feed) checkIdle(ctx context.Context) error {
	end, err := f.logEnd(ctx)
	if err != nil {
		return err
	}
	// Heartbeats can queue up while we are busy, so only one with nothing behind it counts.
	isStuck := f.endAtHeartbeat.File != "" && !f.reader.at.Reaches(f.endAtHeartbeat) && len(f.dump.events) == 0
	f.endAtHeartbeat = end
	if isStuck {
		return f.server.Wrap(errDetached)
	}
	if time.Since(f.omissionsChecked) < omissionsPeriod {
		return nil
	}
	return f.checkOmissions(ctx)
}

// checkOmissions is called again and again, since a server can become a replica at any time.
func (f *feed) checkOmissions(ctx context.Context) error {
	if f.blind {
		return nil
	}
	f.omissionsChecked = time.Now()
	why, err := replication.LogOmissions(ctx, f.server)
	if why != "" {
		f.blind = true
		f.changes.Reached("")
		tellBlind(f.changes, f.server, why)
	}
	return err
}
