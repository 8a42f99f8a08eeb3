package live

import (
	"context"
	"fmt"
	"strings"
	"time"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
)

// namedAtTheEnd is how many of the differences that stay are named in the error.
const namedAtTheEnd = 10

// quietSince is the time of the last change in the source, or of the last new difference.
func (f *follower) quietSince() time.Time {
	return latest(latest(f.began, f.tracker.activity), f.run.inbox.figures().sourceChanged)
}

func (f *follower) quietAt() time.Time { return f.quietSince().Add(f.run.options.Quiet) }

func (f *follower) lastProgress() time.Time {
	return latest(f.quietSince(), latest(f.tracker.progress, f.tracker.definitions.progress))
}

func (f *follower) giveUpAt() time.Time {
	return latest(f.quietAt(), f.lastProgress().Add(f.run.options.Timeout))
}

// nextVerdict is when verdict may have something new to say, if nothing else happens.
func (f *follower) nextVerdict() time.Time {
	switch {
	case f.run.options.Quiet == 0:
		return time.Time{}
	case f.nothingLeft():
		return f.quietAt()
	}
	return f.giveUpAt()
}

// nothingLeft reports whether all that is known to have changed has been seen equal.
func (f *follower) nothingLeft() bool {
	// The inbox comes first, since a feed may turn a change into a debt.
	inbox, ledger := f.run.inbox.figures(), f.tracker.ledger.figures()
	return inbox.waiting == 0 && !inbox.redefined && len(f.run.debts.all()) == 0 && ledger.outstanding+ledger.unsure == 0 &&
		f.tracker.definitions.nextLook.IsZero() && f.trouble == nil && f.run.feeds.down() == nil
}

// verdict ends --until-quiet: with no error if the sides are equal, and with one if they won't become so.
func (f *follower) verdict(ctx context.Context) (ends bool, err error) {
	if f.run.options.Quiet == 0 || !isDue(f.quietAt()) {
		return false, nil
	}
	if !f.nothingLeft() {
		return false, f.giveUpIfStalled()
	}
	if err := f.run.feeds.catchUp(ctx); err != nil {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		f.noteTrouble(err)
		return false, f.giveUpIfStalled()
	}
	if !f.nothingLeft() || !isDue(f.quietAt()) {
		return false, nil
	}
	blind := f.run.inbox.figures().blind
	if (blind[finder.Source] || blind[finder.Target]) && f.sweptAt.Before(latest(f.quietAt(), f.tracker.progress)) {
		f.sweep()
		return false, nil
	}
	if definitions := f.tracker.definitions; !definitions.final || f.quietSince().After(f.finalSince) {
		definitions.final, definitions.nextLook, f.finalSince = true, time.Now(), f.quietSince()
		return false, nil
	}
	return true, nil
}

// leaveFinal is for a change that comes while the last objects are being made.
func (f *follower) leaveFinal() {
	f.tracker.definitions.final = false
	if f.tracker.definitions.acting {
		f.run.sink.Warn("the data has changed after the objects that act on it were printed, so they may act on the repairs that follow")
	}
}

// giveUpIfStalled first asks for one more look at everything, since those have become rare by now.
func (f *follower) giveUpIfStalled() error {
	if !isDue(f.giveUpAt()) {
		return nil
	}
	if progress := f.lastProgress(); !f.lastLook.Equal(progress) {
		f.lastLook, f.retryAt = progress, time.Now()
		f.tracker.ledger.lookSoon(nil)
		if len(f.tracker.definitions.outstanding) > 0 {
			f.tracker.definitions.nextLook = time.Now()
		}
		return nil
	}
	figures := f.monitor.measure()
	causes := f.monitor.names(namedAtTheEnd, false)
	for _, cause := range []error{f.run.feeds.down(), f.trouble} {
		if cause != nil {
			causes = append(causes, cause.Error())
			break
		}
	}
	if len(causes) == 0 && figures.outstanding == 0 {
		return nil // only a look is under way
	}
	return fmt.Errorf("the source is quiet, but nothing has made progress for %s; %s outstanding: %s",
		f.run.options.Timeout, report.Plural(figures.outstanding, "difference", "differences"), strings.Join(causes, "; "))
}
