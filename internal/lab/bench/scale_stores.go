package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

func scaleFiles(flat bool) func(context.Context, *workspace) (contest, error) {
	return func(ctx context.Context, w *workspace) (contest, error) {
		size, things := w.scaled(300_000), "empty files"
		name := func(n int) string { return filepath.Join(dirName(n/filesPerDir), fileName(n%filesPerDir)) }
		if flat {
			size, things, name = w.scaled(100_000), "empty files in one directory", fileName
		}
		var sets [2]dataset
		for i, size := range [...]int{size, 10 * size} {
			source, target := fmt.Sprintf("%s/source%d/", w.dir, i), fmt.Sprintf("%s/target%d/", w.dir, i)
			each := func(do func(path string) error) error {
				defer settle()
				var workers errgroup.Group
				for half := range 2 {
					workers.Go(func() (err error) {
						for n := half * size / 2; n < (half+1)*size/2 && err == nil; n++ {
							err = errors.Join(ctx.Err(), do(source+name(n)))
						}
						return err
					})
				}
				return workers.Wait()
			}
			sets[i] = dataset{
				size: size, finder: w.findDiff(source, target), apply: command{w.program("apply"), "files", source, target},
				copied: func() error { defer settle(); return sameTrees(ctx, source, target) },
				spoil:  func() error { return each(func(path string) error { return os.Chmod(path, 0o600) }) },
			}
			err := each(func(path string) error {
				return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
			})
			if err != nil {
				return contest{}, err
			}
		}
		return scaleContests(w, things, sets[0], sets[1]), nil
	}
}

// dataset makes a table in the source, and has our pipeline make it in the target.
func (p *pair) dataset(ctx context.Context, w *workspace, l layout, size int, creation string) (dataset, error) {
	return dataset{
		size: size, finder: w.tblhash(p.access, l).pipeline[0], apply: append(w.applyMySQL(p.access), "--create"),
		copied: func() error { return p.same(ctx, l) },
		// A new column changes every row at once, where an UPDATE would take minutes.
		spoil: func() error {
			add := "ALTER TABLE " + l.name() + " ADD spoilt INT NOT NULL DEFAULT "
			return errors.Join(execute(ctx, p.source, add+"1"), execute(ctx, p.target, add+"2"))
		},
	}, execute(ctx, p.source, creation)
}

func scaleRows(ctx context.Context, w *workspace) (contest, error) {
	p, err := startPair(ctx, w)
	if err != nil {
		return contest{}, err
	}
	var sets [2]dataset
	for i, size := range [...]int{p.rows, 10 * p.rows} {
		l := integerKey
		l.table += strconv.Itoa(i)
		if sets[i], err = p.dataset(ctx, w, l, size, l.creation(size)); err != nil {
			return contest{}, err
		}
	}
	return scaleContests(w, "rows of 200 B", sets[0], sets[1]), nil
}

func largeRows(ctx context.Context, w *workspace) (contest, error) {
	p, err := startPair(ctx, w)
	if err != nil {
		return contest{}, err
	}
	l, size := layout{table: "large"}, w.scaled(largeRecords)
	d, err := p.dataset(ctx, w, l, size, fmt.Sprintf(`CREATE TABLE %[1]s (id INT PRIMARY KEY, body LONGTEXT);
		INSERT INTO %[1]s SELECT seq, REPEAT(MD5(seq), %[2]d) FROM %[3]s.seq_1_to_%[4]d`, l.name(), largeBytes/32, database, size))
	return largeContests(w, "rows", d), err
}

// dataset loads an index that keeps its documents without indexing them, which
// is quicker and reads the same. The target has more shards, and so another order.
func (n *node) dataset(ctx context.Context, w *workspace, name string, size int, source func(n int) []byte) (dataset, error) {
	const definition = `{"settings":{"number_of_shards":%d,"number_of_replicas":0},"mappings":{"enabled":false}}`
	copyName, version := name+"-copy", 0
	load := func() error {
		if err := n.remove(ctx, name); err != nil {
			return err
		} else if _, err := n.server.Do(ctx, http.MethodPut, name, fmt.Sprintf(definition, shards)); err != nil {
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
	if _, err := n.server.Do(ctx, http.MethodPut, copyName, fmt.Sprintf(definition, shards+1)); err != nil {
		return dataset{}, err
	}
	return dataset{
		size: size, finder: command{w.program("esdump"), n.url(name), n.url(copyName)}, apply: command{w.program("apply"), "es", n.server.URL},
		spoil: load,
		copied: func() error {
			answer, err := n.server.Do(ctx, http.MethodGet, copyName+"/_count", "")
			last, err2 := n.server.Do(ctx, http.MethodGet, copyName+"/_source/"+documentID(size-1), "")
			_, err3 := n.server.Do(ctx, http.MethodPost, copyName+"/_forcemerge", "")
			if !strings.Contains(string(answer), fmt.Sprintf(`"count":%d,`, size)) || !slices.Equal(last, source(size-1+version)) {
				return errors.Join(fmt.Errorf("want %d documents and the last one whole, got %s", size, answer), err, err2)
			}
			return err3
		},
	}, load()
}

func scaleDocuments(ctx context.Context, w *workspace) (contest, error) {
	n, err := w.nodeWith(ctx)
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
	n, err := w.nodeWith(ctx)
	if err != nil {
		return contest{}, err
	}
	d, err := n.dataset(ctx, w, "large", w.scaled(largeRecords), func(n int) []byte {
		return []byte(`{"items":[` + strings.Repeat(string(document(n))+",", largeBytes/(documentBytes+1)) + "0]}")
	})
	return largeContests(w, "documents", d), err
}
