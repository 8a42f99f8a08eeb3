package secondlook

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"syncpipe/internal/indices"
)

// findMisplaced looks into documents that a scroll has shown and _mget has not found.
// Most were deleted meanwhile. But one may lie on another shard than its id and
// routing lead to. That happens when either was sent with half a surrogate pair:
// the server chose the shard by that, and shows U+FFFD in its place.
func (c Checker) findMisplaced(ctx context.Context, side indices.Side, all []*evidence) error {
	var vanished []*evidence
	for _, e := range all {
		if slices.ContainsFunc(e.sides[side].seen, e.sides[side].lacks) {
			vanished = append(vanished, e)
		}
	}
	if len(vanished) == 0 {
		return nil
	}
	refreshed, err := c.refresh(ctx, side)
	if err != nil {
		return err
	}
	err = c.search(ctx, side, vanished, func(e *evidence, hit *indices.Hit) {
		known := &e.sides[side]
		sameType := !c.ByType || hit.Type == e.docType
		isVanishedCopy := sameType && slices.Contains(known.seen, hit.Routing) && known.lacks(hit.Routing)
		// Without a refresh, a search still shows what has just been deleted. Then only U+FFFD gives a misplaced document away.
		stillThere := refreshed || strings.ContainsRune(hit.ID+hit.Routing, utf8.RuneError)
		if isVanishedCopy && stillThere {
			known.foundBySearch = append(known.foundBySearch, hit.Routing)
			delete(known.onShardOf, hit.Routing) // to ask again: it may have been deleted, and then written anew
		}
	})
	if err != nil {
		return err
	}
	_, err = c.getUnasked(ctx, side, vanished)
	return err
}

// refresh reports false if the user or the server doesn't allow one.
func (c Checker) refresh(ctx context.Context, side indices.Side) (bool, error) {
	if c.NoRefresh {
		return false, nil
	}
	err := c.Clusters[side].Refresh(ctx, c.Indices[side].Name)
	if indices.Status(err) == http.StatusForbidden {
		return false, nil
	}
	return err == nil, err
}
