package watch

import (
	"iter"
	"path"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// An inode is a file, whatever its names.
type inode struct{ device, number uint64 }

func inodeOf(st *unix.Stat_t) inode { return inode{uint64(st.Dev), st.Ino} } //nolint:unconvert // narrower on some machines

func isDir(st *unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFDIR }

// A method is how an area's changes are seen.
type method int

const (
	undecided method = iota
	byFanotify
	byInotify
	// unwatched is for an area that is compared repeatedly.
	unwatched
	// leftOut is for a mount that the job doesn't enter, and for a root that is no directory.
	leftOut
)

// An area is what lies below a root or a mount point, down to the next one.
type area struct {
	top          string
	identity     identity
	method       method
	whyUnwatched string
	// fileSystem is fanotify's number for it.
	fileSystem unix.Fsid
	// lost says that changes may have been missed, so that it is to be watched anew.
	lost bool
}

// A layout says where the roots and the mounts are. Its paths are absolute, and lead through no symbolic link.
// It is replaced, never changed, so that a search can go on with an old one.
type layout struct {
	// roots has the indexes of the roots that exist.
	roots    map[string][]int
	areas    map[string]*area
	listener *serialListener
}

// upwards gives a path and then each directory above it.
func upwards(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(name) && len(name) > 1 {
			name = name[:max(strings.LastIndexByte(name, '/'), 1)]
		}
	}
}

func isWithin(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// locate gives each root that holds a path, and the path relative to it.
func (l *layout) locate(name string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for dir := range upwards(name) {
			for _, root := range l.roots[dir] {
				if !yield(root, path.Clean(strings.TrimPrefix(name[len(dir):], "/"))) {
					return
				}
			}
		}
	}
}

// areaOf returns nil for a path outside the roots.
func (l *layout) areaOf(name string) *area {
	for dir := range upwards(name) {
		if a := l.areas[dir]; a != nil {
			return a
		}
	}
	return nil
}

// wanted returns the directories that some root doesn't skip.
func (l *layout) wanted(dirs []string) []string {
	relative, indexes := map[int][]string{}, map[int][]int{}
	isWanted := make([]bool, len(dirs))
	for i, dir := range dirs {
		for root, name := range l.locate(dir) {
			if name == "." {
				isWanted[i] = true
				continue
			}
			relative[root], indexes[root] = append(relative[root], name), append(indexes[root], i)
		}
	}
	for root, names := range relative {
		for i, skips := range l.listener.skipsEach(root, names) {
			if !skips {
				isWanted[indexes[root][i]] = true
			}
		}
	}
	var wanted []string
	for i, dir := range dirs {
		if isWanted[i] {
			wanted = append(wanted, dir)
		}
	}
	return wanted
}

// reaches reports whether neither a directory nor one above it is skipped.
func (l *layout) reaches(dir string) bool {
	var chain []string
	for above := range upwards(dir) {
		if l.roots[above] != nil {
			break
		}
		chain = append(chain, above)
	}
	return len(l.wanted(chain)) == len(chain)
}

// A serialListener keeps the calls of a search apart from those of the Watcher.
type serialListener struct {
	mu sync.Mutex
	to Listener
}

func (s *serialListener) tell(call func(Listener)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call(s.to)
}

func (s *serialListener) skipsEach(root int, dirs []string) []bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if batcher, ok := s.to.(BatchSkipper); ok {
		return batcher.SkipsEach(root, dirs)
	}
	skips := make([]bool, len(dirs))
	for i, dir := range dirs {
		skips[i] = s.to.Skips(root, dir)
	}
	return skips
}
