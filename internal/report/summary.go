// Package report puts into words what a run has done.
package report

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A Summary is the outcome of one run. Either Scan or Repair is set.
type Summary struct {
	// Counts are the differences that a finder found, or the records that apply carried out.
	Counts Counts
	// Complete says that everything was compared, or applied.
	Complete bool
	Elapsed  time.Duration

	Scan   *Scan
	Repair *Repair
	// Bytes is nil unless the run was one that copies files.
	Bytes *Bytes
	// Units are nil, or have no records counted, unless a report is written.
	Units *Units
}

// A Scan is what only a finder's Summary has.
type Scan struct {
	Scanned int64
	// Errors counts the places that could not be compared.
	Errors int64
	// Dump says that there was no target, and so nothing to call a difference.
	Dump bool
	// SomeOps says that only some kinds of difference were looked for.
	SomeOps bool
	// Part names the part of the job that was done, or is "" for the whole.
	Part string
	// Compared is what the scan has looked at, such as "sizes".
	Compared []string
	// NotCompared is what the operands reach and the scan leaves out, such as "2 views".
	NotCompared []string
	// Scope is nil if the run was one whole comparison.
	Scope *Scope
}

// A Repair is what only apply's Summary has.
type Repair struct {
	// Skipped counts the records that left nothing to do, by the reason.
	Skipped map[string]int64
	Failed  int64
	// Mended counts the failures that a later round has made good. They are not among the Failed.
	Mended int64
	DryRun bool
	// Caveats say what the run may have done beyond its records.
	Caveats []string
}

// Log writes the summary as a message, with the same figures as attributes for the JSON log.
func (s Summary) Log(log *slog.Logger) {
	log.LogAttrs(context.Background(), slog.LevelInfo, s.Text(), s.attrs()...)
}

// Text is the summary's line for people.
func (s Summary) Text() string {
	if s.Repair != nil {
		return s.repairText()
	}
	return s.scanResult() + coverageText(s.comparedAll(), s.Scan.Dump, s.Scan.Compared, s.Scan.NotCompared)
}

// comparedAll is Complete, but for a follower that was stopped, without an error, before it had seen everything.
func (s Summary) comparedAll() bool { return s.Complete && !s.Scan.Scope.leftWork() }

func coverageText(complete, dump bool, compared, notCompared []string) string {
	label := "compared"
	switch {
	case dump && complete:
		label = "read"
	case dump:
		label = "was reading"
	case !complete:
		label = "was comparing"
	}
	text := ""
	if len(compared) > 0 {
		text += "; " + label + ": " + strings.Join(compared, ", ")
	}
	if len(notCompared) > 0 {
		text += "; not compared: " + strings.Join(notCompared, ", ")
	}
	return text
}

func (s Summary) scanResult() string {
	result := s.Counts.String()
	if s.Scan.Dump {
		result = Plural(s.Counts.Total(), "record", "records")
	}
	lookedForAll := !s.Scan.SomeOps && !s.Scan.Dump && s.comparedAll()
	if lookedForAll && s.Counts.Total() == 0 {
		result = "no differences"
	}
	if s.Scan.Part != "" {
		result += " in part " + s.Scan.Part
	}
	if scope := s.Scan.Scope; scope != nil && scope.Followed {
		result += " in " + Plural(scope.Rounds, "round", "rounds")
	}
	if !s.Complete {
		result += " so far (incomplete)"
	}
	if s.Scan.Scope != nil {
		result += s.Scan.Scope.text()
	}
	return fmt.Sprintf("%s scanned in %s: %s", humanize.Comma(s.Scan.Scanned), rounded(s.Elapsed), result)
}

func (s Summary) repairText() string {
	opening, counts, failed := "", s.Counts.phrases("%s created", "%s updated", "%s deleted"), " failed"
	if s.Repair.DryRun {
		opening, counts, failed = "dry run, nothing was changed: would ", s.Counts.phrases("create %s", "update %s", "delete %s"), " would fail"
	}
	for _, reason := range slices.Sorted(maps.Keys(s.Repair.Skipped)) {
		counts = append(counts, humanize.Comma(s.Repair.Skipped[reason])+" "+reason)
	}
	if s.Repair.Failed > 0 {
		counts = append(counts, humanize.Comma(s.Repair.Failed)+failed)
	}
	if s.Repair.Mended > 0 {
		counts = append(counts, humanize.Comma(s.Repair.Mended)+" failed and made good in a later round")
	}
	text := opening + strings.Join(counts, ", ")
	if !s.Repair.DryRun { // whose time would read as a forecast
		text += " in " + rounded(s.Elapsed).String() + copiedText(s.Bytes.Copied(), s.Elapsed)
	}
	return strings.Join(append([]string{text}, s.Repair.Caveats...), "; ")
}

func (s Summary) attrs() []slog.Attr {
	ending := []slog.Attr{slog.Bool("complete", s.Complete), slog.Float64("seconds", s.Elapsed.Seconds())}
	if repair := s.Repair; repair != nil {
		outcomes := []slog.Attr{slog.Any("skipped", repair.Skipped), slog.Int64("failed", repair.Failed), slog.Bool("dry_run", repair.DryRun)}
		if repair.Mended > 0 {
			outcomes = append(outcomes, slog.Int64("mended", repair.Mended))
		}
		if len(repair.Caveats) > 0 {
			outcomes = append(outcomes, slog.Any("caveats", repair.Caveats))
		}
		return slices.Concat(s.Counts.Attrs(), outcomes, ending, s.Bytes.attrs(s.Elapsed))
	}
	attrs := slices.Concat([]slog.Attr{slog.Int64("scanned", s.Scan.Scanned)}, s.Counts.Attrs(), []slog.Attr{slog.Int64("errors", s.Scan.Errors)}, ending)
	if len(s.Scan.Compared) > 0 {
		attrs = append(attrs, slog.Any("compared", s.Scan.Compared))
	}
	if len(s.Scan.NotCompared) > 0 {
		attrs = append(attrs, slog.Any("not_compared", s.Scan.NotCompared))
	}
	if s.Scan.Scope != nil {
		attrs = append(attrs, s.Scan.Scope.attrs()...)
	}
	return attrs
}

// rounded drops the digits that nobody reads.
func rounded(elapsed time.Duration) time.Duration {
	if elapsed < time.Minute {
		return max(elapsed.Round(time.Millisecond), time.Millisecond)
	}
	return elapsed.Round(time.Second)
}
