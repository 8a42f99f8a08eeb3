// Package nativecopier is the repair.Copier that needs no rsync.
//
// It asks the sources what they have and tells the target what to make. Either
// may be on another machine, and then the contents of files pass through here.
package nativecopier

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"syncpipe/internal/files"
	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/copystream"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// Options say what a Copier works on.
type Options struct {
	Job      *files.Job
	Transfer files.Transfer
	// Remote says how apply is started on the other machine, if the job has one.
	Remote remote.Settings
	// Progress is told each time that a copy has come so many bytes further.
	Progress func(bytes int64)
	Log      *slog.Logger
}

// A Copier copies for one job.
type Copier struct {
	options        Options
	source, target copyside.Side
	// far is the one of them that is on another machine, or nil.
	far    *copystream.Client
	owners ownerMap
	// payloadBytes counts the memory of the payloads under way between the machines, and openRanges the ranges.
	payloadBytes, openRanges *semaphore.Weighted
}

var _ repair.Copier = (*Copier)(nil)

// Cannot says why the copier can't do a job, or returns "". hasRemoteBin says that apply can be started on another machine.
func Cannot(job *files.Job, transfer files.Transfer, hasRemoteBin bool) string {
	for _, source := range job.Sources {
		switch {
		case source.Daemon():
			return "only rsync speaks to an rsync daemon"
		case source.Wildcard:
			return "only rsync expands the wildcard in " + source.String()
		case source.Host != job.Sources[0].Host:
			return "the sources are not all on one machine"
		}
	}
	switch {
	case job.Target.Daemon():
		return "only rsync speaks to an rsync daemon"
	case job.Remote() && !hasRemoteBin:
		return "a side is remote, and there is no --remote-bin"
	case !transfer.Perms:
		return "only rsync copies without --perms"
	case transfer.ACLs && !tree.ReadsACLs:
		return "only rsync copies this system's ACLs"
	}
	return ""
}

// Open returns a Copier for a job that Cannot has passed. It must be closed. It touches neither side yet.
func Open(options Options) *Copier {
	job := options.Job
	sources := copyside.Terms{Transfer: options.Transfer}
	target := copyside.Terms{Transfer: options.Transfer, Target: job.Target.Path}
	if target.Target == "" { // the home directory of a login
		target.Target = "."
	}
	for _, source := range job.Sources {
		sources.Sources = append(sources.Sources, copyside.Operand{Base: source.Base.Path, Top: source.Top})
		target.OwnsRoot = target.OwnsRoot || source.Top == files.Root || source.ImpliesRoot
	}
	c := &Copier{options: options, payloadBytes: semaphore.NewWeighted(maxPayloadBytes), openRanges: semaphore.NewWeighted(maxOpenRanges)}
	throttle := newThrottle(options.Transfer.BytesPerSecond)
	connect := func(at files.Place, terms copyside.Terms) copyside.Side {
		c.far = copystream.NewClient(copystream.Options{At: at, Settings: options.Remote, Terms: terms, Throttle: throttle, Log: options.Log})
		return c.far
	}
	switch {
	case job.Target.Remote():
		c.source, c.target = &copyside.Local{Terms: sources}, connect(job.Target, target)
	case job.Remote():
		c.source, c.target = connect(job.Sources[0].Place, sources), &copyside.Local{Terms: target}
	default:
		target.Sources = sources.Sources
		both := &copyside.Local{Terms: target, Throttle: throttle, Progress: options.Progress}
		c.source, c.target = both, both
	}
	return c
}

// newThrottle returns a function that waits until so many bytes may pass, or nil for no limit.
func newThrottle(bytesPerSecond int64) func(context.Context, int) error {
	if bytesPerSecond <= 0 {
		return nil
	}
	burst := int(max(bytesPerSecond/20, 1))
	limiter := rate.NewLimiter(rate.Limit(bytesPerSecond), burst)
	return func(ctx context.Context, bytes int) error {
		for ; bytes > 0; bytes -= burst {
			if err := limiter.WaitN(ctx, min(bytes, burst)); err != nil {
				return err
			}
		}
		return nil
	}
}

