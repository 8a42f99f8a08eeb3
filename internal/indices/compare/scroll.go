package compare

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
)

// clearTime bounds the wait for what must be done even after an interrupt.
const clearTime = 10 * time.Second

// A scroll reads one slice of an index.
type scroll struct {
	*side
	place     int // source or target
	request   string
	keepAlive time.Duration
	limits    *scrollLimits

	started bool
	id      string
	// announced is the first page's total. Later pages lower theirs when a shard is lost.
	announced int64
	read      atomic.Int64 // counted by those who take the pages
	waiting   []*indices.Body
}

// A page is hits for a worker, who must close it.
type page struct {
	*indices.Body
	of *scroll
}

// run hands on every page. While nothing takes them, it fetches one now and
// then to disk, which is the only way to keep a scroll alive.
func (s *scroll) run(ctx context.Context, pages chan<- page, opened func(total int64)) error {
	defer s.close(ctx)
	more, err := s.open(ctx)
	if err != nil {
		return err
	}
	opened(s.announced)
	due := time.NewTimer(s.keepAlive / 4)
	defer due.Stop()
	for len(s.waiting) > 0 {
		select {
		case pages <- page{s.waiting[0], s}:
			if s.waiting = s.waiting[1:]; len(s.waiting) > 0 {
				continue
			}
		case <-due.C:
			if err := s.waiting[len(s.waiting)-1].Park(); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if more {
			due.Reset(s.keepAlive / 4)
			if more, err = s.next(ctx); err != nil {
				return fmt.Errorf("the scroll broke: %w", err)
			}
		}
	}
	return nil
}

func (s *scroll) open(ctx context.Context) (more bool, err error) {
	body, err := s.limits.start(ctx, s)
	if err != nil {
		return false, err
	}
	s.started = true
	first, err := s.take(body)
	s.announced = first.Total
	return !first.Empty, err
}

func (s *scroll) next(ctx context.Context) (more bool, err error) {
	request := append(indices.Quote([]byte(`{"scroll":"`+strconv.FormatInt(s.keepAlive.Milliseconds(), 10)+`ms","scroll_id":`), s.id), '}')
	body, err := s.Send(ctx, func() esapi.Request { return esapi.ScrollRequest{Body: bytes.NewReader(request)} })
	if err != nil {
		return false, err
	}
	p, err := s.take(body)
	return !p.Empty, err
}

func (s *scroll) take(body *indices.Body) (indices.Page, error) {
	p, err := s.ReadPage(body)
	if p.ScrollID != "" {
		s.id = p.ScrollID
	}
	if err != nil || p.Empty {
		body.Close()
	} else {
		s.waiting = append(s.waiting, body)
	}
	return p, err
}

func (s *scroll) close(ctx context.Context) {
	for _, body := range s.waiting {
		body.Close()
	}
	if s.started {
		defer s.limits.end()
	}
	if s.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), clearTime)
	defer cancel()
	request := append(indices.Quote([]byte(`{"scroll_id":[`), s.id), "]}"...)
	body, err := s.Ask(ctx, func() esapi.Request { return esapi.ClearScrollRequest{Body: bytes.NewReader(request)} })
	if err == nil {
		body.Close()
	} else if indices.Status(err) != http.StatusNotFound {
		s.limits.cautions.once("a scroll could not be cleared, and may stay open for %s: %v", s.keepAlive, err)
	}
}

// checkCount is for when every page has been read.
func (s *scroll) checkCount() error {
	if read := s.read.Load(); read != s.announced {
		return fmt.Errorf("%s: the scroll gave %d documents of the %d that it announced", s.side, read, s.announced)
	}
	return nil
}
