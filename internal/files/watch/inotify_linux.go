package watch

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// inotify has a watch for each directory.
//
// fsnotify knows a watch by the path that it was added under, so that of a moved directory would give wrong names.
// Whenever a directory comes or goes, all watches at and below its name are therefore ended, what is there now is
// watched, and only then is the subtree reported: the look that follows sees what was made before the watches.
type inotify struct {
	news *news
	// ready says that there are events to read.
	ready chan struct{}
	// queue is nil until a directory needs it.
	queue   *inotifyQueue
	byPath  map[string]*watchedDir
	byInode map[inode]*watchedDir
}

type watchedDir struct {
	path  string
	inode inode
	// The top of an area has no parent.
	parent   *watchedDir
	children map[*watchedDir]bool
}

func newInotify(news *news) *inotify {
	return &inotify{news: news, ready: make(chan struct{}, 1), byPath: map[string]*watchedDir{}, byInode: map[inode]*watchedDir{}}
}

func (in *inotify) close() {
	if in.queue != nil {
		in.queue.close()
	}
	in.queue = nil
	clear(in.byPath)
	clear(in.byInode)
}

func (in *inotify) catchUp(ctx context.Context) error {
	if in.queue == nil {
		return nil
	}
	if err := in.queue.settle(ctx); err != nil {
		return err
	}
	return in.read(ctx)
}

func (in *inotify) read(ctx context.Context) error {
	if in.queue == nil {
		return nil
	}
	events, err := in.queue.take()
	if errors.Is(err, fsnotify.ErrEventOverflow) {
		in.startAfresh(ctx)
	} else if err != nil {
		return fmt.Errorf("inotify: %w", err)
	}
	var dirs []string
	for name, what := range events {
		name = path.Clean(name) // below the root "/", fsnotify doubles the slash
		if in.needsNewWatch(name, what) {
			dirs = append(dirs, name)
		}
		if file := in.news.entry(name, what); file != nil && file.Nlink > 1 {
			in.news.everyName(inodeOf(file), writtenInside)
		}
	}
	in.rewatch(ctx, dirs)
	for _, dir := range dirs {
		in.news.subtree(dir)
	}
	return nil
}

func (in *inotify) needsNewWatch(name string, what event) bool {
	if what&relinked == 0 {
		return false
	}
	_, err := dirAt(name) // what can't be examined may be a directory
	return in.byPath[name] != nil || !isGone(err)
}

// startAfresh is for when events were lost, among them perhaps those of new directories.
func (in *inotify) startAfresh(ctx context.Context) {
	in.close()
	var tops []string
	for top := range in.news.layout.areas {
		tops = append(tops, top)
	}
	in.rewatch(ctx, tops)
	in.news.gap("inotify's queue has overflowed, so all is compared again; if that happens often, raise the sysctl fs.inotify.max_queued_events")
}

// rewatch makes the watches at and below these paths match what is there now. The caller must then report them.
func (in *inotify) rewatch(ctx context.Context, dirs []string) {
	for _, dir := range dirs {
		in.unwatch(in.byPath[dir])
	}
	where := in.news.layout
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		a := where.areaOf(dir)
		// Without a watch, the parent is skipped, or blind, or about to be walked.
		return a == nil || a.method != byInotify || dir != a.top && in.byPath[path.Dir(dir)] == nil
	})
	v := visitor{enter: in.watch, unlisted: in.giveUp}
	if len(in.byPath) > 0 { // an audit need not report again what the subtree covers
		v.file = func(name string, st *unix.Stat_t) bool {
			if st.Nlink == 1 && in.news.stamps.noteAudited(st) {
				in.news.awaitAudit(name, st)
			}
			return true
		}
	}
	walk(ctx, where, dirs, v)
}

func (in *inotify) unwatch(dir *watchedDir) {
	if dir == nil {
		return
	}
	for child := range dir.children {
		in.unwatch(child)
	}
	_ = in.queue.watcher.Remove(dir.path) // the watch of a removed directory has ended by itself
	delete(in.byPath, dir.path)
	delete(in.byInode, dir.inode)
	if dir.parent != nil {
		delete(dir.parent.children, dir)
	}
}

// dirAt fails for all but a directory.
func dirAt(name string) (inode, error) {
	var st unix.Stat_t
	if err := unix.Lstat(name, &st); err != nil {
		return inode{}, err
	}
	if !isDir(&st) {
		return inode{}, unix.ENOTDIR
	}
	return inodeOf(&st), nil
}

// watch reports whether a directory has got a new watch.
func (in *inotify) watch(name string) bool {
	if in.byPath[name] != nil {
		return false
	}
	err := in.add(name)
	if err != nil && !isGone(err) {
		in.giveUp(name, err)
	}
	if a := in.news.layout.areas[name]; a != nil && isGone(err) {
		in.news.lose(a) // no watch above it tells if it comes back
	}
	return err == nil
}

func (in *inotify) add(name string) error {
	id, err := dirAt(name)
	if err != nil {
		return err
	}
	if err := in.release(id); err != nil {
		return err
	}
	if in.queue == nil {
		if in.queue, err = openInotifyQueue(in.ready); err != nil {
			return err
		}
	}
	if err := in.queue.watcher.Add(name); err != nil {
		return err
	}
	dir := &watchedDir{path: name, inode: id}
	isTop := in.news.layout.areas[name] != nil
	if !isTop {
		dir.parent = in.byPath[path.Dir(name)]
	}
	if still, _ := dirAt(name); still != id || !isTop && dir.parent == nil {
		_ = in.queue.watcher.Remove(name) // it has moved meanwhile, and the watch may be another's
		return unix.ENOENT
	}
	in.byPath[name], in.byInode[id] = dir, dir
	if !isTop {
		if dir.parent.children == nil {
			dir.parent.children = map[*watchedDir]bool{}
		}
		dir.parent.children[dir] = true
	}
	return nil
}

// release ends the watch that a directory has under a former name, since the kernel gives it only one.
func (in *inotify) release(id inode) error {
	former := in.byInode[id]
	if former == nil {
		return nil
	}
	if still, _ := dirAt(former.path); still == id {
		return fmt.Errorf("it is also mounted at %s, and inotify tells of only one place", former.path)
	}
	in.unwatch(former)
	in.news.subtree(former.path)
	if a := in.news.layout.areas[former.path]; a != nil {
		in.news.lose(a)
	}
	return nil
}

func (in *inotify) giveUp(dir string, err error) {
	why := fmt.Sprintf("%s can't be watched, so it is compared repeatedly: %v", dir, err)
	switch {
	case errors.Is(err, unix.ENOSPC):
		why = "there are too few inotify watches, so the directories without one are compared repeatedly; " +
			"raise the sysctl fs.inotify.max_user_watches, or run as root"
	case errors.Is(err, unix.EMFILE) && in.queue == nil:
		why = "there are too few inotify instances, so the tree is compared repeatedly; raise the sysctl fs.inotify.max_user_instances, or run as root"
	}
	in.news.blind(dir, why)
}