// Close ends the connections.
func (c *Copier) Close() {
	if c.far != nil {
		c.far.Close()
	}
}

// entriesPerRequest keeps a request or its answer to a size that the other machine accepts.
func (c *Copier) entriesPerRequest(also repair.Extras) int {
	if c.far != nil && (also.Xattrs || c.options.Transfer.Xattrs) {
		return 200
	}
	return 1000
}

func (c *Copier) describe(ctx context.Context, from int, also repair.Extras, paths []string) ([]disk.Found, error) {
	var found []disk.Found
	for some := range slices.Chunk(paths, c.entriesPerRequest(also)) {
		answer, err := c.source.Ask(ctx, &copyside.Request{Op: copyside.Describe, From: from, Also: also, Paths: some})
		if err != nil {
			return nil, err
		}
		if found == nil {
			found = answer.Found
		} else {
			found = append(found, answer.Found...)
		}
	}
	return found, nil
}

// LookAtOperand implements repair.Looker.
func (c *Copier) LookAtOperand(ctx context.Context, from int) (repair.Operand, error) {
	top := c.options.Job.Sources[from].Top
	found, err := c.describe(ctx, from, repair.Extras{}, []string{top})
	switch {
	case err != nil:
		return repair.Operand{}, err
	case found[0].Outcome.Status == repair.Missing:
		return repair.Operand{}, os.ErrNotExist
	}
	return repair.Operand{Tops: []string{top}, HasDir: found[0].Entry.Type() == wire.Dir}, found[0].Outcome.Result().Failure.Err
}

// An unreadableError is about one path of a source.
type unreadableError struct {
	error
}

func (unreadableError) Transient() bool { return false }
func (unreadableError) Partial() bool   { return true }

// LookInSource implements repair.Looker.
func (c *Copier) LookInSource(ctx context.Context, query repair.SourceQuery) (map[string]repair.SourceEntry, error) {
	asked, spelled := query.Paths, query.Paths
	if query.IgnoreCase {
		var err error
		if asked, spelled, err = c.respell(ctx, query); err != nil {
			return nil, err
		}
	}
	found, err := c.describe(ctx, query.From, repair.Extras{}, spelled)
	if err != nil {
		return nil, err
	}
	entries := map[string]repair.SourceEntry{}
	for i, path := range asked {
		if found[i].Outcome.Status == repair.Failed {
			return nil, unreadableError{errors.New(found[i].Outcome.Message)}
		}
		if found[i].Outcome.Status == repair.Done {
			entries[path] = repair.SourceEntry{Path: spelled[i], Type: found[i].Entry.Type()}
		}
	}
	// This comes last, so that it also sees a mount that went away during the look.
	if query.RefuseEmpty {
		answer, err := c.source.Ask(ctx, &copyside.Request{Op: copyside.IsEmpty, From: query.From})
		if err != nil {
			return nil, err
		}
		if answer.Yes {
			return nil, files.EmptySourceError(c.options.Job.Sources[query.From])
		}
	}
	return entries, nil
}

// respell returns the paths that the source has under some spelling, and those spellings.
func (c *Copier) respell(ctx context.Context, query repair.SourceQuery) (asked, spelled []string, err error) {
	for some := range slices.Chunk(query.Paths, c.entriesPerRequest(repair.Extras{})) {
		answer, err := c.source.Ask(ctx, &copyside.Request{Op: copyside.Respell, From: query.From, Paths: some})
		if err != nil {
			return nil, nil, err
		}
		for i, path := range answer.Names {
			if path != "" {
				asked, spelled = append(asked, some[i]), append(spelled, path)
			}
		}
	}
	return asked, spelled, nil
}

