package main

import (
	"context"
	"errors"
	"os"
	"slices"
)

// sharedServers are those that several rows of a run use, since loading them is slow. Each starts when first needed.
type sharedServers struct {
	node node
	pair *pair
	// pairOwner cleans up after the pair.
	pairOwner *workspace
	// loaded are the tables that both servers of the pair hold.
	loaded []layout
}

func (s *sharedServers) close() error { return errors.Join(s.closePair(), s.node.close()) }

func (s *sharedServers) closePair() error {
	owner := s.pairOwner
	s.pair, s.pairOwner, s.loaded = nil, nil, nil
	if owner == nil {
		return nil
	}
	return owner.close()
}

// forget has a table made anew for the next row that needs it.
func (s *sharedServers) forget(l layout) {
	s.loaded = slices.DeleteFunc(s.loaded, func(other layout) bool { return other == l })
}

// sharedPair returns the pair once it holds these tables. They may still have an earlier row's planted differences.
func (w *workspace) sharedPair(ctx context.Context, layouts ...layout) (*pair, error) {
	s := w.shared
	if s.pair == nil {
		dir, err := os.MkdirTemp("", "syncpipe-bench-")
		if err != nil {
			return nil, err
		}
		s.pairOwner = &workspace{dir: dir, scale: w.scale}
		if s.pair, err = startPair(ctx, s.pairOwner); err != nil {
			return nil, errors.Join(err, s.closePair())
		}
	}
	p := *s.pair
	p.layouts = layouts
	for _, l := range layouts {
		if slices.Contains(s.loaded, l) {
			continue
		}
		if err := p.executeOnBoth(ctx, "DROP TABLE IF EXISTS "+l.name()+";"+l.creation(p.rows)); err != nil {
			return nil, err
		}
		s.loaded = append(s.loaded, l)
	}
	return &p, nil
}
