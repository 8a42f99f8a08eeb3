package livejob

import (
	"context"
	"fmt"
	"path"
	"sync"

	"syncpipe/internal/files/watch"
)

// A mountReader is watch.ReadMounts on the machine of a source.
type mountReader func(ctx context.Context, root watch.Root, before watch.Mounts) (watch.Mounts, error)

// sourceMounts follows the mounts of the sources. It reads the mount table itself, since a feed tells of an unmount only after a while.
type sourceMounts struct {
	// sources is empty if a lost mount is to count as deleted.
	sources []*mountsOfSource
}

type mountsOfSource struct {
	root root
	// last is used by one look at a time.
	last watch.Mounts

	mu sync.Mutex
	// reader is nil for a far source until it has a feed.
	reader mountReader
	// arrived has the paths, relative to the root, at which the feed has seen a mount since the last reading.
	arrived map[string]bool
}

// A mountState is what a reading says of a directory that is, or was, on a mount of its own.
type mountState struct {
	// doubt, if set, says why a file's absence there is no proof that it was deleted.
	doubt error
	// changed says that a file system has come or gone since the reading before.
	changed bool
}

func newSourceMounts(roots []root) sourceMounts {
	var m sourceMounts
	for _, r := range roots {
		source := &mountsOfSource{root: r, arrived: map[string]bool{}}
		if !r.place.Remote() {
			source.reader = func(_ context.Context, root watch.Root, before watch.Mounts) (watch.Mounts, error) {
				return watch.ReadMounts(root, before)
			}
		}
		m.sources = append(m.sources, source)
	}
	return m
}

// readThrough sets how the mounts of a far source are read from now on.
func (m sourceMounts) readThrough(from int, reader mountReader) {
	if from >= len(m.sources) {
		return
	}
	s := m.sources[from]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reader = reader
}

// noteArrival takes a mount from the feed. Without it, one that comes and goes during a long comparison would be in no reading.
func (m sourceMounts) noteArrival(from int, relative string) {
	if from >= len(m.sources) {
		return
	}
	s := m.sources[from]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrived[relative] = true
}

// read returns the states by path, as records spell it.
func (m sourceMounts) read(ctx context.Context) map[string]mountState {
	states := map[string]mountState{}
	for _, source := range m.sources {
		source.read(ctx, states)
	}
	return states
}

func (s *mountsOfSource) read(ctx context.Context, states map[string]mountState) {
	s.mu.Lock()
	reader := s.reader
	for relative := range s.arrived {
		s.last = s.last.With(relative)
	}
	clear(s.arrived)
	s.mu.Unlock()
	if reader == nil {
		return
	}

	before := s.last
	now, err := reader(ctx, watch.Root{Path: s.root.place.Path}, before)
	if err != nil {
		now = before
	}
	s.last = now
	readings := map[watch.Mount]int{}
	for _, reading := range []watch.Mounts{before, now} {
		for _, mount := range reading.List {
			readings[mount]++
		}
	}
	for _, reading := range []watch.Mounts{before, now} {
		for _, mount := range reading.List {
			dir := path.Join(s.root.top, reading.PathOf(mount))
			state := states[dir]
			state.changed = state.changed || readings[mount] == 1
			states[dir] = state
		}
	}
	for _, mount := range now.List {
		relative := now.PathOf(mount)
		dir := path.Join(s.root.top, relative)
		state, place := states[dir], s.root.place.Join(relative)
		switch {
		case err != nil:
			state.doubt = fmt.Errorf("no proof that %s is still mounted, so nothing in it is deleted: %w", place, err)
		case now.RootMissing:
			state.doubt = fmt.Errorf("source %s is missing, so nothing in it is deleted", s.root.place)
		case mount.Lost:
			state.doubt = fmt.Errorf("%s has been unmounted in the source, so nothing in it is deleted; "+
				"mount it again, remove the directory, or give --allow-empty-source", place)
		}
		states[dir] = state
	}
}
