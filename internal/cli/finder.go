package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"syncpipe/internal/wire"
)

// FinderFlags are the flags of every finder.
type FinderFlags struct {
	Only     []wire.Op `group:"Output:" enum:"create,update,delete" placeholder:"OP" help:"Report only these of create, update and delete."`
	Format   string    `group:"Output:" enum:"auto,ndjson,text" default:"auto" placeholder:"ndjson|text" help:"Records, or lines for people (default: text on a terminal)."`
	Zstd     bool      `group:"Output:" short:"z" help:"Compress the output."`
	ExitCode bool      `group:"Output:" help:"Exit with 1 if there are differences."`
	PartFlags
}

// A Report takes what a finder sees. Its methods may be called at the same time.
type Report struct {
	env     *Env
	out     *wire.Writer
	flags   FinderFlags
	text    bool
	dump    bool
	scanned atomic.Int64
	total   atomic.Int64
	found   Tally
	faults  atomic.Int64
	first   atomic.Pointer[error]

	mu          sync.Mutex
	notCompared []string
}

// Wants reports whether differences of this op are asked for.
func (r *Report) Wants(op wire.Op) bool {
	return len(r.flags.Only) == 0 || slices.Contains(r.flags.Only, op)
}

// Text reports whether differences are printed for people.
func (r *Report) Text() bool { return r.text }

// Dumping says that there is no target, and so nothing to call a difference.
func (r *Report) Dumping() { r.dump = true }

// Found prints a difference, if it is wanted. After an error the scan must end.
func (r *Report) Found(d wire.Difference) error {
	op := d.Head().Op
	if !r.Wants(op) {
		return nil
	}
	r.found.of(op).Add(1)
	return r.out.Print(d)
}

// Scanned counts things that have been compared.
func (r *Report) Scanned(n int64) { r.scanned.Add(n) }

// Expect adds to the number of things to compare, where it is known.
func (r *Report) Expect(n int64) { r.total.Add(n) }

// Fault notes a part that couldn't be compared. The scan goes on, and fails at its end.
func (r *Report) Fault(err error) {
	r.faults.Add(1)
	r.first.CompareAndSwap(nil, &err)
	r.env.Log.Error(err.Error())
}

// NotCompared names, in the summary, something that the operands reach and the
// scan leaves out, such as "2 views". It is no fault.
func (r *Report) NotCompared(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.notCompared, what) {
		r.notCompared = append(r.notCompared, what)
	}
}

// Note tells of a part of the job that is done. attrs repeat its figures for the JSON log.
func (r *Report) Note(message string, attrs ...slog.Attr) {
	if r.text {
		_ = r.out.Flush() // the lines that it sums up come first; the next write reports a failure
	}
	r.env.Log.LogAttrs(context.Background(), slog.LevelInfo, message, attrs...)
}

// Warn tells of something that doesn't make the result wrong.
func (r *Report) Warn(message string) { r.env.Log.Warn(message) }

func (r *Report) progress() Progress {
	scanned := r.scanned.Load()
	p := Progress{Items: scanned, Text: fmt.Sprintf("%s scanned, %s found", humanize.Comma(scanned), humanize.Comma(r.found.Total()))}
	if total := r.total.Load(); total > 0 {
		p.Done = float64(scanned) / float64(total)
	}
	return p
}

func (r *Report) summarise(start time.Time, complete bool) {
	result := r.found.String()
	if r.dump {
		result = Plural(r.found.Total(), "record", "records")
	}
	if !complete {
		result += " so far (incomplete)"
	} else if r.found.Total() == 0 && len(r.flags.Only) == 0 && !r.dump {
		result = "no differences"
	}
	if !r.Part().Whole() {
		result += " in part " + r.Part().Name()
	}
	attrs := append([]slog.Attr{slog.Int64("scanned", r.scanned.Load())}, r.found.Attrs()...)
	attrs = append(attrs, slog.Int64("errors", r.faults.Load()), slog.Bool("complete", complete), slog.Float64("seconds", time.Since(start).Seconds()))
	if len(r.notCompared) > 0 {
		result += "; not compared: " + strings.Join(r.notCompared, ", ")
		attrs = append(attrs, slog.Any("not_compared", r.notCompared))
	}
	r.Note(fmt.Sprintf("%s scanned in %s: %s", humanize.Comma(r.scanned.Load()), Elapsed(start), result), attrs...)
}

// Find runs a finder's scan, with all that surrounds it: the output and its
// error record, the status line, the summary and --exit-code.
func (e *Env) Find(ctx context.Context, flags FinderFlags, framing wire.Framing, scan func(*Report) error) error {
	if framing == wire.Paths && flags.Format != "auto" {
		return errors.New("-0 prints bare paths, and can't be used with --format")
	}
	if flags.Split > 0 { // the job's own flags may stay on the command line
		flags.Format, flags.Zstd, framing = "ndjson", false, wire.Lines
	}
	terminal := isTerminal(e.stdout)
	text := flags.Format == "text" || flags.Format == "auto" && terminal && framing == wire.Lines
	out, err := e.OpenOutput(wire.Style{
		Framing: framing, Compress: flags.Zstd, Text: text,
		Colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	})
	if err != nil {
		return err
	}
	report, start := &Report{env: e, out: out, flags: flags, text: text}, time.Now()
	hide, unwatch := e.ShowStatus(false, report.progress), e.WatchStdout()
	if err = flags.checkParts(e.Name); err == nil {
		err = scan(report)
	}
	unwatch()
	hide()

	err = cmp.Or(context.Cause(ctx), err)
	if first := report.first.Load(); first != nil && err == nil {
		err = fmt.Errorf("not everything was compared: %s, the first: %w", Plural(report.faults.Load(), "error", "errors"), *first)
	}
	err = cmp.Or(err, out.Close(e.Incomplete(err)))
	if flags.Split == 0 && (err == nil || report.scanned.Load() > 0 && !errors.Is(err, ErrClosed)) {
		report.summarise(start, err == nil)
	}
	if err == nil && flags.ExitCode && report.found.Total() > 0 {
		return ErrDifferences
	}
	return err
}
