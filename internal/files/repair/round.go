package repair

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"syncpipe/internal/files/exclusions"
)

// A round holds all that is learned of the two sides between one Settle and the next.
type round struct {
	copier  Copier
	options Options
	judge   *exclusions.Judge

	// preparing guards the two steps that only the first batch takes.
	preparing sync.Mutex
	sources   []*source // nil until they have been found
	rootMade  bool
	// triedAlone is set once a batch has been given to CopyAlone.
	triedAlone bool

	changedDirs *changedDirs
	keptDirs    keptDirs
	owedCopies  owedCopies
	strayLinks  strayLinks
	// nanoseconds is set once a record has asked for exact times.
	nanoseconds atomic.Bool
	// extras are those that any record has asked for.
	extras sharedExtras
	// anyVanished is set once the source has lacked a path to copy.
	anyVanished atomic.Bool
	// operandsFit is set once the source has had a path to copy, which shows
	// that SRC is the finder's. It carries over to the next round, as
	// does sourcesSeen, which is set once every source has been found.
	operandsFit, sourcesSeen atomic.Bool
	// following says that the records come from a finder that follows.
	following atomic.Bool

	deniedWarning sync.Once
}

func newRound(copier Copier, options Options) *round {
	return &round{copier: copier, options: options, judge: exclusions.New(options.Job, &options.Rules, nil), changedDirs: newChangedDirs()}
}

// next ends r, and returns the round that follows.
func (r *round) next() *round {
	r.changedDirs.close()
	next := newRound(r.copier, r.options)
	next.operandsFit.Store(r.operandsFit.Load())
	next.sourcesSeen.Store(r.sourcesSeen.Load())
	return next
}

// isLoneFile reports whether the job is one file. As for rsync, a target that
// is no directory is then the name of the copy.
func (r *round) isLoneFile() bool {
	return len(r.sources) == 1 && len(r.sources[0].tops) == 1 && !r.sources[0].hasDir
}

// makeRoot creates the target's top directory, which batches would otherwise race for.
func (r *round) makeRoot(ctx context.Context) error {
	r.preparing.Lock()
	defer r.preparing.Unlock()
	return r.makeRootLocked(ctx)
}

func (r *round) makeRootLocked(ctx context.Context) error {
	if r.rootMade {
		return nil
	}
	if err := r.copier.MakeRoot(ctx, r.isLoneFile()); err != nil {
		return fmt.Errorf("cannot reach or create the target %s: %w", r.options.Job.Target, err)
	}
	r.rootMade = true
	return nil
}

// checkVanished looks for the two mistakes that pass for files that have
// vanished: a mistyped SRC, and a mount that has gone away.
func (r *round) checkVanished(ctx context.Context) error {
	if !r.anyVanished.Load() {
		return nil
	}
	if !r.operandsFit.Load() {
		return errors.New("none of the paths is in the source; SRC must be the same as the finder's, trailing slash included")
	}
	for _, source := range r.sources {
		if !source.copiedFrom.Load() || !source.refuseEmpty {
			continue
		}
		if _, err := r.copier.LookInSource(ctx, SourceQuery{From: source.from, RefuseEmpty: true}); err != nil {
			return err
		}
	}
	return nil
}
