package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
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
// It starts, and gets the source, when first needed.
type node struct {
	server    *opensearch.Server
	size      int
	hasSource bool
}

func (n *node) close() error {
	if n.server == nil {
		return nil
	}
	return n.server.Close()
}

func (n *node) url(index string) string { return n.server.URL + "/" + index }

// runningNode starts the node, unless it is running.
func (w *workspace) runningNode(ctx context.Context) (_ *node, err error) {
	n := &w.shared.node
	if n.server == nil {
		n.size = w.scaled(indexSize)
		n.server, err = opensearch.Start(ctx, opensearch.V2, opensearch.Options{FullSpeed: true})
	}
	return n, err
}

// nodeWithSource returns the node once it holds the source index.
func (w *workspace) nodeWithSource(ctx context.Context) (*node, error) {
	n, err := w.runningNode(ctx)
	if err == nil && !n.hasSource {
		err = n.load(ctx, sourceIndex, bulkBodies(numbers(n.size), document))
		n.hasSource = err == nil
	}
	return n, err
}

func numbers(size int) []int {
	numbers := make([]int, size)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// load fills an index, and warms the node up on it.
func (n *node) load(ctx context.Context, index string, bodies iter.Seq[[]byte]) error {
	err := n.fill(ctx, index, indexDefinition, bodies)
	for read := 0; read < warmUpReads*min(n.size, indexSize) && err == nil; read += n.size {
		_, err = drainAll(ctx, n.url(index))
	}
	return err
}

func shuffled(numbers []int) []int {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	return numbers
}

// fill makes an index of the documents in these _bulk bodies.
func (n *node) fill(ctx context.Context, index, definition string, bodies iter.Seq[[]byte]) error {
	if err := n.makeEmpty(ctx, index, definition); err != nil {
		return err
	}
	if err := postAll(ctx, n.url(index), bodies); err != nil {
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

// plant makes the target with just so many differences, evenly spread and of each kind in turn, and returns them sorted,
// as "op id". It starts from an empty index: a merge may keep deleted documents, and those make the server's reading
// several times slower, which would hide our share.
func (n *node) plant(ctx context.Context, differing int) ([]string, error) {
	order, planted := numbers(n.size), make([]string, differing)
	changed, missing := map[int]bool{}, map[int]bool{}
	for i := range planted {
		number := i * (n.size / differing)
		switch i % 3 {
		case 0:
			changed[number], planted[i] = true, "update "+documentID(number)
		case 1:
			missing[number], planted[i] = true, "create "+documentID(number)
		default:
			order, planted[i] = append(order, number+n.size), "delete "+documentID(number+n.size)
		}
	}
	slices.Sort(planted)
	content := func(number int) []byte {
		if changed[number] {
			return document(number + 1)
		}
		return document(number)
	}
	// Another order than the source's is the hard case for a join.
	order = shuffled(slices.DeleteFunc(order, func(number int) bool { return missing[number] }))
	return planted, n.load(ctx, targetIndex, bulkBodies(order, content))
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
