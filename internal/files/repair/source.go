package repair

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"syncpipe/internal/files"
)

// A source is a SRC operand that has been found.
type source struct {
	operand files.Source
	from    int // its position among the sources
	// tops are its names in the target: one, unless a wildcard matches more.
	tops   map[string]bool
	hasDir bool
	// refuseEmpty says that finding it empty is an error.
	refuseEmpty bool
	// copiedFrom is set once a record has asked for something from it.
	copiedFrom atomic.Bool
}

// covers reports whether a path lies in the part of the target that is this source's.
func (s *source) covers(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return files.Within(path, s.operand.Top) || s.operand.Implies(path) || s.tops[top]
}

func (s *source) coveredPaths(tasks []*task) []string {
	var paths []string
	for _, task := range tasks {
		if s.covers(task.path()) {
			paths = append(paths, task.path())
		}
	}
	return paths
}

// findSources checks, once a round, that each source exists.
func (r *round) findSources(ctx context.Context) error {
	r.preparing.Lock()
	defer r.preparing.Unlock()
	if r.sources != nil {
		return nil
	}
	var sources []*source
	for from, operand := range r.options.Job.Sources {
		found, err := r.copier.LookAtOperand(ctx, from)
		if err != nil {
			return missingSource{fmt.Errorf("source %s: %w", operand, err)}
		}
		s := &source{operand: operand, from: from, tops: map[string]bool{}, hasDir: found.HasDir || len(operand.Implied()) > 0}
		s.refuseEmpty = !r.options.AllowEmptySource && found.HasDir && !operand.Wildcard
		if r.options.Job.Relative {
			found.Tops = []string{operand.Top} // a copier may have seen just its last name
		}
		for _, top := range found.Tops {
			s.tops[top] = true
		}
		sources = append(sources, s)
	}
	r.sources = sources
	r.sourcesSeen.Store(true)
	return nil
}
