package compare

import (
	"context"
	"fmt"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
)

// hosts has the other machines by their Place.Host.
type hosts map[string]*remote.Host

// connect starts find-diff on each other machine that has an operand, one after
// the other, since each may prompt.
func (s *session) connect(options scan.Options, settings remote.Settings) error {
	job := options.Job
	places := []files.Place{job.Target}
	for _, source := range job.Sources {
		places = append(places, source.Place)
	}
	caller := remote.Caller{Stop: s.stop, WhileWaiting: s.tasks.whileWaiting, Log: options.Log}
	for _, at := range places {
		switch {
		case at.Daemon():
			return fmt.Errorf("%s: an rsync daemon can't run find-diff; leave out --remote-bin", at)
		case at.Wildcard:
			return fmt.Errorf("%s: apply's rsync would take this for a pattern, and might work elsewhere than the scan; leave out --remote-bin, or go through a link", at)
		case !at.Remote() || s.hosts[at.Host] != nil:
			continue
		}
		host, err := remote.Dial(s.ctx, at, settings, caller)
		if err != nil {
			return err
		}
		s.hosts[at.Host] = host
		options.AtExit(host.Close)
		// With a remote target all sources are local, so this is then the only host.
		hasTarget := job.Target.Remote()
		s.lister.User, err = host.Agree(s.lister, workers(options), hasTarget)
		if err != nil {
			return err
		}
		if hasTarget && !options.Transfer.NumericIDs {
			s.lister.MapOwners = host.OwnerMap()
		}
	}
	return nil
}

func (h hosts) close() {
	for _, host := range h {
		host.Close()
	}
}

// peek is a scan.PeekFunc for a place on any machine.
func (h hosts) peek(_ context.Context, dir files.Place) (string, error) {
	if dir.Remote() {
		return h[dir.Host].Peek(dir.Path)
	}
	return files.PeekLocal(dir)
}

func (h hosts) isDir(at files.Place) bool {
	if at.Remote() {
		return h[at.Host].IsDir(at.Path)
	}
	return tree.IsDir(at.Path)
}

// mergeFiles returns the way to an operand's files of filter rules.
func (h hosts) mergeFiles(base files.Place) (filter.Tree, error) {
	if base.Remote() {
		return h[base.Host].MergeFiles(base.Path)
	}
	absolute, err := tree.Absolute(base.Path)
	return filter.Tree{Base: absolute, Read: filter.ReadFile}, err
}
