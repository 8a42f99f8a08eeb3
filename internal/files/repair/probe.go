package repair

import (
	"context"
	"slices"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/wire"
)

// refuseEmpty returns an error if a source directory is empty or gone, and
// else notes a witness.
func (t *Target) refuseEmpty(ctx context.Context, s *source) error {
	if t.Rsync.AllowEmptySource || !s.hasDir || s.Wildcard {
		return nil
	}
	name, err := t.client.Peek(ctx, s.Place)
	if err != nil {
		return err
	} else if name == "" {
		return rsync.EmptySourceError(s.Source)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.witness = files.JoinPath(s.Top, name)
	return nil
}

// present returns those of the paths that the source has. It fails if the
// source is empty, for a mount may go away at any time.
func (t *Target) present(ctx context.Context, s *source, paths []string) (map[string]rsync.Item, error) {
	s.mu.Lock()
	witness := s.witness
	s.mu.Unlock()
	asked := paths
	if witness != "" {
		asked = append(slices.Clip(paths), witness)
	}
	candidates, err := t.lookup.Candidates(ctx, s.Source, asked)
	if err != nil {
		return nil, err
	}
	// Where rsync had trouble, all are candidates, and the witness proves nothing.
	if !slices.Contains(candidates, witness) || len(candidates) == len(asked) {
		if err := t.refuseEmpty(ctx, s); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(paths, witness) {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(path string) bool { return path == witness })
	}
	return t.lookup.Trace(ctx, s.Source, candidates, nil)
}

// hidden reports whether the first source that has some ancestor of path has no directory there.
func (t *Target) hidden(ctx context.Context, path string, earlier []*source) (bool, error) {
	open := slices.DeleteFunc(slices.Collect(files.Ancestors(path)), func(dir string) bool { return dir == files.Root })
	for _, s := range earlier {
		if !s.covers(path) {
			continue
		}
		found, err := t.lookup.Trace(ctx, s.Source, open, nil)
		if err != nil {
			return false, err
		}
		for _, item := range found {
			if item.Type != wire.Dir {
				return true, nil
			}
		}
		open = slices.DeleteFunc(open, func(dir string) bool { return found[dir].Path != "" })
	}
	return false, nil
}
