package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/seqno"
	"syncpipe/internal/indices/seqno/idlog"
	"syncpipe/internal/wire"
)

// A watcher holds the feeds of both sides. Its methods may be called at the same time.
type watcher struct {
	// scan is the watcher's own copy, which never changes.
	scan      scan
	stateFile string
	layouts   *layouts
	// watched is false under --recheck.
	watched atomic.Bool

	mu    sync.Mutex
	logs  [2]*idlog.Log
	feeds [2]*seqno.Feed
	// whyBlind is set for a side that has no feed.
	whyBlind [2]string
}

func newWatcher(s scan, stateFile string) *watcher {
	w := &watcher{scan: s, stateFile: stateFile}
	w.layouts = &layouts{scan: &w.scan, changed: map[string]bool{}, seenTargets: map[string][]identity{}}
	return w
}

func (w *watcher) close() {
	for _, log := range w.logs {
		if log != nil {
			log.Close()
		}
	}
}

// feed returns nil if a side has none.
func (w *watcher) feed(side indices.Side) *seqno.Feed {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.feeds[side]
}

// Watch implements finder.Job.
func (l *Live) Watch(ctx context.Context, side finder.Side, position string, changes finder.Changes) (finder.Feed, error) {
	w := l.watcher
	w.watched.Store(true)
	cluster := w.scan.clusters.all()[side]
	why := w.whyNoFeed(cluster)
	if why == "" {
		feed, err := w.feedAt(side, position, changes)
		if err != nil {
			return nil, err
		}
		err = feed.Open(ctx, changes)
		if !errors.Is(err, seqno.ErrNoStatistics) {
			return feed, err
		}
		why = cluster.Label + " can't be followed, so everything is compared each time: " + err.Error()
	}
	w.mu.Lock()
	w.feeds[side], w.whyBlind[side] = nil, why
	w.mu.Unlock()
	changes.Blind(finder.Item{}, why)
	return nil, nil //nolint:nilnil // as finder.Job has it for a side without a log
}

func (w *watcher) whyNoFeed(cluster *indices.Cluster) string {
	const consequence = ", so everything is compared each time"
	w.mu.Lock()
	defer w.mu.Unlock()
	switch dependence := outsideDependence(w.scan.query); {
	case w.whyBlind[finder.Source] != "":
		return w.whyBlind[finder.Source] // the target's feed would spare no comparison
	case w.scan.options.NoRefresh:
		return "under --no-refresh it is unknown which writes a search shows" + consequence
	case dependence != "":
		return fmt.Sprintf("what --query matches may change without a write to the document (it has %s)%s", dependence, consequence)
	case !cluster.Dialect.ChecksSeqNo():
		return fmt.Sprintf("%s is %s, and only 6.7 and later show sequence numbers%s", cluster.Label, cluster.Dialect, consequence)
	}
	return ""
}

// feedAt returns a side's feed. One that has failed knows at least as much as its last position says.
func (w *watcher) feedAt(side finder.Side, position string, changes finder.Changes) (*seqno.Feed, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.feeds[side] != nil {
		return w.feeds[side], nil
	}
	path := ""
	if w.stateFile != "" {
		path = w.stateFile + "." + side.String() + "-ids"
	}
	log, resumed, err := idlog.Open(path, position)
	if err != nil {
		return nil, fmt.Errorf("cannot keep the list of ids: %w", err)
	}
	if position != "" && !resumed {
		changes.Gap("", path+" is missing, damaged or from another run, so everything is compared")
	}
	layout := [...]seqno.Layout{w.layouts.ofSource, w.layouts.ofTarget}[side]
	w.logs[side], w.feeds[side] = log, seqno.New(w.scan.clusters.all()[side], side, layout, log)
	return w.feeds[side], nil
}

// quietSink returns a Sink for the same part of the job that tells nobody.
func quietSink(like *finder.Sink) *finder.Sink {
	return finder.NewSink(nowhere{io.Discard}, slog.New(slog.DiscardHandler), finder.Options{Part: like.Part()})
}

type nowhere struct{ io.Writer }

func (nowhere) Print(wire.Difference) error { return nil }
func (nowhere) Flush() error                { return nil }
