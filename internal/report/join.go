package report

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"syncpipe/internal/wire"
)

// closedPipe is the exit status of a stage whose reader has gone.
const closedPipe = 141

// Join makes d the report of a pipeline that has ended with status, from the files of its finder and of apply.
func (d *Document) Join(finderFile, applyFile string, status int) {
	finder, apply := d.takeStage("the finder", finderFile), d.takeStage("apply", applyFile)
	d.Operands, d.Scan, d.Repair = finder.Operands, finder.Scan, apply.Repair
	d.Conclude(status)
	d.Complete = d.Complete && finder.Complete && apply.Complete

	hasScanned := d.Scan != nil && (d.Scan.Complete || d.Scan.Scanned > 0)
	hasApplied := d.Repair != nil && d.Repair.records() > 0
	if !hasScanned && !hasApplied {
		return
	}
	if d.Scan == nil {
		d.Summary = "the finder did not finish; " + d.Repair.Result
		return
	}
	d.Summary = d.Scan.Result
	if hasApplied {
		d.Summary += "; " + d.Repair.Result
	}
	if d.Scan.Complete && !apply.Complete && (d.Repair == nil || d.Repair.Failed == 0) {
		d.Summary += "; apply did not finish"
	}
	d.Summary += wire.Bytes(coverageText(d.Scan.Complete, d.Scan.Dump, texts(d.Scan.Compared), texts(d.Scan.NotCompared)))
}

// takeStage reads a stage's report, and takes over its options and messages.
func (d *Document) takeStage(name, file string) (stage Document) {
	text, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(text, &stage) != nil {
		d.AddError(name + " has left no report")
		return Document{}
	}
	if stage.Start.Before(d.Start) {
		d.Start = stage.Start
	}
	known := d.Options
	for _, option := range stage.Options {
		if !slices.Contains(known, option) {
			d.Options = append(d.Options, option)
		}
	}
	d.Warnings, d.WarningsOmitted = append(d.Warnings, stage.Warnings...), d.WarningsOmitted+stage.WarningsOmitted
	d.Errors, d.ErrorsOmitted = append(d.Errors, stage.Errors...), d.ErrorsOmitted+stage.ErrorsOmitted
	if stage.ExitStatus == nil {
		d.AddError(name + " was killed")
	}
	return stage
}

func (r *repairFigures) records() int64 {
	n := r.Totals.Items.total() + r.Totals.Definitions.total() + r.Failed + r.Mended
	for _, skipped := range r.Skipped {
		n += skipped
	}
	return n
}

func (c opCounts) total() int64 { return c.Create + c.Update + c.Delete }

func texts(list []wire.Bytes) []string {
	plain := make([]string, len(list))
	for i, text := range list {
		plain[i] = string(text)
	}
	return plain
}

// LogSummary writes the summary of a joined report, unless the pipeline did nothing or its reader has gone.
func (d *Document) LogSummary(log *slog.Logger) {
	if d.Summary == "" || *d.ExitStatus == closedPipe {
		return
	}
	attrs := []slog.Attr{slog.Bool("complete", d.Complete), slog.Float64("seconds", d.End.Sub(d.Start).Seconds())}
	if scan := d.Scan; scan != nil {
		attrs = append(attrs, slog.Int64("scanned", scan.Scanned), scan.Totals.attr("found"), slog.Int64("errors", scan.Errors),
			slog.Any("compared", texts(scan.Compared)), slog.Any("not_compared", texts(scan.NotCompared)))
		if scan.Live != nil {
			attrs = append(attrs, scan.Live.scope().attrs()...)
		}
	}
	if repair := d.Repair; repair != nil {
		attrs = append(attrs, repair.Totals.attr("applied"), slog.Any("skipped", repair.Skipped),
			slog.Int64("failed", repair.Failed), slog.Bool("dry_run", repair.DryRun))
	}
	log.LogAttrs(context.Background(), slog.LevelInfo, string(d.Summary), attrs...)
}

// scope is the Scope that the figures were made from.
func (l *liveFigures) scope() *Scope {
	return &Scope{
		Rechecked: string(l.Rechecked), LastFull: l.LastFull, OnlyChanges: l.OnlyChanges, Followed: l.Followed,
		Rounds: l.Rounds, Outstanding: l.Outstanding, Unseen: l.Unseen, Quiet: time.Duration(l.QuietSeconds * float64(time.Second)),
	}
}

func (t totals) attr(key string) slog.Attr {
	return slog.Group(key, "create", t.Items.Create, "update", t.Items.Update, "delete", t.Items.Delete, "definitions", t.Definitions.total())
}
