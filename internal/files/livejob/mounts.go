package livejob

import (
	"fmt"
	"maps"
	"sync"

	"syncpipe/internal/files"
	"syncpipe/internal/files/watch"
	"syncpipe/internal/finder"
)

// lostMounts are the directories of the source from which a file system has gone.
// As with a source that is empty, that is no proof that their files were deleted.
type lostMounts struct {
	mu     sync.Mutex
	points map[string]bool
}

func lostMountError(point string) error {
	return fmt.Errorf("%s has been unmounted in the source, so nothing in it is deleted; mount it again, remove the directory, or give --allow-empty-source", point)
}

// above returns the lost mount that holds a path.
func (m *lostMounts) above(path string) (point string, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for point := range m.points {
		if files.Within(path, point) {
			return point, true
		}
	}
	return "", false
}

// noteMounts ends the loss of a mount when its directory is mounted on, moved or removed.
func (l *listener) noteMounts(changes []watch.Change) {
	if l.side == finder.Target || l.job.options.Scan.AllowEmptySource {
		return
	}
	m := &l.job.lost
	m.mu.Lock()
	defer m.mu.Unlock()
	points := map[string]bool{}
	for _, change := range changes {
		dir := l.pathIn(change.Root, change.Path)
		switch {
		case change.Unmounted:
			points[dir] = true
		case change.Subtree:
			maps.DeleteFunc(m.points, func(point string, _ bool) bool { return files.Within(point, dir) })
		}
	}
	maps.Copy(points, m.points)
	m.points = points
}
