package indices

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
)

// ShardStats are a primary shard's sequence numbers.
type ShardStats struct {
	// History changes when the shard is restored, or made from a stale copy.
	History string
	// Node is the id of the node that holds it.
	Node string
	// Checkpoint is the global one: every copy has all writes up to it. MaxSeqNo is the highest that is taken.
	Checkpoint, MaxSeqNo int64
}

// IndexStats have only the shards whose primary has answered.
type IndexStats struct {
	UUID   string
	Shards map[int]ShardStats
}

type statsAnswer struct {
	Indices map[string]struct {
		UUID   string `json:"uuid"`
		Shards map[int][]struct {
			Routing struct {
				Primary bool   `json:"primary"`
				State   string `json:"state"`
				Node    string `json:"node"`
			} `json:"routing"`
			Commit struct {
				UserData struct {
					History string `json:"history_uuid"`
				} `json:"user_data"`
			} `json:"commit"`
			SeqNo *struct {
				Max        int64 `json:"max_seq_no"`
				Checkpoint int64 `json:"global_checkpoint"`
			} `json:"seq_no"`
		} `json:"shards"`
	} `json:"indices"`
}

const statsQuery = "/_stats/docs?level=shards&ignore_unavailable=true&filter_path=indices.*.uuid," +
	"indices.*.shards.*.routing,indices.*.shards.*.seq_no,indices.*.shards.*.commit.user_data.history_uuid"

// Stats returns, by their own names, the concrete indices that some names lead to. Missing and closed ones are left out.
func (c *Cluster) Stats(ctx context.Context, names []string) (map[string]IndexStats, error) {
	all := map[string]IndexStats{}
	for _, list := range shortLists(names) {
		answer, err := Decode[statsAnswer](ctx, c, func() esapi.Request { return getRequest("/" + url.PathEscape(list) + statsQuery) })
		if err != nil {
			return nil, err
		}
		for name, index := range answer.Indices {
			all[name] = IndexStats{UUID: index.UUID, Shards: map[int]ShardStats{}}
			for number, copies := range index.Shards {
				for _, shard := range copies {
					active := shard.Routing.State == "STARTED" || shard.Routing.State == "RELOCATING"
					if shard.Routing.Primary && active && shard.SeqNo != nil && shard.Commit.UserData.History != "" {
						all[name].Shards[number] = ShardStats{shard.Commit.UserData.History, shard.Routing.Node, shard.SeqNo.Checkpoint, shard.SeqNo.Max}
					}
				}
			}
		}
	}
	return all, nil
}

// shortLists joins names with commas, into lists that fit the 4 KB of a request's first line.
func shortLists(names []string) (lists []string) {
	const longest = 3000
	first, size := 0, 0
	for i, name := range names {
		size += len(url.PathEscape(name + ","))
		if i == len(names)-1 || size+len(url.PathEscape(names[i+1])) > longest {
			lists = append(lists, strings.Join(names[first:i+1], ","))
			first, size = i+1, 0
		}
	}
	return lists
}

// Fingerprint changes when some names or wildcards come to lead to other
// indices, and withDefinitions, when those get other mappings or settings.
func (c *Cluster) Fingerprint(ctx context.Context, terms []string, withDefinitions bool) (sum uint64, err error) {
	for _, list := range shortLists(terms) {
		request := getIndices(list)
		request.IgnoreUnavailable = new(true)
		if !withDefinitions {
			request.FilterPath = []string{"*.data_stream", "*.aliases", "*.settings.index.uuid"}
		}
		body, err := c.Do(ctx, func() esapi.Request { return request })
		if isNoSuchIndex(err) {
			continue
		}
		if err != nil {
			return 0, err
		}
		dec := jsontext.NewDecoder(body.Open())
		err = eachMember(dec, func(name []byte) error {
			seed := xxh3.Hash(name)
			value, err := dec.ReadValue()
			sum += xxh3.HashSeed(value, seed) // in any order
			return err
		})
		body.Close()
		if err != nil {
			return 0, c.Malformed(err)
		}
	}
	return sum, nil
}

// SearchShard sends a search body to one shard, to its copy on a node if that has one.
// It fails unless the shard has answered in full. The answer must be closed.
func (c *Cluster) SearchShard(ctx context.Context, index *Index, shard int, node, search string) (*Body, error) {
	body, err := c.Do(ctx, func() esapi.Request {
		return esapi.SearchRequest{
			Index: Path(index.Name), Body: strings.NewReader(search), Preference: fmt.Sprintf("_shards:%d|_prefer_nodes:%s", shard, node),
			IgnoreThrottled: ignoreThrottled(index), AllowPartialSearchResults: new(false), RequestCache: new(false),
		}
	})
	if err != nil {
		return nil, err
	}
	if _, err := c.ReadPage(body); err != nil {
		body.Close()
		return nil, err
	}
	return body, nil
}

// IsClosed reports whether a request has failed because its index is closed.
func IsClosed(err error) bool { return hasCause(err, "index_closed") }

// IsClosed reports whether an index, or one that backs a data stream, is known to be closed.
func (c *Cluster) IsClosed(ctx context.Context, index *Index) bool {
	body, err := c.DoBriefly(ctx, func() esapi.Request {
		return esapi.CountRequest{Index: Path(index.Name), Body: strings.NewReader(`{"query":{"match_none":{}}}`)}
	})
	if err == nil {
		body.Close()
	}
	return IsClosed(err)
}
