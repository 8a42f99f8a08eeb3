package live

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

const (
	// namedWhileRunning is how many of the differences that don't go away are named.
	namedWhileRunning = 3
	// heartbeat is the longest that a monitor goes without figures, and the least time between two warnings of what stays.
	heartbeat = time.Minute
)

// figures are how far behind the target is.
type figures struct {
	round              int64
	outstanding, stuck int64
	// oldest is since when the first change has waited that is not stuck.
	oldest time.Time
	// staying names some of those that are.
	staying []string
}

// A monitor tells of a follower's figures, on the status line and in the log.
type monitor struct {
	run                *run
	logged             figures
	loggedAt, warnedAt time.Time

	mu    sync.Mutex
	shown figures
}

func newMonitor(r *run) *monitor { return &monitor{run: r, loggedAt: time.Now()} }

// start takes the status line over from the first comparison.
func (m *monitor) start() {
	status := m.status
	m.run.tracker.status.Store(&status)
}

func (m *monitor) measure() figures {
	t := m.run.tracker
	ledger := t.ledger.figures()
	now := figures{
		round: t.number - 1, oldest: ledger.oldest,
		outstanding: ledger.outstanding + int64(len(t.definitions.outstanding)),
		stuck:       ledger.stuck + int64(len(t.definitions.labels(m.isStuck))),
	}
	for _, owed := range m.run.debts.all() {
		if owed.failure != nil {
			owed.found = max(owed.found, 1)
		}
		now.outstanding += owed.found
		if owed.tries >= stuckAfter {
			now.stuck += owed.found
		}
	}
	if now.stuck > 0 {
		now.staying = m.names(namedWhileRunning, true)
	}
	return now
}

func (m *monitor) isStuck(d *definition) bool {
	return m.run.tracker.ledger.outlasted(d.tries, d.firstPrintedAt)
}

// names describes up to most of the things that are outstanding.
func (m *monitor) names(most int, onlyStuck bool) []string {
	t := m.run.tracker
	names := t.definitions.labels(func(d *definition) bool { return !onlyStuck || m.isStuck(d) })
	debts := m.run.debts.all()
	for _, unit := range slices.Sorted(maps.Keys(debts)) {
		switch owed := debts[unit]; {
		case onlyStuck && owed.tries < stuckAfter:
		case owed.failure != nil:
			names = append(names, owed.failure.Error())
		case owed.found > 0:
			names = append(names, humanize.Comma(owed.found)+" in "+m.run.job.Describe(finder.Item{Unit: unit}))
		}
	}
	for _, item := range t.ledger.longestWaiting(most, func(e *entry) bool { return !onlyStuck || t.ledger.stuck(e) }) {
		name := m.run.job.Describe(item)
		if failure := t.ledger.entries[item].failure; failure != nil {
			name += " (" + failure.Error() + ")"
		}
		names = append(names, name)
	}
	return names[:min(most, len(names))]
}

// update is called after each pass.
func (m *monitor) update() {
	now := m.measure()
	m.mu.Lock()
	m.shown = now
	m.mu.Unlock()
	if now.stuck > 0 && time.Since(m.warnedAt) >= heartbeat {
		m.warnedAt = time.Now()
		m.run.sink.Warn(fmt.Sprintf("%s not gone away after several tries: %s",
			report.Plural(now.stuck, "difference has", "differences have"), strings.Join(now.staying, "; ")))
	}
	caughtUp := now.outstanding == 0 && m.logged.outstanding > 0
	if now.round != m.logged.round || caughtUp || isDue(m.nextLog()) {
		m.log(now)
	}
}

func (m *monitor) nextLog() time.Time { return m.loggedAt.Add(heartbeat) }

func (m *monitor) log(now figures) {
	m.logged, m.loggedAt = now, time.Now()
	level := slog.LevelDebug
	if m.run.options.LogsRounds {
		level = slog.LevelInfo
	}
	if !m.run.log.Enabled(context.Background(), level) {
		return
	}
	lag := m.lag(now)
	attrs := []slog.Attr{
		slog.Int64("round", now.round), slog.Float64("lag_seconds", lag.Seconds()), slog.Int64("outstanding", now.outstanding),
		slog.Int64("stuck", now.stuck), slog.Int64("waiting", m.run.inbox.figures().waiting), slog.Bool("feeds_up", m.run.feeds.down() == nil),
	}
	m.run.log.LogAttrs(context.Background(), level, now.text(lag), append(attrs, m.run.sink.Counts().Attrs()...)...)
}

// lag is the age of the oldest change that is not known to have reached the target.
func (m *monitor) lag(now figures) time.Duration {
	oldest := earliest(now.oldest, m.run.inbox.oldest())
	if oldest.IsZero() {
		return 0
	}
	return time.Since(oldest)
}

func (f figures) text(lag time.Duration) string {
	text := fmt.Sprintf("round %s: lag %s, %s outstanding", humanize.Comma(f.round), lag.Round(100*time.Millisecond), humanize.Comma(f.outstanding))
	if f.stuck > 0 {
		text += fmt.Sprintf(", %s stuck (%s)", humanize.Comma(f.stuck), strings.Join(f.staying, "; "))
	}
	return text
}

// status may be called during a round.
func (m *monitor) status() string {
	m.mu.Lock()
	shown := m.shown
	m.mu.Unlock()
	text := wire.Escape(shown.text(m.lag(shown)))
	if m.run.feeds.down() != nil {
		return "reconnecting; " + text
	}
	return text
}
