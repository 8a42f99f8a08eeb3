package applier

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/batcher"
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

const (
	// loggedFailures is how many failures stderr names; stdout has them all.
	loggedFailures = 20
	// maxMalformed is how many bad lines show that the input isn't records at all.
	maxMalformed = 20
)

// A ledger counts what became of each record, and prints those that failed.
// On a terminal it only logs them, and the log keeps the list short.
type ledger struct {
	log     *slog.Logger
	out     *wire.Writer
	framing wire.Framing
	units   *report.Units // nil unless a report is written
	dryRun  bool          // stdout is then taken by what would be done
	// namesItems says that nobody sees the input, so that the number of a line would lead nowhere.
	namesItems bool
	// stopped returns the fault that is ending the run, or nil.
	stopped func() error

	mu        sync.Mutex
	applied   report.Tally
	skipped   map[string]int64
	settled   int64
	failed    int64
	malformed int64
	firstBad  error // of the malformed lines

	// rounds counts the numbered rounds that have begun. Only with those can a failure be made good.
	rounds   int64
	unmended unmended
	mended   int64
}

// settle takes the last word on a record. An error ends the run.
func (l *ledger) settle(e entry, outcome Outcome) error {
	l.countInUnit(e.record, outcome)
	l.mu.Lock()
	defer l.mu.Unlock()
	rec := e.record
	l.settled++
	if l.rounds > 0 && outcome.state == failed {
		l.unmended.add(rec, e.items)
	} else {
		l.mended += l.unmended.mend(e.items)
	}
	switch outcome.state {
	case applied:
		head := rec.Head
		if outcome.replaced {
			head.Op = wire.Update
		}
		l.applied.AddRecord(head)
		return nil
	case skipped:
		l.skipped[outcome.note]++
		return nil
	default:
		return l.fail(rec, outcome.err)
	}
}

func (l *ledger) fail(rec wire.Record, cause error) error {
	placed := fmt.Errorf("%s: %w", l.framing.Place(rec.Line), cause)
	line, notRecord := wire.WithError(rec.Raw, cause.Error())
	l.failed++
	_, interrupted := errors.AsType[batcher.Interruption](cause) // which is said once, at the end
	switch {
	case notRecord != nil:
		l.log.Error(placed.Error())
	case interrupted:
	case l.endsRun(cause):
		l.log.Debug(l.describe(rec, cause))
	case l.dryRun || l.out.OnTerminal():
		l.log.Error(l.describe(rec, cause))
	case l.failed <= loggedFailures:
		l.log.Error(l.describe(rec, cause), wire.OnStdout)
	}
	if notRecord != nil {
		l.firstBad = cmp.Or(l.firstBad, placed)
		l.malformed++
		if l.malformed >= maxMalformed {
			return fmt.Errorf("stopped after %d malformed lines, the first at %w", l.malformed, l.firstBad)
		}
		return nil
	}
	if l.dryRun || l.out.OnTerminal() {
		return nil
	}
	_, err := l.out.Write(append(line, '\n'))
	return err
}

// endsRun reports whether a record has only shared the fate of the whole run, which is told once, at the end.
// Batches that run side by side each meet the fault themselves, so it is known by its text.
func (l *ledger) endsRun(cause error) bool {
	fault := l.stopped()
	return fault != nil && strings.HasSuffix(cause.Error(), fault.Error())
}

// describe says which record has failed, and why. For people it names the item, and only once.
func (l *ledger) describe(rec wire.Record, cause error) string {
	text, subject := cause.Error(), ""
	if l.namesItems || l.out.OnTerminal() {
		subject = wire.Subject(rec)
	}
	if subject == "" {
		return l.framing.Place(rec.Line) + ": " + text
	}
	// A store may open with a noun and the id, as in `document "1": `.
	_, id, _ := strings.Cut(subject, " ")
	if noun, rest, found := strings.Cut(text, " "+id+": "); found && !strings.Contains(noun, " ") {
		text = rest
	}
	return subject + ": " + strings.TrimPrefix(text, subject+": ")
}

func (l *ledger) countInUnit(rec wire.Record, outcome Outcome) {
	if l.units == nil {
		return
	}
	unit, size := l.units.OfRecord(rec)
	switch {
	case unit == nil:
	case outcome.state == applied && outcome.replaced:
		unit.Add(wire.Head{Kind: rec.Kind, Op: wire.Update}, 1, size)
	case outcome.state == applied:
		unit.Add(rec.Head, 1, size)
	case outcome.state == skipped:
		unit.Skip()
	default:
		unit.Fail()
	}
}

func (l *ledger) beginRound() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rounds++
}

// confirm takes the finder's word that all it has reported is equal by now.
func (l *ledger) confirm() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mended += l.unmended.confirm()
}

func (l *ledger) failures() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failed
}

// lost returns an error if some input could be neither applied nor printed.
func (l *ledger) lost() error {
	if l.malformed == 0 {
		return nil
	}
	return fmt.Errorf("%s, the first at %w", report.Plural(l.malformed, "malformed line", "malformed lines"), l.firstBad)
}

// failure returns an error if any record has failed for good.
func (l *ledger) failure() error {
	switch {
	case l.failed == l.mended:
		return nil
	case l.dryRun:
		return fmt.Errorf("%s would fail", report.Plural(l.failed, "record", "records"))
	case l.out.OnTerminal():
		return fmt.Errorf("%s failed; to keep each with its cause, run again with > failed.ndjson", report.Plural(l.failed-l.mended, "record", "records"))
	}
	return fmt.Errorf("%s failed; see the error field of each on stdout", report.Plural(l.failed-l.mended, "record", "records"))
}

func (l *ledger) progress() report.Progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	return report.Progress{Items: l.settled, Text: fmt.Sprintf("%s done, %s failed", humanize.Comma(l.settled-l.failed), humanize.Comma(l.failed))}
}
