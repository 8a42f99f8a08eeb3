package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/secondlook"
)

// A feed notices only the going of documents that it has listed. So nothing may count as settled on the word of another.

// keepToListed has a scroll leave out the documents that the feed has not come to. It will name them.
func (j *job) keepToListed(x *sideIndex, search *indices.Search) {
	shard := 0
	if search.Shard != nil {
		shard = *search.Shard
	}
	if horizon, limited := j.scan.watcher.feed(x.side).Horizon(j.unit, search.Index, shard); limited {
		search.Query = indices.Both(search.Query, fmt.Sprintf(`{"range":{"_seq_no":{"lte":%d}}}`, horizon))
	}
}

// postponeUnlisted keeps in view the pairs of documents that get no record, and of which only one is listed.
// Where neither is, a feed names the one that stays.
func (j *job) postponeUnlisted(ctx context.Context, verdicts []secondlook.Verdict) error {
	s := j.scan
	source, target := s.watcher.feed(indices.Source), s.watcher.feed(indices.Target)
	if !source.Follows(j.unit) || !target.Follows(j.unit) {
		return nil
	}
	var unlisted [2][]*indices.Hit
	for _, verdict := range verdicts {
		if verdict.Source == nil || verdict.Target == nil || (verdict.Op != "" && s.sink.Wants(verdict.Op)) {
			continue
		}
		inSource := source.Lists(j.unit, j.source.latest(), verdict.Source)
		if inSource == target.Lists(j.unit, j.target.latest(), verdict.Target) {
			continue
		}
		s.sink.AwaitFeed(j.naming().item(verdict.Source.ID, verdict.Source.Type, verdict.Source.Routing))
		if inSource {
			unlisted[indices.Target] = append(unlisted[indices.Target], verdict.Target)
		} else {
			unlisted[indices.Source] = append(unlisted[indices.Source], verdict.Source)
		}
	}
	if s.query == "" {
		return nil
	}
	for _, x := range j.sides() {
		if err := j.checkQueryMatches(ctx, x, unlisted[x.side]); err != nil {
			return err
		}
	}
	return nil
}

var errMatchesOneSide = errors.New("--query matches a document on one side only, and no record is to change that")

// checkQueryMatches gives up following if one of these documents will never be listed, as under --only or with another mapping.
func (j *job) checkQueryMatches(ctx context.Context, x *sideIndex, hits []*indices.Hit) error {
	const hitsInAQuery = 250 // which keeps it under the limit on clauses
	for some := range slices.Chunk(hits, hitsInAQuery) {
		var versions []string
		for _, hit := range some {
			versions = append(versions, indices.Both(indices.IDsQuery(x.index, []string{hit.ID}), fmt.Sprintf(`{"term":{"_seq_no":%d}}`, hit.SeqNo)))
		}
		outside, err := x.cluster.Count(ctx, x.latest(), `{"bool":{"must_not":`+j.scan.query+`,"should":[`+strings.Join(versions, ",")+`],"minimum_should_match":1}}`)
		if err != nil {
			return err
		}
		if outside > 0 {
			return j.scan.watcher.feed(x.side).Abandon(j.unit, errMatchesOneSide)
		}
	}
	return nil
}
