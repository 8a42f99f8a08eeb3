package repair

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"syncpipe/internal/indices"
)

// lookUps bounds the entries of one _mget.
const lookUps = 1000

// A survey finds, for changes, the documents with their ids on the shards that a routing picks.
type survey struct {
	*writer
	routing   func(*change) string
	occupants map[*change][]*indices.Hit
}

// look returns each change's occupants, and settles the changes whose occupants can't be told.
func (w *writer) look(ctx context.Context, changes []*change, routing func(*change) string) (map[*change][]*indices.Hit, error) {
	s := survey{w, routing, map[*change][]*indices.Hit{}}
	return s.occupants, s.inParts(ctx, changes, max(lookUps/max(len(w.to.homes), 1), 1))
}

func (s survey) inParts(ctx context.Context, changes []*change, size int) error {
	for part := range slices.Chunk(changes, size) {
		err := s.get(ctx, part)
		cause, _ := errors.AsType[*indices.Cause](err)
		switch {
		case err == nil:
		case len(part) > 1 && mayBeOfOne(err):
			err = s.inParts(ctx, part, (len(part)+1)/2)
		case s.to.stream && cause != nil && cause.Type == "index_not_found_exception": // a backing index has expired
			for _, c := range part {
				c.retry(err)
			}
			err = nil
		default:
			err = blame(part, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s survey) get(ctx context.Context, changes []*change) error {
	homes := s.to.homes
	refs, source := make([]indices.Ref, 0, len(changes)*len(homes)), indices.NoSource
	for _, c := range changes {
		delete(s.occupants, c) // an answer that failed further on may have shown some
		for _, home := range homes {
			refs = append(refs, indices.Ref{Index: home, ID: c.ID, Routing: s.routing(c), Type: c.docType})
		}
		if c.guarded() {
			source = s.to.wholeSource
		}
	}
	return s.config.Cluster.Get(ctx, refs, source, func(i int, hit *indices.Hit) error {
		c := changes[i/len(homes)]
		s.occupants[c] = append(s.occupants[c], hit.Clone())
		return nil
	})
}

// mayBeOfOne reports whether fewer entries may get an answer where these did not.
func mayBeOfOne(err error) bool {
	if cause, ok := errors.AsType[*indices.Cause](err); ok {
		return !transientCause(err) && !slices.ContainsFunc([]string{"index_", "security_", "cluster_"}, func(scope string) bool { return strings.HasPrefix(cause.Type, scope) })
	}
	return indices.Status(err) == http.StatusBadRequest || indices.Status(err) == http.StatusRequestEntityTooLarge
}
