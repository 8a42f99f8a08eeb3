package esflags

import (
	"context"
	"errors"
	"log/slog"

	"syncpipe/internal/cli"
	"syncpipe/internal/indices/config"
)

// File chooses a task of ela's YAML file.
type File struct {
	Config string `group:"From ela's YAML:" placeholder:"FILE" help:"Take what the command line leaves out from this file."`
	Task   string `group:"From ela's YAML:" placeholder:"NAME" help:"The task in that file."`
}

// Load returns the chosen task, or nil without --config.
func (f File) Load() (*config.Task, error) {
	switch {
	case f.Config != "":
		return config.Load(f.Config, f.Task)
	case f.Task != "":
		return nil, errors.New("--task needs --config")
	}
	return nil, nil
}

// SetLogLevel makes the log follow the file's "level", unless -q or -v was given.
// Call it before anything else uses the log.
func SetLogLevel(ctx context.Context, env *cli.Env, level slog.Level) {
	quiet := !env.Log.Enabled(ctx, slog.LevelInfo)
	if quiet || env.Verbose {
		return
	}
	env.Log = slog.New(env.Recorded(leveledHandler{env.Unrecorded(), level}))
	env.Verbose = level == slog.LevelDebug
}

// A leveledHandler is a handler with another level.
type leveledHandler struct {
	slog.Handler
	level slog.Level
}

func (h leveledHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h leveledHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return leveledHandler{h.Handler.WithAttrs(attrs), h.level}
}
