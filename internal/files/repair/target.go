// Package repair applies file records, with rsync.
//
// Runs side by side share directories, so they leave each one writable and its
// time alone; Settle sets both. A kill at any moment leaves only differences
// that the next scan finds.
package repair

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// A Config is the command line of apply files.
type Config struct {
	Job       *files.Job
	Rsync     rsync.Flags
	RsyncArgs []string
	Workers   int
	Log       *slog.Logger
}

// A Target is a file tree under repair.
type Target struct {
	Config
	client  *rsync.Client
	lookup  rsync.Lookup
	options rsync.Options
	args    []string // of a run that copies
	touched *touched

	preparing sync.Mutex
	sources   []*source // nil until they have been found
	rootMade  bool

	listed, vanished atomic.Int64 // records to copy
	nanoseconds      atomic.Bool  // some record asked for them
	denied, unlinked sync.Once    // for one warning each
}

// Open returns a Target, which must be closed. It touches neither side yet.
func Open(config Config) (*Target, error) {
	options, err := rsync.ParseOptions(config.RsyncArgs)
	if err == nil {
		err = options.Check(whyRefused)
	}
	if err != nil {
		return nil, err
	}
	client, err := rsync.NewClient(config.Job, config.Rsync, options, config.Log)
	if err != nil {
		return nil, err
	}
	client.Share(config.Workers)
	for _, hazard := range config.Job.Hazards() {
		config.Log.Warn(hazard)
	}
	return &Target{
		Config: config, client: client, lookup: client.Lookup(options), options: options, touched: newTouched(),
		args: copyArgs(options, !config.Rsync.NoRsyncDefaults),
	}, nil
}

// Close ends the ssh connections and removes the temporary files.
func (t *Target) Close() { t.client.Close() }

// Apply implements applier.Target.
func (t *Target) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	if err := t.findSources(ctx); err != nil {
		return nil, classify(err)
	}
	outcomes := make([]applier.Outcome, len(batch.Records))
	var copies, removals []*task
	for _, task := range t.tasks(batch, outcomes) {
		switch {
		case task.Op != wire.Delete:
			copies = append(copies, task)
		case task.Type == wire.Dir && !batch.Late:
			task.hold(errors.New("directories are deleted last, and the run ended first"))
		default:
			removals = append(removals, task)
		}
	}
	// Copies go first, so that a renamed file is in the target at all times.
	if err := t.copy(ctx, copies); err != nil {
		return nil, classify(err)
	}
	if err := t.remove(ctx, removals); err != nil {
		return nil, classify(err)
	}
	return outcomes, nil
}

// classify marks the errors that another try won't cure.
func classify(err error) error {
	if exit, ok := errors.AsType[*rsync.ExitError](err); err == nil || ok && exit.Transient() {
		return err
	}
	return applier.Permanent(err)
}

// loneFile reports whether the job is one file, for which rsync takes a target
// that is no directory as the name of the copy.
func (t *Target) loneFile() bool {
	return len(t.sources) == 1 && len(t.sources[0].tops) == 1 && !t.sources[0].hasDir
}

// makeRoot creates the target's top directory, which runs side by side would race for.
func (t *Target) makeRoot(ctx context.Context) error {
	t.preparing.Lock()
	defer t.preparing.Unlock()
	if t.rootMade || !t.Job.Target.Remote() && isDir(t.Job.Target.Path) {
		return nil
	}
	prepare := t.client.MakeDir
	if t.loneFile() {
		prepare = t.client.PrepareForFile
	}
	if err := prepare(ctx, t.Job.Target, t.options.Has("mkpath")); err != nil {
		return fmt.Errorf("cannot reach or create the target %s: %w", t.Job.Target, err)
	}
	t.rootMade = true
	return nil
}

// Settle implements applier.Target.
func (t *Target) Settle(ctx context.Context) error {
	if t.vanished.Load() > 0 {
		if t.listed.Load() == 0 {
			return applier.Permanent(errors.New("none of the paths is in the source; " +
				"SRC must be the same as the finder's, trailing slash included"))
		}
		// A mount that went away looks like files that vanished.
		for _, s := range t.sources {
			if err := t.refuseEmpty(ctx, s); err != nil && s.copied.Load() {
				return classify(err)
			}
		}
	}
	return classify(t.finishDirs(ctx))
}
