package applier

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/cli"
	"syncpipe/internal/wire"
)

const (
	// loggedFailures is how many failures stderr names; stdout has them all.
	loggedFailures = 20
	// maxMalformed is how many bad lines show that the input isn't records at all.
	maxMalformed = 20
)

// A ledger counts what became of each record, and prints those that failed.
type ledger struct {
	log     *slog.Logger
	out     *wire.Writer
	framing wire.Framing
	dryRun  bool // stdout is then taken by what would be done

	mu        sync.Mutex
	applied   map[wire.Op]int64
	skipped   map[string]int64
	settled   int64
	failed    int64
	malformed int64
	firstBad  error // of the malformed lines
}

// settle takes the last word on a record. An error ends the run.
func (l *ledger) settle(rec wire.Record, outcome Outcome) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settled++
	switch outcome.state {
	case applied:
		l.applied[rec.Op]++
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
	_, interrupted := errors.AsType[*cli.Interrupt](cause) // which is said once, at the end
	if l.failed <= loggedFailures && !interrupted || notRecord != nil || l.dryRun {
		l.log.Error(placed.Error())
	}
	if notRecord != nil {
		l.firstBad = cmp.Or(l.firstBad, placed)
		if l.malformed++; l.malformed >= maxMalformed {
			return fmt.Errorf("stopped after %d malformed lines, the first at %w", l.malformed, l.firstBad)
		}
		return nil
	}
	if l.dryRun {
		return nil
	}
	_, err := l.out.Write(append(line, '\n'))
	return err
}

// lost returns an error if some input could be neither applied nor printed.
func (l *ledger) lost() error {
	if l.malformed == 0 {
		return nil
	}
	return fmt.Errorf("%s, the first at %w", cli.Plural(l.malformed, "malformed line", "malformed lines"), l.firstBad)
}

// failure returns an error if any record failed.
func (l *ledger) failure() error {
	switch {
	case l.failed == 0:
		return nil
	case l.dryRun:
		return fmt.Errorf("%s would fail", cli.Plural(l.failed, "record", "records"))
	}
	return fmt.Errorf("%s failed; see the error field of each on stdout", cli.Plural(l.failed, "record", "records"))
}

func (l *ledger) progress() cli.Progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cli.Progress{Items: l.settled, Text: fmt.Sprintf("%s done, %s failed", humanize.Comma(l.settled-l.failed), humanize.Comma(l.failed))}
}

func (l *ledger) summarise(start time.Time, complete bool) {
	parts := []string{
		humanize.Comma(l.applied[wire.Create]) + " created",
		humanize.Comma(l.applied[wire.Update]) + " updated",
		humanize.Comma(l.applied[wire.Delete]) + " deleted",
	}
	for _, note := range slices.Sorted(maps.Keys(l.skipped)) {
		parts = append(parts, humanize.Comma(l.skipped[note])+" "+note)
	}
	if l.failed > 0 {
		parts = append(parts, humanize.Comma(l.failed)+" failed")
	}
	text := fmt.Sprintf("%s in %s", strings.Join(parts, ", "), cli.Elapsed(start))
	if l.dryRun {
		text = "dry run, nothing was changed: " + text
	}
	l.log.Info(text, "create", l.applied[wire.Create], "update", l.applied[wire.Update], "delete", l.applied[wire.Delete],
		"skipped", l.skipped, "failed", l.failed, "dry_run", l.dryRun, "complete", complete, "seconds", time.Since(start).Seconds())
}
