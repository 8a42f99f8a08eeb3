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

func (r retrying) repeat(ctx context.Context, try func() error) error {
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
