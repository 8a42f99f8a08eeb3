package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	liveSource = "live-source"
	liveTarget = "live-target"
)

// liveIndices is a store of documents. A document's field n is its version.
type liveIndices struct{ node *node }

// storedOnly defines an index that keeps its documents without indexing them, which is quicker and reads the same.
const storedOnly = `{"settings":{"number_of_shards":%d,"number_of_replicas":0},"mappings":{"enabled":false}}`

func liveIndex(ctx context.Context, w *workspace, divisor int) (liveSet, error) {
	return liveIndexOf(ctx, w, divisor, indexDefinition)
}

func liveIndexInBulk(ctx context.Context, w *workspace, divisor int) (liveSet, error) {
	return liveIndexOf(ctx, w, divisor, fmt.Sprintf(storedOnly, shards))
}

func liveIndexOf(ctx context.Context, w *workspace, divisor int, definition string) (liveSet, error) {
	n, err := w.runningNode(ctx)
	if err != nil {
		return liveSet{}, err
	}
	w.onClose(func() error { return n.remove(ctx, liveSource+","+liveTarget) })
	size := w.liveSize(indexSize, divisor)
	return liveSet{
			store: liveIndices{n}, size: size, things: "documents",
			finder: command{w.program("esdump"), n.url(liveSource), n.url(liveTarget)}, apply: command{w.program("apply"), "es", "--delete", n.server.URL},
			state: &stateTarget{speedup: 5, aim: 15, reportsExactly: reportsDocuments},
		}, errors.Join(
			n.fill(ctx, liveSource, definition, bulkBodies(numbers(size), document)),
			n.fill(ctx, liveTarget, definition, bulkBodies(shuffled(numbers(size)), document)))
}

// write doesn't refresh, as an application wouldn't.
func (s liveIndices) write(ctx context.Context, changes []change) error {
	var body []byte
	for _, c := range changes {
		if c.op == opDelete {
			body = appendDelete(body, c.item)
		} else {
			body = appendPut(body, c.item, document(c.version))
		}
	}
	return s.node.server.BulkInto(ctx, liveSource, string(body))
}

// versions gets by id, which sees a write before a refresh has shown it to searches.
func (s liveIndices) versions(ctx context.Context, items []int) (map[int]int, error) {
	var request struct {
		IDs []string `json:"ids"`
	}
	for _, item := range items {
		request.IDs = append(request.IDs, documentID(item))
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	text, err := s.node.server.Do(ctx, http.MethodPost, liveTarget+"/_mget", string(body))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Docs []struct {
			Found  *bool
			Source struct{ N int } `json:"_source"`
		}
	}
	if err := json.Unmarshal(text, &answer); err != nil {
		return nil, err
	}
	versions := map[int]int{}
	for i, doc := range answer.Docs {
		if doc.Found == nil { // which must not pass for a delete
			return nil, fmt.Errorf("_mget: %.500s", text)
		} else if *doc.Found {
			versions[items[i]] = doc.Source.N
		}
	}
	return versions, nil
}

// same adds up a hash of each document, so that their order doesn't matter.
func (s liveIndices) same(ctx context.Context) error {
	var sides [2]struct{ documents, sum uint64 }
	var reading errgroup.Group
	seed := maphash.MakeSeed()
	for i, index := range [...]string{liveSource, liveTarget} {
		reading.Go(func() error {
			if _, err := s.node.server.Do(ctx, http.MethodPost, index+"/_refresh", ""); err != nil {
				return err
			}
			return s.node.eachHit(ctx, index, func(hit []byte) error {
				sides[i].documents++
				sides[i].sum += maphash.Bytes(seed, hit)
				return nil
			})
		})
	}
	if err := reading.Wait(); err != nil {
		return err
	}
	if sides[0] != sides[1] || sides[0].documents == 0 {
		return fmt.Errorf("the source's %d documents are not the target's %d", sides[0].documents, sides[1].documents)
	}
	return nil
}

func reportsDocuments(stdout []byte, changes []change) error {
	var want []string
	for _, c := range changes {
		want = append(want, string(c.op)+" "+documentID(c.item))
	}
	slices.Sort(want)
	return reportsExactly(stdout, want)
}
