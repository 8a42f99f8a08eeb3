package indices

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// ErrGaveUp is part of the error of a request for which the cluster has been waited for in vain.
var ErrGaveUp = errors.New("gave up waiting")

// quietWait is how long a fault may last before the user is told. Going over to another node takes less.
const quietWait = time.Second

// patience is what the requests to one cluster share while they wait for it.
type patience struct {
	run  context.Context
	warn func(error)
	// A red index that stays red must not use up the time for a node's restart, so these are apart.
	ofCluster, ofShards outage
	// wasUnreachable stays set, since the cluster may be starting for some time after it answers again.
	wasUnreachable atomic.Bool
}

// WaitWhileAway has requests wait for up to --timeout for a cluster that can't be reached, or
// whose shards are not assigned. warn is called once. A wait ends with run, even that
// of a request which is meant to outlast an interrupt.
func (c *Cluster) WaitWhileAway(run context.Context, warn func(string)) {
	var once sync.Once
	c.patience = &patience{run: run, warn: func(err error) {
		once.Do(func() {
			warn(fmt.Sprintf("%s is not available; waiting for up to %s (--timeout) for it to come back: %v", c.Label, c.timeout, err))
		})
	}}
}

// An outage is one deadline for all the requests that meet it. With a deadline
// each, a thousand indices would wait a thousand times for a cluster that is gone.
type outage struct {
	mu              sync.Mutex
	began, lastSeen time.Time
}

// note takes a failure, and returns how long the outage has lasted.
func (o *outage) note(forgetAfter time.Duration) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if now.Sub(o.lastSeen) > forgetAfter {
		o.began = now
	}
	o.lastSeen = now
	return now.Sub(o.began)
}

func (o *outage) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastSeen = time.Time{}
}

// A wait is the pauses between the tries of one piece of work.
type wait struct {
	cluster *Cluster
	pauses  backoff.ExponentialBackOff
	// outage is the one that the last try has met, if any, and since is when the work first met one.
	outage *outage
	since  time.Time
}

func (c *Cluster) newWait() *wait {
	return &wait{cluster: c, pauses: backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, Multiplier: 3, RandomizationFactor: 0.3, MaxInterval: 2 * time.Second,
	}}
}

// covers reports whether a failure is of a kind that is waited out.
func (w *wait) covers(err error) bool {
	return w.cluster.patience != nil && !errors.Is(err, ErrGaveUp) && (shardAway(err) || unreachable(err))
}

// forOutage pauses after a failure that it covers. If the wait is over, it returns that failure with ErrGaveUp.
func (w *wait) forOutage(ctx context.Context, err error) error {
	p, timeout := w.cluster.patience, w.cluster.timeout
	met := &p.ofShards
	if !shardAway(err) {
		met = &p.ofCluster
		p.wasUnreachable.Store(true)
	}
	if w.outage != met {
		w.end()
	}
	w.outage = met
	if w.since.IsZero() {
		w.since = time.Now()
	}
	// Between two tries lie a pause and a request, which may take all of --timeout.
	lasted := max(met.note(timeout+2*w.pauses.MaxInterval), time.Since(w.since))
	if lasted >= timeout {
		return fmt.Errorf("%w; %w after %s (--timeout)", err, ErrGaveUp, timeout)
	}
	if lasted >= quietWait {
		p.warn(err)
	}
	select {
	case <-time.After(min(w.pauses.NextBackOff(), timeout-lasted)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.run.Done():
		return fmt.Errorf("%w; %w: %w", err, ErrGaveUp, context.Cause(p.run))
	}
}

// briefly pauses after any other failure.
func (w *wait) briefly(ctx context.Context) error {
	select {
	case <-time.After(w.pauses.NextBackOff()):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// end says that the work has got past the outage, so that the next has all of --timeout again.
func (w *wait) end() {
	if w.outage != nil {
		w.outage.end()
		w.cluster.patience.ofShards.end() // those of a node that is back are yet to recover
	}
	w.outage = nil
}

// Outlast repeats work while it fails because the cluster or a shard is away, as
// WaitWhileAway allows. It is for what Do can't repeat by itself: a write, or a
// request that tells of a missing shard inside a successful answer.
func (c *Cluster) Outlast(ctx context.Context, work func() error) error {
	w := c.newWait()
	for {
		err := work()
		if !w.covers(err) {
			if err == nil {
				w.end()
			}
			return err
		}
		if err := w.forOutage(ctx, err); err != nil {
			return err
		}
	}
}

// probe is a search of nothing. It needs no privilege of the cluster, and gets
// a 503 until a node that has started knows which indices there are.
func probe() esapi.Request { return esapi.CountRequest{Index: Path("syncpipe-no-such-index*")} }

// Answers reports whether the cluster can be reached now.
func (c *Cluster) Answers(ctx context.Context) bool {
	body, err := c.DoBriefly(ctx, probe)
	if err == nil {
		body.Close()
	}
	return !unreachable(err)
}

// mayBeStarting reports a refusal that a starting node gives for an index that exists.
func (c *Cluster) mayBeStarting(err error) bool {
	return c.patience != nil && c.patience.wasUnreachable.Load() && Status(err) == http.StatusNotFound && hasCause(err, "index_not_found")
}

// awaitStart returns once the cluster knows its indices.
func (c *Cluster) awaitStart(ctx context.Context) error {
	body, err := c.retry(ctx, probe, c.nodes+extraTries, worthRepeating)
	switch {
	case err == nil:
		body.Close()
	case Status(err) == 0 || errors.Is(err, ErrGaveUp):
		return err
	}
	return nil
}
