package applier

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"syncpipe/internal/wire"
)

// Permanent marks an error of a Target that trying again won't cure.
func Permanent(err error) error { return backoff.Permanent(err) }

// retrying is a Target whose transient failures are tried again, with back-off.
type retrying struct {
	inner   Target
	retries int
	log     *slog.Logger
	// While worthWaiting says so, a store that is out of reach is tried for as long as patience.
	worthWaiting func() bool
	patience     time.Duration
}

var errSomeLeft = errors.New("some records are left")

func (r retrying) Identify(ctx context.Context, records []wire.Record) (identities []Identity, err error) {
	err = r.repeat(ctx, func() (err error) {
		identities, err = r.inner.Identify(ctx, records)
		return err
	})
	return identities, err
}

func (r retrying) Apply(ctx context.Context, batch Batch) ([]Outcome, error) {
	outcomes := make([]Outcome, len(batch.Records))
	left := make([]int, len(batch.Records)) // indices into batch
	for i := range left {
		left[i] = i
	}
	attempt := batch
	err := r.repeat(ctx, func() error {
		results, err := r.inner.Apply(ctx, attempt)
		if err != nil {
			return err
		}
		tried := left
		left, attempt.Records = nil, nil
		for i, result := range results {
			if result.state == transient {
				left = append(left, tried[i])
				attempt.Records = append(attempt.Records, batch.Records[tried[i]])
				result.state = failed // unless another try does better
			}
			outcomes[tried[i]] = result
		}
		if len(left) > 0 {
			return fmt.Errorf("%w: %w", errSomeLeft, outcomes[left[0]].err)
		}
		return nil
	})
	if err == nil || errors.Is(err, errSomeLeft) {
		return outcomes, nil
	}
	for _, i := range left {
		outcomes[i] = Fail(err)
	}
	return outcomes, err
}

func (r retrying) applyHeld(ctx context.Context, orderer Orderer, held *Held) error {
	err := r.repeat(ctx, func() error {
		held.transient = nil
		if err := orderer.ApplyHeld(ctx, held); err != nil || held.transient == nil || held.Stopping() {
			return err
		}
		return fmt.Errorf("%w: %w", errSomeLeft, held.transient)
	})
	if errors.Is(err, errSomeLeft) {
		return nil
	}
	return err
}

func (r retrying) Settle(ctx context.Context) error {
	return r.repeat(ctx, func() error { return r.inner.Settle(ctx) })
}

// repeat outlasts a restart of the store when a finder follows, which would otherwise have to compare everything again.
func (r retrying) repeat(ctx context.Context, try func() error) error {
	giveUp := time.Now().Add(r.patience)
	for warned := false; ; warned = true {
		var last error
		err := r.repeatBriefly(ctx, func() error {
			last = try()
			return last
		})
		_, permanent := errors.AsType[*backoff.PermanentError](last)
		if err == nil || permanent || errors.Is(err, errSomeLeft) || !r.worthWaiting() || !time.Now().Before(giveUp) {
			return err
		}
		if !warned {
			r.log.Warn(fmt.Sprintf("waiting up to %s for the target: %v", r.patience, err))
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return err
		}
	}
}

func (r retrying) repeatBriefly(ctx context.Context, try func() error) error {
	if outlaster, ok := r.inner.(Outlaster); ok {
		once := try
		try = func() error { return outlaster.Outlast(ctx, once) }
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, Multiplier: 2.5, RandomizationFactor: 0.3, MaxInterval: 30 * time.Second,
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(uint(r.retries)+1), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, pause time.Duration) {
			r.log.Debug(fmt.Sprintf("trying again in %s: %v", pause.Round(time.Millisecond), err))
		}))
	return err
}
