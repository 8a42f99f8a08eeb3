package livejob

import (
	"maps"
	"sync"
	"time"

	"syncpipe/internal/files"
)

// longWrite tells the copy of a large file from the small ones that a busy directory gets all the time.
const longWrite = 200 * time.Millisecond

// temporaryWrites is what the target's feed has said of temporary files. It shows
// that a copy gets on where no scan would, as under --only, --part or a rule for dot files.
type temporaryWrites struct {
	mu     sync.Mutex
	byPath map[string]writeTimes
	// asked is when each directory last passed for getting on.
	asked map[string]time.Time
}

type writeTimes struct{ first, last time.Time }

func (w *temporaryWrites) note(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.byPath == nil || len(w.byPath) >= mostTracked {
		w.byPath, w.asked = map[string]writeTimes{}, map[string]time.Time{}
	}
	times, known := w.byPath[path]
	if !known {
		times.first = now
	}
	times.last = now
	w.byPath[path] = times
}

// gettingOn takes large files by their directories, and returns those beside which a long write has gone on since the last call.
func (w *temporaryWrites) gettingOn(waiting map[string]string) (paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	for temporary, times := range w.byPath {
		dir := files.Parent(temporary)
		if path, waits := waiting[dir]; waits && times.last.Sub(times.first) >= longWrite && times.last.After(w.asked[dir]) {
			w.asked[dir], paths = now, append(paths, path)
		}
	}
	maps.DeleteFunc(w.byPath, func(_ string, times writeTimes) bool { return now.Sub(times.last) > abandonedAfter })
	maps.DeleteFunc(w.asked, func(_ string, at time.Time) bool { return now.Sub(at) > abandonedAfter })
	return paths
}
