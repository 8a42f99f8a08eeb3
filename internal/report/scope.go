package report

import (
	"fmt"
	"log/slog"
	"time"
)

// A Scope is what a finder has covered, in a run that is not one whole comparison.
type Scope struct {
	// Rechecked names the list to which the run was limited.
	Rechecked string
	// LastFull is when the last comparison of everything began, or zero if none has ended well.
	LastFull time.Time
	// OnlyChanges says that this run has made no such comparison, and rests on its state file.
	OnlyChanges bool

	// Followed says that the run has had rounds. The rest is about those.
	Followed    bool
	Rounds      int64
	Outstanding int64
	// Unseen counts the changes and gaps that were still to be looked at.
	Unseen int64
	// Quiet, if not 0, says that the sides were equal after nothing had changed for so long.
	Quiet time.Duration
}

// leftWork reports whether a run that followed was stopped before it had seen everything equal. s may be nil.
func (s *Scope) leftWork() bool {
	return s != nil && s.Followed && s.Quiet == 0 && (s.LastFull.IsZero() || s.Outstanding+s.Unseen > 0)
}

func (s *Scope) text() string {
	if s.Rechecked != "" {
		return "; only what " + s.Rechecked + " names was compared"
	}
	text := ""
	if s.Followed {
		if s.Quiet > 0 {
			text += fmt.Sprintf("; equal after %s of quiet", s.Quiet)
		} else {
			text += fmt.Sprintf("; stopped with %s outstanding", Plural(s.Outstanding, "difference", "differences"))
		}
		if s.Quiet == 0 && s.Unseen > 0 {
			text += " and " + Plural(s.Unseen, "change", "changes") + " not looked at"
		}
	}
	if s.OnlyChanges {
		text += "; only what has changed was compared"
	}
	if s.LastFull.IsZero() {
		return text + "; no full comparison has been completed"
	}
	return text + "; last full comparison " + s.LastFull.UTC().Format("2006-01-02 15:04:05 UTC")
}

func (s *Scope) attrs() []slog.Attr {
	if s.Rechecked != "" {
		return []slog.Attr{slog.String("rechecked", s.Rechecked)}
	}
	attrs := []slog.Attr{slog.Bool("only_changes", s.OnlyChanges)}
	if !s.LastFull.IsZero() {
		attrs = append(attrs, slog.Time("last_full", s.LastFull.UTC()))
	}
	if s.Followed {
		attrs = append(attrs, slog.Int64("rounds", s.Rounds), slog.Int64("outstanding", s.Outstanding), slog.Bool("equal", s.Quiet > 0))
	}
	return attrs
}
