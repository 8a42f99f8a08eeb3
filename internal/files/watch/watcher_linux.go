package watch

import (
	"context"
	"time"
)

const (
	// gathering is the break after each reading, in which the events of a busy file merge.
	gathering = 20 * time.Millisecond
	// leastTick is the shortest time between two looks at the roots and the mounts, of which no event tells.
	leastTick = 250 * time.Millisecond
	// leastAuditPause is the shortest time between two audits that nobody waits for.
	leastAuditPause = 2 * time.Second
	// idleRatio is how many times as long as it took a chore rests, which keeps an idle Watcher cheap.
	idleRatio = 1000
	// busyRatio is the same while files are being written.
	busyRatio = 20
)

// A Watcher watches the roots of one machine.
type Watcher struct {
	news      *news
	survey    *survey
	fanotify  *fanotify
	inotify   *inotify
	audit     *audit
	preferred method
	// requests has a channel for each CatchUp, to be closed when it may return.
	requests chan chan struct{}
}

// Open returns once every later change will be seen, or has been called Blind. Run must follow.
func Open(ctx context.Context, roots []Root, listener Listener) (*Watcher, error) {
	return open(ctx, roots, listener, byFanotify)
}

func open(ctx context.Context, roots []Root, listener Listener, preferred method) (*Watcher, error) {
	news := newNews(listener)
	w := &Watcher{
		news: news, survey: newSurvey(roots), fanotify: newFanotify(news), inotify: newInotify(news),
		audit: newAudit(news), preferred: preferred, requests: make(chan chan struct{}),
	}
	err := w.followLayout(ctx)
	if err == nil {
		w.audit.run(ctx)
		err = context.Cause(ctx)
	}
	if err != nil {
		w.close()
		return nil, err
	}
	news.discard() // the first comparison is yet to start
	return w, nil
}

func (w *Watcher) close() {
	w.news.links.close()
	w.fanotify.close()
	w.inotify.close()
	w.survey.close()
}

// Run gives changes to the Listener until ctx ends or the watching fails, and then frees all that the Watcher holds.
func (w *Watcher) Run(ctx context.Context) error {
	defer w.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tick, audit := time.NewTimer(leastTick), time.NewTimer(leastAuditPause)
	var gathered <-chan time.Time
	for {
		inotifyReady := w.inotify.ready
		if gathered != nil {
			inotifyReady = nil
		}
		var err error
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-gathered:
			gathered = nil
		case <-w.fanotify.ready:
			err = w.fanotify.read()
		case <-inotifyReady:
			err, gathered = w.inotify.read(ctx), time.After(gathering)
		case <-tick.C:
			began := time.Now()
			err = w.followLayout(ctx)
			tick.Reset(min(max(leastTick, time.Since(began)*idleRatio/4), 4*leastTick))
			w.fanotify.traceWrites()
			w.audit.followWrites()
		case <-audit.C:
			began := time.Now()
			w.audit.run(ctx)
			audit.Reset(max(leastAuditPause, time.Since(began)*idleRatio))
		case found := <-w.news.links.results:
			w.news.takeSearch(found)
		case done := <-w.requests:
			err = w.catchUp(ctx)
			w.news.links.await(done)
		}
		if err != nil {
			return err
		}
		w.news.flush()
		w.news.links.proceed(ctx, w.news.layout)
	}
}

// catchUp relies on the kernel, which queues an event before the call that caused it returns.
func (w *Watcher) catchUp(ctx context.Context) error {
	if err := w.fanotify.catchUp(); err != nil {
		return err
	}
	if err := w.inotify.catchUp(ctx); err != nil {
		return err
	}
	if err := w.followLayout(ctx); err != nil {
		return err
	}
	w.audit.run(ctx)
	// A file that was closed just before the audit came to it has left an event.
	if err := w.fanotify.catchUp(); err != nil {
		return err
	}
	w.fanotify.traceWrites()
	return context.Cause(ctx) // a walk that was cut short proves nothing
}

// CatchUp returns when every change that was made before the call has been given. Run must be running.
func (w *Watcher) CatchUp(ctx context.Context) error {
	done := make(chan struct{})
	select {
	case w.requests <- done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// followLayout moves the watches to where the roots and the mounts are now.
func (w *Watcher) followLayout(ctx context.Context) error {
	n := w.news
	before := n.layout
	now, changedRoots := w.survey.look(before, n.takeStale())
	if now == before {
		return nil
	}
	var renewed []string
	for top, area := range now.areas {
		if area != before.areas[top] {
			renewed = append(renewed, top)
			area.method = w.methodFor(area)
		}
	}
	for top := range before.areas {
		if now.areas[top] == nil {
			renewed = append(renewed, top)
		}
	}
	n.layout = now
	if len(renewed) > 0 {
		w.fanotify.forgetPaths()
		w.inotify.rewatch(ctx, renewed)
	}
	for _, top := range renewed {
		area := now.areas[top]
		if area != nil && area.method == unwatched {
			n.blind(top, area.whyUnwatched)
		}
		if area != nil && now.roots[top] == nil {
			n.report(top, Change{Subtree: true, Mounted: true})
		}
		n.subtree(top)
	}
	for _, root := range changedRoots {
		n.add(Change{Root: root, Path: ".", Subtree: true, Written: true})
	}
	return context.Cause(ctx)
}

func (w *Watcher) methodFor(a *area) method {
	switch {
	case a.method != undecided:
		return a.method
	case w.preferred == byFanotify && w.fanotify.mark(a):
		return byFanotify
	}
	return byInotify
}
