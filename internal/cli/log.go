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
	return slog.New(&textHandler{e.Name, level, e.console})
}

// LogsJSON reports whether the messages are for a program.
func (e *Env) LogsJSON() bool { return e.common.LogFormat == "json" }

// A textHandler prints only a message's text, which must therefore stand
// alone. Attributes repeat its figures for the JSON log.
type textHandler struct {
	name  string
	level slog.Level
	out   io.Writer
}

func (h *textHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h *textHandler) Handle(_ context.Context, r slog.Record) error {
	prefix := h.name + ": "
	if r.Level == slog.LevelWarn {
		prefix += "warning: "
	}
	_, err := io.WriteString(h.out, prefix+wire.Escape(r.Message)+"\n")
	return err
}

func (h *textHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

func (h *textHandler) WithGroup(string) slog.Handler { return h }
