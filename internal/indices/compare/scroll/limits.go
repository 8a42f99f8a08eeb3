package scroll

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/caveats"
)

// Limits keeps all the scrolls of a scan within what the servers allow. It learns
// that from their refusals, since few accounts may read a cluster's settings.
type Limits struct {
	Caveats *caveats.Reporter
	// FixedKeepAlive says that the user has chosen the keep-alive, which is then never shortened.
	FixedKeepAlive bool

	open atomic.Int64
}

// openScroll returns the first page, and the keep-alive that the server has
// accepted. If it succeeds, scrollClosed must be called in the end.
func (l *Limits) openScroll(ctx context.Context, cluster *indices.Cluster, search indices.Search) (*indices.Body, time.Duration, error) {
	// A scroll whose id never arrives can't be cleared, so the request outlasts an interrupt a little.
	requestCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(cleanupTime, cancel) })
	defer stop()

	waitingSince := time.Now()
	for ctx.Err() == nil {
		body, err := cluster.Search(requestCtx, search)
		if err == nil {
			l.open.Add(1)
			return body, search.KeepAlive, nil
		}
		// One of our own scrolls will end and make room, so only the wait for those of others is limited.
		if l.open.Load() > 0 {
			waitingSince = time.Now()
		}
		keepAliveTooLong := strings.Contains(err.Error(), "search.max_keep_alive")
		switch {
		case keepAliveTooLong && !l.FixedKeepAlive && search.KeepAlive > time.Second:
			search.KeepAlive /= 2
		case indices.TooManyScrolls(err) && time.Since(waitingSince) < cluster.Timeout():
			l.Caveats.WarnOnce("%s has no room for another scroll (search.max_open_scroll_context), so shards wait for their turn", cluster.Label)
			pause(ctx)
		default:
			return nil, 0, err
		}
	}
	return nil, 0, context.Cause(ctx)
}

func (l *Limits) scrollClosed() { l.open.Add(-1) }

// pause is of a random length, so that the waiting slices don't all ask at once.
func pause(ctx context.Context) {
	select {
	case <-time.After(100*time.Millisecond + rand.N(400*time.Millisecond)):
	case <-ctx.Done():
	}
}
