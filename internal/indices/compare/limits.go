package compare

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"syncpipe/internal/indices"
)

// scrollLimits keeps a scan's scrolls within what the servers allow. Their limits
// are learnt from refusals, since few accounts may read a cluster's settings.
type scrollLimits struct {
	cautions *cautions
	// fixedTime says that the user has chosen the keep-alive, which is then never shortened.
	fixedTime bool
	open      atomic.Int64
}

// start opens a scroll. If it succeeds, end must be called when the scroll is cleared.
func (l *scrollLimits) start(ctx context.Context, s *scroll) (*indices.Body, error) {
	// A scroll whose id never arrives can't be cleared, so the request outlasts ctx a little.
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(clearTime, cancel) })()
	lastHope := time.Now()
	for ctx.Err() == nil {
		body, err := s.Ask(patient, s.search(s.request, s.keepAlive))
		if l.open.Load() > 0 {
			lastHope = time.Now() // one of ours will end, and make room
		}
		switch {
		case err == nil:
			l.open.Add(1)
			return body, nil
		case keepAliveTooLong(err) && !l.fixedTime && s.keepAlive > time.Second:
			s.keepAlive /= 2
		case indices.TooManyScrolls(err) && time.Since(lastHope) < s.Timeout():
			l.cautions.once("%s has no room for another scroll (search.max_open_scroll_context), so slices wait for their turn", s.Label)
			select {
			case <-time.After(100*time.Millisecond + rand.N(400*time.Millisecond)):
			case <-ctx.Done():
			}
		default:
			return nil, err
		}
	}
	return nil, context.Cause(ctx)
}

func (l *scrollLimits) end() { l.open.Add(-1) }

func keepAliveTooLong(err error) bool { return strings.Contains(err.Error(), "search.max_keep_alive") }

// sliceCount is in how many parts a side is read.
func (j *job) sliceCount(s *side) int {
	limit := s.index.Number("index.max_slices_per_scroll", 1024)
	if j.Slices == 0 {
		return min(s.index.Number("index.number_of_shards", 1), limit)
	}
	if int(j.Slices) > limit {
		j.cautions.once("%s allows only %d slices (index.max_slices_per_scroll), and is read in so many", s, limit)
	}
	return min(int(j.Slices), limit)
}
