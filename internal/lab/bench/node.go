package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"

	"syncpipe/internal/lab/opensearch"
)

const (
	sourceIndex = "source"
	targetIndex = "target"
	// warmUpReads lets the JVM compile its code: a new node takes four times as long over its first read.
	warmUpReads = 8
)

// A node is the OpenSearch server that all rows of a run share, since loading it is slow.
// It starts, and gets each index, when first needed.
type node struct {
	server *opensearch.Server
	size   int
	loaded []string
	undo   []byte // the _bulk lines that make the target equal again
}

func (n *node) close() error {
	if n.server == nil {
		return nil
	}
	return n.server.Close()
}

func (n *node) url(index string) string { return n.server.URL + "/" + index }

// nodeWith returns the node once it holds these indices.
func (w *workspace) nodeWith(ctx context.Context, indices ...string) (_ *node, err error) {
	n := &w.shared.node
	if n.server == nil {
		n.size = w.scaled(indexSize)
		if n.server, err = opensearch.Start(ctx, opensearch.V2, opensearch.Options{FullSpeed: true}); err != nil {
			return nil, err
		}
	}
	for _, index := range indices {
		if slices.Contains(n.loaded, index) {
			continue
		}
		if err := n.load(ctx, index); err != nil {
			return nil, err
		}
		n.loaded = append(n.loaded, index)
	}
	return n, nil
}

func numbers(size int) []int {
	numbers := make([]int, size)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// load fills the target in another order than the source, which is the hard case for a join.
func (n *node) load(ctx context.Context, index string) error {
	order := numbers(n.size)
	if index == targetIndex {
		order = shuffled(order)
	}
	err := n.fill(ctx, index, indexDefinition, order)
	for read := 0; read < warmUpReads*min(n.size, indexSize) && err == nil; read += n.size {
		_, err = drainAll(ctx, n.url(index))
	}
	return err
}

func shuffled(numbers []int) []int {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	return numbers
}

// fill makes an index of the documents with these numbers.
func (n *node) fill(ctx context.Context, index, definition string, numbers []int) error {
	if err := n.makeEmpty(ctx, index, definition); err != nil {
		return err
	}
	if err := postAll(ctx, n.url(index), bulkBodies(numbers, document)); err != nil {
		return err
	}
	// This waits for the merges that would otherwise run during the first rounds.
	_, err := n.server.Do(ctx, http.MethodPost, index+"/_forcemerge", "")
	return err
}

func (n *node) remove(ctx context.Context, index string) error {
	_, err := n.server.Do(ctx, http.MethodDelete, index+"?ignore_unavailable=true", "")
	return err
}

func (n *node) makeEmpty(ctx context.Context, index, definition string) error {
	if err := n.remove(ctx, index); err != nil {
		return err
	}
	_, err := n.server.Do(ctx, http.MethodPut, index, definition)
	return err
}

// plant leaves the target with just so many differences, evenly spread and of
// each kind in turn, and returns them sorted, as "op id".
func (n *node) plant(ctx context.Context, differing int) ([]string, error) {
	body, planted := n.undo, make([]string, differing)
	n.undo = nil
	for i := range planted {
		number := i * (n.size / differing)
		switch i % 3 {
		case 0:
			body, n.undo = appendPut(body, number, document(number+1)), appendPut(n.undo, number, document(number))
			planted[i] = "update " + documentID(number)
		case 1:
			body, n.undo = appendDelete(body, number), appendPut(n.undo, number, document(number))
			planted[i] = "create " + documentID(number)
		default:
			number += n.size
			body, n.undo = appendPut(body, number, document(number)), appendDelete(n.undo, number)
			planted[i] = "delete " + documentID(number)
		}
	}
	if slices.Sort(planted); body == nil {
		return planted, nil
	}
	if err := postAll(ctx, n.url(targetIndex), slices.Values([][]byte{body})); err != nil {
		return nil, err
	}
	// Deleted documents make the server's reading several times slower, which would hide our share.
	_, err := n.server.Do(ctx, http.MethodPost, targetIndex+"/_forcemerge?max_num_segments=1", "")
	if err == nil {
		_, err = n.server.Do(ctx, http.MethodPost, targetIndex+"/_refresh", "")
	}
	return planted, err
}

// holdsAll reads an index back. It doesn't refresh: that is part of a restore.
func (n *node) holdsAll(ctx context.Context, index string) error {
	seen := tally{seen: make([]bool, n.size)}
	if err := n.eachHit(ctx, index, seen.add); err != nil {
		return err
	}
	return seen.complete()
}

// eachHit gives see the id and the source of every document, as JSON.
func (n *node) eachHit(ctx context.Context, index string, see func(hit []byte) error) error {
	const filter = "filter_path=_scroll_id,hits.hits._id,hits.hits._source"
	path, request := index+"/_search?scroll=1m&"+filter, `{"size":5000,"sort":["_doc"]}`
	for {
		answer, err := n.server.Do(ctx, http.MethodPost, path, request)
		if err != nil {
			return err
		}
		var page struct {
			ID   string `json:"_scroll_id"`
			Hits struct{ Hits []json.RawMessage }
		}
		if err := json.Unmarshal(answer, &page); err != nil {
			return err
		} else if len(page.Hits.Hits) == 0 {
			return nil
		}
		for _, hit := range page.Hits.Hits {
			if err := see(hit); err != nil {
				return err
			}
		}
		path, request = "_search/scroll?"+filter, fmt.Sprintf(`{"scroll":"1m","scroll_id":%q}`, page.ID)
	}
}
