package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// dataset loads an index. The target has more shards, and so another order.
func (n *node) dataset(ctx context.Context, w *workspace, name string, size int, source func(n int) []byte) (dataset, error) {
	copyName, version := name+"-copy", 0
	empty := func() error {
		if err := n.remove(ctx, name); err != nil {
			return err
		}
		_, err := n.server.Do(ctx, http.MethodPut, name, fmt.Sprintf(storedOnly, shards))
		return err
	}
	load := func() error {
		if err := empty(); err != nil {
			return err
		}
		version++
		if err := postAll(ctx, n.url(name), bulkBodies(numbers(size), func(n int) []byte { return source(n + version) })); err != nil {
			return err
		}
		_, err := n.server.Do(ctx, http.MethodPost, name+"/_forcemerge", "")
		return err
	}
	w.onClose(func() error { return errors.Join(n.remove(ctx, name), n.remove(ctx, copyName)) })
	if _, err := n.server.Do(ctx, http.MethodPut, copyName, fmt.Sprintf(storedOnly, shards+1)); err != nil {
		return dataset{}, err
	}
	return dataset{
		size: size, finder: command{w.program("esdump"), n.url(name), n.url(copyName)}, apply: command{w.program("apply"), "es", n.server.URL},
		spoil: load, empty: empty,
		copied: func() error {
			if err := n.holdsSample(ctx, copyName, size, func(n int) []byte { return source(n + version) }); err != nil {
				return err
			}
			_, err := n.server.Do(ctx, http.MethodPost, copyName+"/_forcemerge", "")
			return err
		},
	}, load()
}

// holdsSample checks the count, and about a thousand documents evenly spread.
func (n *node) holdsSample(ctx context.Context, index string, size int, source func(n int) []byte) error {
	if answer, err := n.server.Do(ctx, http.MethodGet, index+"/_count", ""); !strings.Contains(string(answer), fmt.Sprintf(`"count":%d,`, size)) {
		return errors.Join(fmt.Errorf("want %d documents, got %s", size, answer), err)
	}
	for number := size - 1; number >= 0; number -= 1 + size/1000 {
		if got, err := n.server.Do(ctx, http.MethodGet, index+"/_source/"+documentID(number), ""); !slices.Equal(got, source(number)) {
			return errors.Join(fmt.Errorf("%s is %.200q", documentID(number), got), err)
		}
	}
	return nil
}

func scaleDocuments(ctx context.Context, w *workspace) (contest, error) {
	n, err := w.runningNode(ctx)
	if err != nil {
		return contest{}, err
	}
	var sets [2]dataset
	for i, size := range [...]int{n.size, 10 * n.size} {
		if sets[i], err = n.dataset(ctx, w, "scale"+strconv.Itoa(i), size, document); err != nil {
			return contest{}, err
		}
	}
	return scaleContests(w, "documents of 500 B", sets[0], sets[1]), nil
}

func largeDocuments(ctx context.Context, w *workspace) (contest, error) {
	n, err := w.runningNode(ctx)
	if err != nil {
		return contest{}, err
	}
	d, err := n.dataset(ctx, w, "large", w.scaled(largeRecords), func(n int) []byte {
		return []byte(`{"items":[` + strings.Repeat(string(document(n))+",", largeBytes/(documentBytes+1)) + "0]}")
	})
	return largeContests(w, "documents", d), err
}
