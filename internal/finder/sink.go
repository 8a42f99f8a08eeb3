// Package finder is the part of a finder that is the same for every kind of store.
package finder

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/parts"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// Options say what the user wants of any finder.
type Options struct {
	// Program is the finder's name, which each part of its jobs carries.
	Program string
	// Only lists the ops to report, or is empty for all.
	Only []wire.Op
	// Text says that differences are printed for people.
	Text bool
	// Split, if not 0, asks for so many parts in place of a scan.
	Split int
	// Part is the share of the job to do.
	Part parts.Part
	// Live says that the scan is that of a Job. Since that is run many times, a warning is given only once.
	Live bool
	// Following says that the finder goes on after its first comparison.
	Following bool
	// CountsUnits has the records counted for each unit too, as a report needs.
	CountsUnits bool
}

// An Output takes the records of a scan, as a wire.Writer does.
type Output interface {
	io.Writer
	Print(d wire.Difference) error
	Flush() error
}

// A Sink takes what a scan sees. Its methods may be called at the same time.
type Sink struct {
	options Options
	out     Output
	log     *slog.Logger
	start   time.Time

	scanned   atomic.Int64
	expected  atomic.Int64
	found     report.Tally
	units     report.Units
	current   atomic.Pointer[string]
	repeating atomic.Bool

	mu          sync.Mutex
	dump        bool
	faults      int64
	firstFault  error
	notCompared []string
	// moreNotCompared says that the list was too short.
	moreNotCompared bool
	describe        func(units int64) Coverage
	whyPartial      string
	scope           *report.Scope
	// tracker is set before anything is found, and nil in a plain run.
	tracker Tracker
	warned  map[string]bool
}

// NewSink returns a Sink that prints records to out.
func NewSink(out Output, log *slog.Logger, options Options) *Sink {
	return &Sink{options: options, out: out, log: log, start: time.Now(), warned: map[string]bool{}}
}

// Wants reports whether differences of this op are asked for.
func (s *Sink) Wants(op wire.Op) bool {
	return len(s.options.Only) == 0 || slices.Contains(s.options.Only, op)
}

// Text reports whether differences are printed for people.
func (s *Sink) Text() bool { return s.options.Text }

// Dumping says that there is no target, and so nothing to call a difference.
func (s *Sink) Dumping() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dump = true
}

// Found prints a difference, if it is wanted. After an error the scan must end.
func (s *Sink) Found(d wire.Difference) error {
	op := d.Head().Op
	if !s.Wants(op) {
		return nil
	}
	if s.tracker != nil {
		return s.tracker.Found(d, false)
	}
	return s.Emit(d)
}

// FoundIn is Found for a unit that has a summary of its own, and so a tally.
func (s *Sink) FoundIn(unit *report.Tally, d wire.Difference) error {
	if op := d.Head().Op; s.Wants(op) {
		unit.Add(op)
	}
	return s.Found(d)
}

// Scanned counts things that have been compared.
func (s *Sink) Scanned(n int64) { s.scanned.Add(n) }

// Expect adds to the number of things to compare, where it is known.
func (s *Sink) Expect(n int64) { s.expected.Add(n) }

// Fault notes something that couldn't be compared. The scan goes on, and fails at its end.
func (s *Sink) Fault(err error) { s.FaultAt(Item{}, err) }

// FaultAt is Fault where it is known what is affected, so that a Job need not do more than that again.
func (s *Sink) FaultAt(item Item, err error) {
	if s.tracker != nil && s.tracker.Failed(item, err) {
		s.Warn(err.Error() + "; that will be tried again")
		return
	}
	s.mu.Lock()
	s.faults++
	if s.firstFault == nil {
		s.firstFault = err
	}
	s.mu.Unlock()
	s.log.Error(err.Error())
}

// maxNotCompared bounds a list to which each comparison of a finder that follows may add.
const maxNotCompared = 100

// NotCompared names, in the summary, something that the operands reach and the
// scan leaves out, such as "2 views". It is no fault.
func (s *Sink) NotCompared(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case slices.Contains(s.notCompared, what):
	case len(s.notCompared) < maxNotCompared:
		s.notCompared = append(s.notCompared, what)
	default:
		s.moreNotCompared = true
	}
}

// Partial says why a dump may lack items of the units that it names, so that it
// is no proof of their absence. The first reason stays.
func (s *Sink) Partial(why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.whyPartial = cmp.Or(s.whyPartial, why)
}

// WhyPartial returns the reason that Partial was given, or "".
func (s *Sink) WhyPartial() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.whyPartial
}

// Note tells of a unit that is done. attrs repeat its figures for the JSON log.
func (s *Sink) Note(message string, attrs ...slog.Attr) {
	if s.options.Text {
		_ = s.out.Flush() // the lines that it sums up come first; the next write reports a failure
	}
	level := slog.LevelInfo
	if s.repeating.Load() {
		level = slog.LevelDebug
	}
	s.log.LogAttrs(context.Background(), level, message, attrs...)
}

// Warn tells of something that doesn't make the result wrong.
func (s *Sink) Warn(message string) {
	if s.isNews(message) {
		s.log.Warn(message)
	}
}

// Progress is for the status line.
func (s *Sink) Progress() report.Progress {
	scanned := s.scanned.Load()
	if status := s.trackerStatus(); status != "" {
		return report.Progress{Items: scanned, Text: status}
	}
	text := fmt.Sprintf("%s scanned, %s found", humanize.Comma(scanned), humanize.Comma(s.found.Counts().Total()))
	progress := report.Progress{Items: scanned, Text: s.currentUnit() + text}
	if expected := s.expected.Load(); expected > 0 {
		progress.Done = float64(scanned) / float64(expected)
	}
	return progress
}

// Faults returns an error if anything couldn't be compared.
func (s *Sink) Faults() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.faults == 0 {
		return nil
	}
	return fmt.Errorf("not everything was compared: %s, the first: %w", report.Plural(s.faults, "error", "errors"), s.firstFault)
}

// Summary sums up a scan that has ended.
func (s *Sink) Summary(complete bool) report.Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	coverage := s.coverage()
	scan := &report.Scan{
		Scanned: s.scanned.Load(), Errors: s.faults, Dump: s.dump, SomeOps: len(s.options.Only) > 0,
		Compared: coverage.Compared, NotCompared: coverage.NotCompared, Scope: s.scope,
	}
	if !s.Part().Whole() {
		scan.Part = s.Part().Name()
	}
	return report.Summary{Counts: s.found.Counts(), Complete: complete, Elapsed: time.Since(s.start), Scan: scan, Units: &s.units}
}
