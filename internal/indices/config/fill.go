package config

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/indices/compare"
)

// Fill gives a scan what the command line left out. Indices that are named
// there replace both index_pairs and index_pattern.
func (t *Task) Fill(s *compare.Scan) error {
	if t.refusal != nil && s.Query == "" {
		return t.refusal
	}
	s.Warnings = append(s.Warnings, t.warnings...)
	if s.SourceIndex == "" && len(s.Pair)+len(s.IndexPattern) == 0 {
		// A scan of no index in particular is one of all.
		if len(t.scan.Pair)+len(t.scan.IndexPattern) == 0 {
			return fmt.Errorf(`%s: task %s names no index; give it index_pairs or index_pattern (".*" for all)`, t.at, t.Name)
		}
		s.Pair, s.IndexPattern = t.scan.Pair, t.scan.IndexPattern
	}
	if len(s.IDs) == 0 {
		s.IDs = t.scan.IDs
	}
	s.DotIndices = s.DotIndices || t.scan.DotIndices
	s.Query = cmp.Or(s.Query, t.scan.Query)
	s.Slices = cmp.Or(s.Slices, t.scan.Slices)
	s.ScrollSize = cmp.Or(s.ScrollSize, t.scan.ScrollSize)
	s.ScrollTime = cmp.Or(s.ScrollTime, cli.Duration(time.Duration(t.scrollMinutes)*time.Minute))
	s.Buffer = cmp.Or(s.Buffer, t.scan.Buffer)
	s.Jobs = cmp.Or(s.Jobs, t.scan.Jobs)
	s.Parallelism = cmp.Or(s.Parallelism, t.scan.Parallelism)
	return nil
}

// SetLevel makes the log follow the file's "level", unless -q or -v was given.
// Call it before anything else uses the log.
func (t *Task) SetLevel(ctx context.Context, env *cli.Env) {
	if !env.Verbose && env.Log.Enabled(ctx, slog.LevelInfo) {
		env.Log, env.Verbose = slog.New(threshold{env.Log.Handler(), t.level}), t.level == slog.LevelDebug
	}
}

// A threshold is a handler with another level.
type threshold struct {
	slog.Handler
	level slog.Level
}

func (t threshold) Enabled(_ context.Context, level slog.Level) bool { return level >= t.level }

func (t threshold) WithAttrs(attrs []slog.Attr) slog.Handler {
	return threshold{t.Handler.WithAttrs(attrs), t.level}
}
