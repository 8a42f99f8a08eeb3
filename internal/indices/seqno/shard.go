package seqno

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/seqno/idlog"
)

const (
	pageHits = 5000
	// A shard's numbers are counted in firstParts, and each part that has lost some in laterParts, down to single
	// documents. A request takes spansAtOnce of those, which stays under every default of search.max_buckets.
	firstParts, laterParts, spansAtOnce = 256, 48, 64
)

// errUnaccounted says that a shard shows documents that were not listed, or had gone.
var errUnaccounted = errors.New("its sequence numbers don't add up")

// A shardReader brings the list of one shard up to date.
type shardReader struct {
	cluster *indices.Cluster
	index   *indices.Index
	// node has the primary. All counts must come from one copy, since each is refreshed in its own time.
	node  string
	query string
	log   *idlog.Log
	key   idlog.Key
	// tell takes the documents that have come or gone.
	tell func([]idlog.Entry)
}

// advance takes a checkpoint from before the index was last refreshed. After a failure it can be called again.
func (r shardReader) advance(ctx context.Context, checkpoint int64) error {
	if err := r.listNew(ctx, checkpoint); err != nil {
		return err
	}
	if err := r.findGone(ctx); err != nil {
		return err
	}
	return r.log.MarkChecked(r.key, checkpoint)
}

// matching is the query for the job's documents in some spans.
func (r shardReader) matching(spans ...idlog.Span) string {
	ranges := make([]string, len(spans))
	for i, span := range spans {
		ranges[i] = fmt.Sprintf(`{"range":{"_seq_no":{"gte":%d,"lte":%d}}}`, span.From, span.To)
	}
	filters := `{"bool":{"should":[` + strings.Join(ranges, ",") + `]}}`
	if r.query != "" {
		filters += "," + r.query
	}
	return `{"bool":{"filter":[` + filters + `]}}`
}

// listNew asks for about a page of numbers at a time, since a sort of all the rest would take long for each page.
func (r shardReader) listNew(ctx context.Context, checkpoint int64) error {
	progress, _ := r.log.Progress(r.key)
	size := min(pageHits, r.index.MaxResultWindow())
	for listed, width := progress.Listed, int64(size); listed < checkpoint; {
		window := idlog.Span{From: listed + 1, To: min(listed+width, checkpoint)}
		entries, err := r.page(ctx, window, size)
		if err != nil {
			return err
		}
		// In this order, a comparison that stands in for what is told has these documents within its horizon.
		err = r.log.Append(r.key, entries)
		r.tell(entries)
		if err != nil {
			return err
		}
		listed = window.To
		switch {
		case len(entries) == size:
			listed, width = entries[size-1].SeqNo, max(width/2, int64(size))
		case len(entries) < size/2:
			width *= 2
		}
	}
	return nil
}

func (r shardReader) page(ctx context.Context, window idlog.Span, size int) (entries []idlog.Entry, err error) {
	body, err := r.cluster.SearchShard(ctx, r.index, r.key.Shard, r.node,
		fmt.Sprintf(`{"size":%d,"_source":false,"seq_no_primary_term":true,"sort":["_seq_no"],"query":%s}`, size, r.matching(window)))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	err = r.cluster.EachHit(body, func(hit *indices.Hit) error {
		if hit.ID == "" || hit.SeqNo < window.From || hit.SeqNo > window.To {
			return r.cluster.Malformed(fmt.Errorf("document %q came with the sequence number %d, which was not asked for", hit.ID, hit.SeqNo))
		}
		window.From = hit.SeqNo + 1
		entries = append(entries, idlog.Entry{SeqNo: hit.SeqNo, ID: hit.ID, Routing: hit.Routing})
		return nil
	})
	return entries, err
}

// findGone finds the listed numbers that the shard no longer shows. Their documents were deleted or
// written again. No document ever gets an old number, so a span with its full count has lost none.
func (r shardReader) findGone(ctx context.Context) error {
	whole := r.log.Whole(r.key)
	if whole.To < whole.From {
		return nil
	}
	// Where documents are only added, a plain count settles it.
	total, _, err := r.count(ctx, []idlog.Span{whole}, nil)
	if err != nil || total == whole.Live {
		return err
	}
	return r.narrow(ctx, []idlog.Span{whole}, firstParts)
}

// narrow takes spans that have lost some documents.
func (r shardReader) narrow(ctx context.Context, spans []idlog.Span, partsOfEach int) error {
	var parts, short []idlog.Span
	for _, span := range spans {
		some, err := r.log.Split(r.key, span, partsOfEach)
		if err != nil {
			return err
		}
		parts = append(parts, some...)
	}
	_, counts, err := r.count(ctx, spans, parts)
	if err != nil {
		return err
	}
	for i, part := range parts {
		switch {
		case counts[i] > part.Live:
			return errUnaccounted
		case counts[i] == 0:
			if err := r.log.Remove(r.key, part, r.tell); err != nil {
				return err
			}
		case counts[i] < part.Live:
			short = append(short, part)
		}
	}
	for some := range slices.Chunk(short, spansAtOnce) {
		if err := r.narrow(ctx, some, laterParts); err != nil {
			return err
		}
	}
	return nil
}

// count returns how many documents some spans have, in all and in each of their parts.
func (r shardReader) count(ctx context.Context, spans, parts []idlog.Span) (total int64, counts []int64, err error) {
	search := `{"size":0,"track_total_hits":true,"query":` + r.matching(spans...)
	if len(parts) > 0 {
		ranges := make([]string, len(parts))
		for i, part := range parts {
			ranges[i] = fmt.Sprintf(`{"key":"%d","from":%d,"to":%d}`, i, part.From, part.To+1)
		}
		// With "missing", a server goes through the documents once, and doesn't turn each range into a query.
		search += `,"aggs":{"parts":{"range":{"field":"_seq_no","missing":-1,"ranges":[` + strings.Join(ranges, ",") + `]}}}`
	}
	body, err := r.cluster.SearchShard(ctx, r.index, r.key.Shard, r.node, search+"}")
	if err != nil {
		return 0, nil, err
	}
	defer body.Close()
	page, err := r.cluster.ReadPage(body)
	if err != nil {
		return 0, nil, err
	}
	var answer struct {
		Aggregations struct {
			Parts struct {
				Buckets []struct {
					Count int64 `json:"doc_count"`
				} `json:"buckets"`
			} `json:"parts"`
		} `json:"aggregations"`
	}
	if err := json.UnmarshalRead(body.Open(), &answer); err != nil {
		return 0, nil, r.cluster.Malformed(err)
	}
	var sum int64
	for _, bucket := range answer.Aggregations.Parts.Buckets { // which are in the order of their ranges
		counts, sum = append(counts, bucket.Count), sum+bucket.Count
	}
	if len(parts) > 0 && (len(counts) != len(parts) || sum != page.Total) {
		return 0, nil, errMiscounted
	}
	return page.Total, counts, nil
}
