package finder

import (
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// A Tracker stands between a Job and the output, and remembers what is left to do.
// Its methods may be called at the same time.
type Tracker interface {
	// Found decides whether a record is printed, and hands it to Sink.Emit if so.
	Found(d wire.Difference, restated bool) error
	// Failed is told what couldn't be compared. It reports whether that is tried again in this run, and so is no fault yet.
	Failed(item Item, err error) (triedAgain bool)
	// Postponed is told of a suspect that is to be looked at later.
	Postponed(item Item, progressing bool)
	// Arrived is told of a suspect that looks equal, and that a feed has yet to name.
	Arrived(item Item)
	// Repeat lets records through for the rest of the round, even if they only repeat an item's last.
	Repeat()
	// Status replaces the status line, unless it is "".
	Status() string
}

// Track puts a Tracker in place, before anything is found.
func (s *Sink) Track(tracker Tracker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tracker = tracker
}

// Following reports whether the finder goes on after its first comparison, so that writes during a scan are not missed.
func (s *Sink) Following() bool { return s.options.Following }

// Restate takes the present state of a Suspect that asks for it, where the sides look equal.
func (s *Sink) Restate(d wire.Difference) error {
	if !s.Wants(d.Head().Op) {
		return nil
	}
	return s.tracker.Found(d, true)
}

// Postpone says that a Suspect is neither equal nor to be reported now, as a file that is still being copied.
// progressing says that its repair is getting on. It is for a finder that is Following.
func (s *Sink) Postpone(item Item, progressing bool) { s.tracker.Postponed(item, progressing) }

// AwaitFeed is Postpone for a Suspect that looks equal, but can't count as such until a feed has caught up with it.
func (s *Sink) AwaitFeed(item Item) {
	s.tracker.Postponed(item, false)
	s.tracker.Arrived(item)
}

// Repeat is for a record that is only safe beside others, which may have been printed before and have failed.
// What is found during the rest of the Job's call is then printed again.
func (s *Sink) Repeat() {
	if s.tracker != nil {
		s.tracker.Repeat()
	}
}

// Emit prints a record that the Tracker has let through.
func (s *Sink) Emit(d wire.Difference) error {
	if inRound, ok := d.(wire.InRound); !ok || !inRound.Restated {
		s.found.AddRecord(d.Head())
		s.countInUnit(d)
	}
	return Fatal(s.out.Print(d))
}

// EmitAgain prints a record that Emit has counted.
func (s *Sink) EmitAgain(d wire.InRound) error { return Fatal(s.out.Print(d)) }

// EndRound closes a round, and sends it on at once.
func (s *Sink) EndRound(end wire.RoundEnd) error {
	if !s.options.Text {
		if _, err := s.out.Write(end.Line()); err != nil {
			return Fatal(err)
		}
	}
	return Fatal(s.out.Flush())
}

// Scope says in the summary what the run has covered, where that is not one whole comparison.
func (s *Sink) Scope(scope report.Scope) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scope = &scope
}

// Repeating says that what is compared from now on has been compared before, so that a unit's Note is only for --verbose.
func (s *Sink) Repeating() { s.repeating.Store(true) }

// Counts are those of the differences so far.
func (s *Sink) Counts() report.Counts { return s.found.Counts() }

// ScannedSoFar is the sum of what Scanned was told.
func (s *Sink) ScannedSoFar() int64 { return s.scanned.Load() }

// maxWarnings bounds the memory of what has been said.
const maxWarnings = 1000

// isNews reports whether a warning is to be given.
func (s *Sink) isNews(message string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.options.Live {
		return true
	}
	if s.warned[message] {
		return false
	}
	if len(s.warned) >= maxWarnings {
		clear(s.warned)
	}
	s.warned[message] = true
	return true
}

func (s *Sink) trackerStatus() string {
	s.mu.Lock()
	tracker := s.tracker
	s.mu.Unlock()
	if tracker == nil {
		return ""
	}
	return tracker.Status()
}
