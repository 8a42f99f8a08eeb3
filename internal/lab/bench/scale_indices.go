package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	// manyIndices is the smaller of the two numbers of indices.
	manyIndices       = 100
	documentsPerIndex = 100
)

// An indexSet is small indices with a common start of their names, and their copies on the same node.
type indexSet struct {
	node  *node
	count int
}

func (s indexSet) sources() string { return fmt.Sprintf("many%d-", s.count) }

func (s indexSet) copies() string { return fmt.Sprintf("copy%d-", s.count) }

// load makes the sources if they are missing, and gives every document a content that depends on version.
func (s indexSet) load(ctx context.Context, version int) error {
	bodies := slices.Collect(bulkBodies(numbers(documentsPerIndex), func(n int) []byte { return document(n + version) }))
	for i := range s.count {
		name := fmt.Sprintf("%s%04d", s.sources(), i)
		if version == 0 {
			const definition = `{"settings":{"number_of_shards":1,"number_of_replicas":0},"mappings":{"enabled":false}}`
			if _, err := s.node.server.Do(ctx, http.MethodPut, name, definition); err != nil {
				return err
			}
		}
		if err := postAll(ctx, s.node.url(name), slices.Values(bodies)); err != nil {
			return err
		}
	}
	return nil
}

// copied checks the count of all the copies, and the content of the last.
func (s indexSet) copied(ctx context.Context) error {
	want := s.count * documentsPerIndex
	answer, err := s.node.server.Do(ctx, http.MethodGet, s.copies()+"*/_count", "")
	if !strings.Contains(string(answer), fmt.Sprintf(`"count":%d,`, want)) {
		return errors.Join(fmt.Errorf("want %d documents, got %s", want, answer), err)
	}
	return s.node.holdsSample(ctx, fmt.Sprintf("%s%04d", s.copies(), s.count-1), documentsPerIndex, document)
}

func (s indexSet) finder(w *workspace) command {
	return command{w.program("esdump"), "-q", "--pair", s.sources() + "*=" + s.copies() + "*", s.node.server.URL, s.node.server.URL}
}

// scaleIndices copies and compares many indices, and ten times as many.
func scaleIndices(ctx context.Context, w *workspace) (contest, error) {
	n, err := w.runningNode(ctx)
	if err != nil {
		return contest{}, err
	}
	if _, err := n.server.Do(ctx, http.MethodPut, "_cluster/settings", `{"persistent":{"cluster.max_shards_per_node":1000000}}`); err != nil {
		return contest{}, err
	}
	small := indexSet{n, w.scaled(manyIndices)}
	large := indexSet{n, 10 * small.count}
	for _, s := range []indexSet{small, large} {
		w.onClose(func() error { return n.remove(ctx, s.sources()+"*,"+s.copies()+"*") })
	}
	load := func(version int) error { return errors.Join(small.load(ctx, version), large.load(ctx, version)) }
	both := func(work string, who func(indexSet) contender) contest {
		ours, peer := who(large), who(small)
		ours.name, peer.name, peer.speedup = count(large.count), "a tenth of it", 1.0/growth
		what := fmt.Sprintf("%s indices of %d documents", count(large.count), documentsPerIndex)
		return contest{work: fmt.Sprintf(work, what), ours: ours, peers: []contender{peer}}
	}

	first := both("first copy of %s", func(s indexSet) contender {
		apply := command{w.program("apply"), "es", "--create", n.server.URL}
		return contender{pipeline: []command{s.finder(w), w.batch(), apply}, check: func([]byte) error { return s.copied(ctx) }}
	})
	equal := both("compare %s, none differing", func(s indexSet) contender {
		return contender{pipeline: []command{s.finder(w)}, check: printsNothing}
	})
	differing := both("compare %s, all differing", func(s indexSet) contender {
		return contender{pipeline: []command{s.finder(w), {"grep", "-c", `"op":"update"`}}, check: counts(s.count * documentsPerIndex)}
	})
	first.once, differing.once = true, true
	equal.next = func() (contest, error) { return differing, load(1) }
	first.next = func() (contest, error) { return equal, nil }
	return first, load(0)
}
