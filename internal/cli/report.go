package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"

	"syncpipe/internal/report"
)

// ReportFlags are those of a command that has a summary.
type ReportFlags struct {
	Report string `group:"Messages:" placeholder:"FILE" help:"Write the summary to FILE as JSON, after a failure too."`
	// RunBySyncpipe is read through the method of Env that has its name.
	RunBySyncpipe bool `hidden:""`
}

// RunBySyncpipe reports whether this is a stage of scripts/syncpipe, which shows nobody
// the stream, and prints one summary from the stages' reports.
func (e *Env) RunBySyncpipe() bool { return e.Given("run-by-syncpipe") }

// A reporter gathers what --report writes.
type reporter struct {
	// path is the flag's value. Without it, file and document are nil.
	path    string
	file    *report.File
	secrets report.Secrets

	mu       sync.Mutex
	document *report.Document
}

// Reporting reports whether a report is written, so that the figures of each unit are needed.
func (e *Env) Reporting() bool { return e.reporter.file != nil }

// Summarise hands the summary to the report, and prints it if it is worth a line.
func (e *Env) Summarise(summary report.Summary, worthALine bool) {
	e.reporter.edit(func(d *report.Document) { d.SetSummary(summary, &e.reporter.secrets) })
	if worthALine && !e.RunBySyncpipe() {
		summary.Log(e.Log)
	}
}

// Secrets are kept out of the report. Those of the flags and the environment are known already.
func (e *Env) Secrets() *report.Secrets { return &e.reporter.secrets }

func (r *reporter) edit(change func(*report.Document)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.document != nil {
		change(r.document)
	}
}

// openReport puts a report that is not complete in the place of any earlier one. ctx is that of a good command line.
func (e *Env) openReport(ctx *kong.Context, rest []string) error {
	paths := e.Words("report")
	if len(paths) == 0 || e.common.CheckOnly {
		return nil
	}
	path := paths[len(paths)-1]
	operands := operandsOf(ctx)
	file, err := report.Locate(path, slices.Concat(operands, e.filesNamed(rest)))
	if err != nil {
		return reportError(path, err)
	}
	document := report.Begin(e.Name, versionString())
	e.describeJob(document, ctx, operands)
	if err := cmp.Or(file.Open(), file.Reserve(document)); err != nil {
		return reportError(path, err)
	}
	e.reporter.path, e.reporter.file, e.reporter.document = path, file, document
	e.Log = slog.New(e.Recorded(e.Log.Handler()))
	if i := slices.IndexFunc(operands, file.LiesIn); i >= 0 && takesPaths(ctx) && !e.RunBySyncpipe() {
		e.Log.Warn(fmt.Sprintf("the report lies inside %s, so it is part of the job unless a rule excludes it", operands[i]))
	}
	return nil
}

func reportError(path string, err error) error { return fmt.Errorf("--report %s: %w", path, err) }

// closeReport writes the report of a run that ends with status, and returns the status to exit with.
func (e *Env) closeReport(status int) int {
	var err error
	r := &e.reporter
	r.edit(func(d *report.Document) {
		switch {
		case status == exitClosed:
			d.AddError("the output was closed before its end")
		case status > exitTrouble && len(d.Errors) == 0:
			d.AddError(fmt.Sprintf("interrupted by signal %d", status-128))
		}
		d.Conclude(status)
		err = r.file.Write(d)
		r.document = nil
	})
	if err == nil {
		return status
	}
	return max(status, e.logEnding(reportError(r.path, err)))
}

// reportRefusal keeps an earlier report from passing for that of a command line which can't be read.
func (e *Env) reportRefusal(parser *kong.Kong, args, rest []string) {
	hasFlag := false
	_ = kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		flag, ok := node.(*kong.Flag)
		hasFlag = hasFlag || ok && flag.Name == "report"
		return next(nil)
	})
	var paths, others []string
	for i, arg := range args {
		if path, found := strings.CutPrefix(arg, "--report="); found {
			paths = append(paths, path)
		} else if i > 0 && args[i-1] == "--report" && !strings.HasPrefix(arg, "-") {
			paths = append(paths, arg)
		} else {
			_, value, _ := strings.Cut(arg, "=")
			others = append(others, arg, value)
		}
	}
	if !hasFlag || slices.Contains(args, "--check-only") {
		return
	}
	for _, path := range paths {
		// The reason may quote a stray word, and that may be a password.
		if err := failReport(e.Name, path, slices.Concat(others, rest), "the command line was refused; the reason is on stderr"); err != nil {
			e.Log.Error(err.Error())
		}
	}
}

// ReserveReport is for a front end. It refuses a path that can't take a report, and replaces an earlier
// report by one that is not complete. otherWords are the operands and the other flags' values.
func ReserveReport(program, path string, otherWords []string) error {
	return withReportFile(path, otherWords, func(file *report.File) error { return file.Reserve(report.Begin(program, versionString())) })
}

// FailReport writes the report of a front end that has started no stage.
func FailReport(program, path string, cause error) error {
	return failReport(program, path, nil, new(report.Secrets).Hide(cause.Error()))
}

func failReport(program, path string, otherWords []string, message string) error {
	document := report.Begin(program, versionString())
	document.AddError(message)
	document.Conclude(exitTrouble)
	return withReportFile(path, otherWords, func(file *report.File) error { return file.Write(document) })
}

// JoinReports prints the one summary of a pipeline that has ended with status, and writes its report unless path is "".
// warnings are those that the front end has told itself.
func (e *Env) JoinReports(finderFile, applyFile string, status int, path string, warnings []string) error {
	document := report.Begin(e.Name, versionString())
	for _, warning := range warnings {
		document.AddWarning(e.Secrets().Hide(warning))
	}
	document.Join(finderFile, applyFile, status)
	document.LogSummary(e.Log)
	return withReportFile(path, nil, func(file *report.File) error { return file.Write(document) })
}

func withReportFile(path string, otherWords []string, use func(*report.File) error) error {
	if path == "" {
		return nil
	}
	file, err := report.Locate(path, otherWords)
	if err == nil {
		err = use(file)
	}
	if err != nil {
		return reportError(path, err)
	}
	return nil
}

// Recorded returns a handler that gives the report each warning and error, even one that next doesn't print.
func (e *Env) Recorded(next slog.Handler) slog.Handler {
	if !e.Reporting() {
		return next
	}
	return recordingHandler{next: next, reporter: &e.reporter}
}

// Unrecorded returns the log's handler without what Recorded has put in front of it.
func (e *Env) Unrecorded() slog.Handler {
	if recording, ok := e.Log.Handler().(recordingHandler); ok {
		return recording.next
	}
	return e.Log.Handler()
}

type recordingHandler struct {
	next     slog.Handler
	reporter *reporter
}

func (h recordingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || h.next.Enabled(ctx, level)
}

func (h recordingHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		text := h.reporter.secrets.Hide(record.Message)
		h.reporter.edit(func(d *report.Document) {
			if record.Level == slog.LevelWarn {
				d.AddWarning(text)
			} else {
				d.AddError(text)
			}
		})
	}
	if !h.next.Enabled(ctx, record.Level) {
		return nil
	}
	return h.next.Handle(ctx, record)
}

func (h recordingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return recordingHandler{next: h.next.WithAttrs(attrs), reporter: h.reporter}
}

func (h recordingHandler) WithGroup(name string) slog.Handler {
	return recordingHandler{next: h.next.WithGroup(name), reporter: h.reporter}
}