// LookInTarget implements repair.Looker.
func (c *Copier) LookInTarget(ctx context.Context, paths []string) (map[string]repair.TargetEntry, error) {
	entries := make(map[string]repair.TargetEntry, len(paths))
	for some := range slices.Chunk(paths, c.entriesPerRequest(repair.Extras{})) {
		answer, err := c.target.Ask(ctx, &copyside.Request{Op: copyside.Look, Paths: some})
		if err != nil {
			return nil, err
		}
		for i, seen := range answer.Sightings {
			switch seen.Outcome.Status {
			case repair.Missing:
				entries[some[i]] = repair.TargetEntry{State: repair.Absent}
			case repair.Failed:
				entries[some[i]] = repair.TargetEntry{State: repair.Unreadable, Failure: seen.Outcome.Result().Failure}
			default:
				// NotEmpty puts a delete off until the copies are done, one of which may be writing or resuming this file.
				entries[some[i]] = repair.TargetEntry{State: repair.Present, IsDir: seen.IsDir, NotEmpty: seen.Temporary}
			}
		}
	}
	return entries, nil
}

// TargetListsBoth implements repair.Looker.
func (c *Copier) TargetListsBoth(ctx context.Context, a, b string) (bool, error) {
	answer, err := c.target.Ask(ctx, &copyside.Request{Op: copyside.ListsBoth, Paths: []string{a, b}})
	return err == nil && answer.Yes, err
}

// MakeRoot implements repair.Copier.
func (c *Copier) MakeRoot(ctx context.Context, loneFile bool) error {
	_, err := c.target.Ask(ctx, &copyside.Request{Op: copyside.MakeRoot, Delivery: disk.Delivery{LoneFile: loneFile}})
	return err
}

// Remove implements repair.Copier.
func (c *Copier) Remove(ctx context.Context, removals []repair.Removal) ([]repair.Result, error) {
	// Longer paths go first, so that no request has a directory before another has what it holds.
	ordered := slices.Clone(removals)
	slices.SortStableFunc(ordered, func(a, b repair.Removal) int { return len(b.Path) - len(a.Path) })
	byPath := make(map[string]repair.Result, len(removals))
	for some := range slices.Chunk(ordered, c.entriesPerRequest(repair.Extras{})) {
		answer, err := c.target.Ask(ctx, &copyside.Request{Op: copyside.Remove, Removals: some})
		if err != nil {
			return nil, err
		}
		for i, outcome := range answer.Outcomes {
			byPath[some[i].Path] = outcome.Result()
		}
	}
	results := make([]repair.Result, len(removals))
	for i, removal := range removals {
		results[i] = byPath[removal.Path]
	}
	return results, nil
}

// SetDirs implements repair.Copier.
func (c *Copier) SetDirs(ctx context.Context, request repair.DirsRequest) error {
	found, err := c.describe(ctx, request.From, request.Also, request.Paths)
	if err != nil {
		return err
	}
	var dirs []disk.Item
	var firstErr error
	for i, path := range slices.Backward(request.Paths) {
		switch outcome := found[i].Outcome; {
		case outcome.Status == repair.Failed:
			firstErr = fmt.Errorf("%s: %s", path, outcome.Message)
		case outcome.Status == repair.Done && found[i].Entry.Type() == wire.Dir:
			dirs = append(dirs, disk.Item{Paths: []string{path}, Entry: found[i].Entry})
		}
	}
	if err := c.translateOwners(ctx, request.Also, dirs); err != nil {
		return err
	}
	for some := range slices.Chunk(dirs, c.entriesPerRequest(request.Also)) {
		delivery := disk.Delivery{Items: some, Nanoseconds: request.Nanoseconds, SoleSource: len(c.options.Job.Sources) == 1}
		if _, err := c.target.Ask(ctx, &copyside.Request{Op: copyside.SetDirs, Also: request.Also, Delivery: delivery}); err != nil {
			firstErr = err
		}
	}
	return firstErr
}
