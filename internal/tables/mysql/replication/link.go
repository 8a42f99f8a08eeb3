package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"syncpipe/internal/tables/mysql"
)

// A Link is the way by which a source's changes reach a target.
type Link struct {
	source, target *mysql.Server
	// channels names those of the target that may bring the changes. It is empty if the account may not see them.
	channels []string
	// direct says that no server stands between the two, so that the channel's positions are those of the source's log.
	direct bool
	// origin is the source's name in its own GTIDs.
	origin string
	// unmeasurable says why the target's progress can't be measured, or is "".
	unmeasurable string

	mu sync.Mutex
	// missed is the position for which a wait has timed out, until the target reaches it.
	missed *position
}

// CatchUp returns once the target has applied all that the source has logged by now. It fails if
// replication stops, or the target's timeout passes. While it waits it calls meanwhile, if that is not nil.
func (l *Link) CatchUp(ctx context.Context, meanwhile func() error) error {
	if l.unmeasurable != "" {
		return errors.New(l.unmeasurable)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.checkMissed(ctx); err != nil {
		return err
	}
	wanted, err := l.sourcePosition(ctx)
	if err != nil {
		return err
	}
	err = poll(ctx, l.target.Timeout, pollInterval, func() (bool, error) {
		reached, err := l.hasReached(ctx, wanted)
		if reached || err != nil || meanwhile == nil {
			return reached, err
		}
		return false, meanwhile()
	})
	if errors.Is(err, errTimeout) {
		l.missed = &wanted
		return l.timeoutError()
	}
	return err
}

// checkMissed spares each further table the whole timeout.
func (l *Link) checkMissed(ctx context.Context) error {
	if l.missed == nil {
		return nil
	}
	reached, err := l.hasReached(ctx, *l.missed)
	if err != nil {
		return err
	}
	if !reached {
		return l.timeoutError()
	}
	l.missed = nil
	return nil
}

func (l *Link) timeoutError() error {
	return fmt.Errorf("%s has not caught up with the source within %s; let it catch up, or raise --timeout", l.target.Label, l.target.Timeout)
}

func (l *Link) sourcePosition(ctx context.Context) (p position, err error) {
	if l.direct {
		if p.log, err = ReadLogPosition(ctx, l.source); err != nil {
			return p, err
		}
	}
	if l.source.MariaDB == l.target.MariaDB {
		p.gtids, err = readLogged(ctx, l.source)
	}
	return p, err
}

// A stoppedError says that the target is behind, and that waiting is no use.
type stoppedError struct{ label, trouble string }

func (e stoppedError) Error() string {
	return fmt.Sprintf("%s: %s, and is behind the source; get it running first", e.label, e.trouble)
}

// hasReached returns a stoppedError if the target has not reached a position, and won't.
func (l *Link) hasReached(ctx context.Context, wanted position) (bool, error) {
	channels, err := l.readOwnChannels(ctx)
	if err != nil {
		return false, err
	}
	hasApplied := func(c channel) bool { return c.applied().Reaches(wanted.log) }
	if slices.ContainsFunc(channels, hasApplied) {
		return true, nil
	}
	reached, err := l.hasTransactions(ctx, wanted)
	if reached || err != nil {
		return reached, err
	}
	isRunning := func(c channel) bool { return !c.isStopped() }
	switch {
	case len(l.channels) == 0 || slices.ContainsFunc(channels, isRunning):
		return false, nil
	case len(channels) == 0:
		return false, stoppedError{l.target.Label, "replication has been removed"}
	}
	return false, stoppedError{l.target.Label, channels[0].trouble()}
}

func (l *Link) readOwnChannels(ctx context.Context) ([]channel, error) {
	if len(l.channels) == 0 {
		return nil, nil
	}
	channels, _, err := readChannels(ctx, l.target)
	return slices.DeleteFunc(channels, func(c channel) bool { return !slices.Contains(l.channels, c.name()) }), err
}

// hasTransactions is hasReached by GTIDs.
func (l *Link) hasTransactions(ctx context.Context, wanted position) (bool, error) {
	hasLogPosition := wanted.log.File != ""
	if len(wanted.gtids) == 0 {
		return !hasLogPosition, nil // without either, the source has logged nothing yet
	}
	applied, err := readApplied(ctx, l.target)
	if err != nil {
		return false, err
	}
	for origin := range wanted.gtids {
		// The target may never get what the source has from servers of long ago. With a log position to go by, nothing need be assumed.
		isExpected := hasLogPosition || origin == l.origin || l.knows(applied, origin)
		if isExpected && !l.covers(applied, wanted, origin) {
			return false, nil
		}
	}
	return true, nil
}

func (l *Link) knows(applied gtidSet, origin string) bool {
	if l.target.MariaDB {
		domain, _, _ := strings.Cut(origin, "-")
		return applied.hasDomain(domain)
	}
	uuid, _, _ := strings.Cut(origin, ":")
	return uuid == l.origin || applied[origin] != nil
}

func (l *Link) covers(applied gtidSet, wanted position, origin string) bool {
	if l.target.MariaDB {
		return wanted.isCoveredOnMariaDB(applied, origin)
	}
	return applied.covers(wanted.gtids, origin)
}
