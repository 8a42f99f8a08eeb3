package repair

import (
	"log/slog"
	"maps"
	"slices"
	"sync"

	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// maxStrayLinks bounds the memory, and the warnings of a round.
const maxStrayLinks = 1000

// strayLinks are the symbolic links that copies have met in the place of a directory.
type strayLinks struct {
	mu                 sync.Mutex
	inSource, inTarget map[string]bool
	// announced are those that a record has asked to replace, which another batch may get to first.
	announced map[string]bool
}

func (s *strayLinks) note(from files.Source, tasks []*task, report CopyReport) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.announced == nil {
		s.inSource, s.inTarget, s.announced = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	add := func(set map[string]bool, path string) {
		if len(set) < maxStrayLinks {
			set[path] = true
		}
	}
	for _, task := range tasks {
		if task.record.Type == wire.Dir && slices.Contains(task.record.Why, wire.WhyType) {
			add(s.announced, task.path())
		}
	}
	for _, path := range report.LinksInSource {
		add(s.inSource, from.Base.Join(path).String())
	}
	for _, path := range report.LinksInTarget {
		add(s.inTarget, path)
	}
}

// warn tells of each link once, after the batches have ended.
func (s *strayLinks) warn(target files.Place, log *slog.Logger) {
	for _, place := range slices.Sorted(maps.Keys(s.inSource)) {
		log.Warn(place + " is a symbolic link, where the records have a directory; nothing was copied through it, so run the pipeline again")
	}
	for _, path := range slices.Sorted(maps.Keys(s.inTarget)) {
		if !s.announced[path] {
			log.Warn(target.Join(path).String() + " was a symbolic link, where the source has a directory; it was replaced, not followed, so run the pipeline again")
		}
	}
	s.inSource, s.inTarget, s.announced = nil, nil, nil
}
