package compare

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"syncpipe/internal/indices"
)

// unconfirmed reports whether a scroll showed a copy that a side then didn't give.
func (q *inquiry) unconfirmed(place int) bool {
	return slices.ContainsFunc(q.routings[place], func(routing string) bool { return q.copies[place][routing] == nil })
}

// findUnreachable tells a document that was deleted meanwhile from one that is
// not on the shard to which its id and routing lead. That happens when either
// had a lone surrogate: the server placed it by that, and shows U+FFFD.
func (j *job) findUnreachable(ctx context.Context, place int, inquiries []*inquiry) error {
	s := j.sides[place]
	doubtful := slices.DeleteFunc(slices.Clone(inquiries), func(q *inquiry) bool { return !q.unconfirmed(place) })
	if len(doubtful) == 0 {
		return nil
	}
	fresh := !j.NoRefresh
	if fresh {
		err := s.Refresh(ctx, s.index.Name)
		if fresh = err == nil; !fresh && indices.Status(err) != http.StatusForbidden {
			return err
		}
	}
	err := s.searchIDs(ctx, doubtful, func(q *inquiry, hit *indices.Hit) {
		// Without a refresh, a search still shows what has just been deleted.
		if q.copies[place][hit.Routing] == nil && slices.Contains(q.routings[place], hit.Routing) && (!j.byType || hit.Type == q.docType) &&
			(fresh || strings.ContainsRune(hit.ID+hit.Routing, utf8.RuneError)) {
			q.searched[place] = append(q.searched[place], hit.Routing)
			delete(q.answers[place], hit.Routing) // it may have been written again
		}
	})
	if err == nil {
		_, err = j.ask(ctx, place, doubtful)
	}
	return err
}

// searchIDs looks for the inquiries' ids on every shard.
func (s *side) searchIDs(ctx context.Context, inquiries []*inquiry, each func(*inquiry, *indices.Hit)) error {
	byID := map[string][]*inquiry{}
	var ids []string
	for _, q := range inquiries {
		byID[q.id], ids = append(byID[q.id], q), append(ids, q.id)
	}
	copies := s.index.Number("index.number_of_shards", 1) * max(len(s.index.Types), 1)
	atOnce := max(s.window()/copies, 1)
	for len(ids) > 0 {
		some := ids[:min(atOnce, len(ids))]
		_, err := s.searchOnce(ctx, searchBody(s.idsQuery(some), indices.NoSource, min(len(some)*copies, s.window()), ""), func(hit *indices.Hit) error {
			for _, q := range byID[hit.ID] {
				each(q, hit)
			}
			return nil
		})
		switch {
		case err == nil:
			ids = ids[len(some):]
		case indices.Status(err) == http.StatusRequestEntityTooLarge && len(some) > 1:
			atOnce = len(some) / 2
		default:
			return err
		}
	}
	return nil
}
