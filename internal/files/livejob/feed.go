package livejob

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/files"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/watch"
	"syncpipe/internal/finder"
)

// A root is an operand, or the place of one in the target, that is watched.
type root struct {
	place files.Place
	// top is its path as records spell it, and from the position of its source.
	top  string
	from int
}

// Watch implements finder.Job. No feed of files can resume, so there are no positions.
func (j *Job) Watch(ctx context.Context, side finder.Side, _ string, changes finder.Changes) (finder.Feed, error) {
	if side == finder.Target {
		j.mu.Lock()
		j.targetChanges = changes
		j.mu.Unlock()
	}
	if option := j.options.FollowsLinks[side]; option != "" {
		changes.Blind(finder.Item{}, fmt.Sprintf("under %s no change behind a link is seen, so the %s is compared repeatedly", option, side))
		return nil, nil
	}
	var hosts []string
	byHost := map[string][]root{}
	for _, r := range j.roots(side) {
		if why := j.whyBlind(r.place); why != "" {
			changes.Blind(finder.Item{}, why)
			continue
		}
		if byHost[r.place.Host] == nil {
			hosts = append(hosts, r.place.Host)
		}
		byHost[r.place.Host] = append(byHost[r.place.Host], r)
	}
	var opened feeds
	for _, host := range hosts {
		feed, err := j.open(ctx, newListener(j, side, byHost[host], changes))
		if err != nil {
			opened.close(ctx)
			return nil, err
		}
		opened = append(opened, feed)
	}
	if len(opened) == 0 {
		return nil, nil
	}
	if side == finder.Target {
		j.copies.watchesTarget()
	}
	return opened, nil
}

func (j *Job) roots(side finder.Side) []root {
	job := j.options.Scan.Job
	if side == finder.Target {
		return j.targetRoots()
	}
	roots := make([]root, len(job.Sources))
	for from, source := range job.Sources {
		roots[from] = root{place: source.Base.Join(source.Top), top: source.Top, from: from}
		if len(source.Implied()) > 0 { // their attributes are copied too
			roots[from].place, roots[from].top = source.Base, files.Root
		}
	}
	return roots
}

func (j *Job) targetRoots() []root {
	job := j.options.Scan.Job
	roots := []root{{place: job.Target.Dir(), top: files.Root}}
	if source := job.Sources[0]; len(job.Sources) == 1 && source.Top != files.Root && job.Target.Dir() != job.Target {
		// If the source is a file, the target may be the name of its copy.
		roots = append(roots, root{place: job.Target, top: files.Root, from: loneFile})
	}
	return roots
}

func (j *Job) whyBlind(at files.Place) string {
	switch {
	case at.Daemon():
		return fmt.Sprintf("an rsync daemon tells of no changes, so %s is compared repeatedly; over ssh, with --remote-bin, it would be watched", at)
	case at.Remote() && j.options.Far.Program == "":
		return fmt.Sprintf("rsync tells of no changes, so %s is compared repeatedly; with --remote-bin it would be watched", at)
	}
	return ""
}

// open watches the roots of one machine.
func (j *Job) open(ctx context.Context, l *listener) (finder.Feed, error) {
	roots := make([]watch.Root, len(l.roots))
	for i, r := range l.roots {
		roots[i] = watch.Root{Path: r.place.Path, OneFileSystem: j.options.Scan.Criteria.OneFileSystem && r.top == j.options.Scan.Job.Sources[max(r.from, 0)].Top}
	}
	at := l.roots[0].place
	if !at.Remote() {
		return watch.Open(ctx, roots, l)
	}
	feed, err := remote.Watch(ctx, at, j.options.Far, roots, l, j.options.Scan.Log)
	if err != nil {
		return nil, err
	}
	if l.side == finder.Source {
		for _, r := range l.roots {
			j.mounts.readThrough(r.from, feed.ReadMounts)
		}
	}
	return feed, nil
}

// feeds are those of one side's machines, as one.
type feeds []finder.Feed

func (all feeds) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, feed := range all {
		group.Go(func() error {
			if err := feed.Run(ctx); err != nil {
				return err
			}
			return errors.New("the feed has ended")
		})
	}
	return group.Wait()
}

func (all feeds) CatchUp(ctx context.Context) error {
	for _, feed := range all {
		if err := feed.CatchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}

// close frees feeds that have not been run.
func (all feeds) close(ctx context.Context) {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	_ = all.Run(ended) // it only says that it was cancelled
}
