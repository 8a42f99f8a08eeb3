package cli

import (
	"context"
	"io"
	"log/slog"

	"syncpipe/internal/wire"
)

func (e *Env) newLogger() *slog.Logger {
	level := slog.LevelInfo
	if e.common.Quiet {
		level = slog.LevelError
	} else if e.common.Verbose {
		level = slog.LevelDebug
	}
	if e.common.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(e.console, &slog.HandlerOptions{Level: level})).With("program", e.Name)
	}
	e.text = newTextHandler(e.Name, level, e.console, e.console.columns)
	e.text.showsEach = func() bool { return e.Verbose }
	e.text.onTerminal = isTerminal(e.console.file)
	return slog.New(e.text)
}

// LogsJSON reports whether the messages are for a program.
func (e *Env) LogsJSON() bool { return e.common.LogFormat == "json" }

// TellRepeats gives the counts of the warnings and errors that have been held back. The end of a command does so too.
func (e *Env) TellRepeats() {
	if e.text != nil {
		e.text.warnings.flush()
		e.text.errors.flush()
	}
}

// warningsListed is how many more of a kind are worth their lines. Some tell of a loss that no second run will tell of.
const warningsListed = 10

// errorsOnTerminal is how many errors a terminal is shown, so that the first one stays on the screen.
const errorsOnTerminal = 10

// A textHandler prints only a message's text, which must therefore stand
// alone. Attributes repeat its figures for the JSON log.
type textHandler struct {
	name  string
	level slog.Level
	out   io.Writer
	// columns returns the width at which to wrap, or 0.
	columns func() int
	// showsEach says that no repeat is held back.
	showsEach func() bool
	// onTerminal has errors held back too. A log gets them all, since it may be the only list of them.
	onTerminal       bool
	warnings, errors *repeatFilter
}

func newTextHandler(name string, level slog.Level, out io.Writer, columns func() int) *textHandler {
	h := &textHandler{name: name, level: level, out: out, columns: columns, showsEach: func() bool { return false }}
	// There is nowhere to report a failure to write.
	h.warnings = &repeatFilter{tell: func(message string) { _ = h.print(slog.LevelWarn, message) }, listed: warningsListed}
	h.errors = &repeatFilter{tell: func(message string) { _ = h.print(slog.LevelError, message) }, limit: errorsOnTerminal, listed: 1}
	return h
}

func (h *textHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

// An ending is in the context of the error that ends a command, which is never held back as a repeat.
type ending struct {
	// toldBefore says that an earlier stage has told it.
	toldBefore bool
}

type endingKey struct{}

func (h *textHandler) Handle(ctx context.Context, r slog.Record) error {
	end, isEnding := ctx.Value(endingKey{}).(ending)
	switch {
	case end.toldBefore:
	case isEnding || r.Level < slog.LevelWarn || h.showsEach():
		return h.print(r.Level, r.Message)
	case r.Level == slog.LevelWarn:
		h.warnings.add(r.Message, false)
	case h.onTerminal:
		h.errors.add(r.Message, isOnStdout(r))
	default:
		return h.print(r.Level, r.Message)
	}
	return nil
}

// isOnStdout reports whether a message is about a failed record that stdout has, and that the last message counts.
func isOnStdout(r slog.Record) bool {
	found := false
	r.Attrs(func(a slog.Attr) bool {
		found = a.Equal(wire.OnStdout)
		return !found
	})
	return found
}

func (h *textHandler) print(level slog.Level, message string) error {
	prefix := h.name + ": "
	if level == slog.LevelWarn {
		prefix += "warning: "
	}
	_, err := io.WriteString(h.out, wrap(prefix+wire.Escape(message), h.columns())+"\n")
	return err
}

func (h *textHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

func (h *textHandler) WithGroup(string) slog.Handler { return h }
