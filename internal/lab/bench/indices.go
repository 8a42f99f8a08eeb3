package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const (
	indexSize   = 500_000
	indexMemory = 128 * megabyte
)

var indexRows = []row{
	{name: "index-dump", memoryLimit: indexMemory, prepare: besideElasticdump},
	{name: "index-equal", memoryLimit: indexMemory, prepare: besideDraining(func(int) int { return 0 }, 2, 1.2)},
	{name: "index-1pc", memoryLimit: indexMemory, prepare: besideDraining(func(size int) int { return max(1, size/100) }, 1.4, 1.15)},
	{name: "index-restore", memoryLimit: indexMemory, prepare: besidePosting},
	{name: "scale-documents", memoryLimit: 256 * megabyte, prepare: scaleDocuments},
	{name: "scale-indices", memoryLimit: 256 * megabyte, prepare: scaleIndices},
	{name: "large-documents", memoryLimit: largeMemory, prepare: largeDocuments},
}

func (n *node) work(verb string) string {
	return fmt.Sprintf("%s %s documents of %d B in %d shards", verb, count(n.size), documentBytes, shards)
}

func (w *workspace) dump(n *node, file string) contender {
	return contender{name: "esdump", pipeline: []command{{w.program("esdump"), n.url(sourceIndex), ">", file}}}
}

func besideElasticdump(ctx context.Context, w *workspace) (contest, error) {
	n, err := w.nodeWithSource(ctx)
	if err != nil {
		return contest{}, err
	}
	floor, err := n.draining("draining it", sourceIndex)
	floor.minor = true
	file := filepath.Join(w.dir, "dump")
	return contest{
		long: true,
		work: n.work("dump") + " to a file",
		ours: w.dump(n, file),
		peers: []contender{{
			name: "elasticdump --limit 10000",
			// It reads one scroll whatever its --concurrency, and this version's only throttle is the interval.
			pipeline: []command{{"elasticdump", "--input=" + n.url(sourceIndex), "--output=" + file, "--limit=10000", "--throttleInterval=0", "--quiet"}},
			speedup:  7, aim: 9, version: command{"sh", "-c", `echo "elasticdump $(elasticdump --version) on Node.js $(node --version)"`},
		}, {
			name: "elasticdump", once: true, minor: true,
			pipeline: []command{{"elasticdump", "--input=" + n.url(sourceIndex), "--output=" + file, "--quiet"}},
		}, floor},
		reset: func() error { return os.RemoveAll(file) },
		check: func([]byte) error { return dumpedAll(file, n.size) },
	}, err
}

func dumpedAll(path string, size int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	seen, lines := tally{seen: make([]bool, size)}, bufio.NewScanner(file)
	for lines.Scan() {
		if err := seen.add(lines.Bytes()); err != nil {
			return err
		}
	}
	return errors.Join(lines.Err(), seen.complete())
}

// besideDraining allows a comparison cost times the time of reading both indices.
func besideDraining(differing func(size int) int, cost, aim float64) func(context.Context, *workspace) (contest, error) {
	return func(ctx context.Context, w *workspace) (contest, error) {
		n, err := w.nodeWithSource(ctx)
		if err != nil {
			return contest{}, err
		}
		floor, err := n.draining("draining both", sourceIndex, targetIndex)
		if err != nil {
			return contest{}, err
		}
		floor.speedup, floor.aim = 1/cost, 1/aim
		contestWith := func(differing int) (contest, error) {
			planted, err := n.plant(ctx, differing)
			return contest{
				work:  fmt.Sprintf("%s with a shuffled copy on the same node, %s differing", n.work("compare"), count(differing)),
				ours:  contender{name: "esdump", pipeline: []command{{w.program("esdump"), n.url(sourceIndex), n.url(targetIndex)}}},
				peers: []contender{floor},
				check: func(stdout []byte) error { return reportsExactly(stdout, planted) },
			}, err
		}
		if differing(n.size) == 0 {
			// Silence is also the answer of a scan that looks at nothing, so it must first notice a change.
			trial, err := contestWith(1)
			if err == nil {
				_, err = trial.run(ctx, trial.ours)
			}
			if err != nil {
				return contest{}, err
			}
		}
		return contestWith(differing(n.size))
	}
}

// draining reads indices and throws the bytes away, which is the server's share of a dump or a comparison.
func (n *node) draining(name string, indices ...string) (contender, error) {
	self, err := os.Executable()
	drain := command{self, drainArg}
	for _, index := range indices {
		drain = append(drain, n.url(index))
	}
	return contender{name: name, pipeline: []command{drain}, check: func(stdout []byte) error { return drainedAll(stdout, len(indices)*n.size) }}, err
}

func drainedAll(stdout []byte, documents int) error {
	const envelope = 70 // the least that stands around a hit's source
	got, err := strconv.Atoi(string(bytes.TrimSpace(stdout)))
	if want := documents * (documentBytes + envelope); err == nil && got < want {
		err = fmt.Errorf("read %d bytes, want at least %d", got, want)
	}
	return err
}

// reportsExactly checks records against sorted lines of "op id".
func reportsExactly(stdout []byte, planted []string) error {
	var got []string
	for line := range bytes.Lines(stdout) {
		var record struct{ Op, ID string }
		if err := json.Unmarshal(line, &record); err != nil {
			return err
		}
		got = append(got, record.Op+" "+record.ID)
	}
	if slices.Sort(got); !slices.Equal(got, planted) {
		return fmt.Errorf("printed %d records that are not the %d planted differences: %.200q", len(got), len(planted), stdout)
	}
	return nil
}

func besidePosting(ctx context.Context, w *workspace) (contest, error) {
	const restored = "restored"
	n, err := w.nodeWithSource(ctx)
	if err != nil {
		return contest{}, err
	}
	w.onClose(func() error { return n.remove(ctx, restored) })
	dump := filepath.Join(w.dir, "dump")
	if _, err := runPipeline(ctx, w.dump(n, dump).pipeline, 0); err != nil {
		return contest{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return contest{}, err
	}
	post := command{self, postArg, n.url(restored)}
	for body := range bulkBodies(numbers(n.size), document) {
		post = append(post, filepath.Join(w.dir, strconv.Itoa(len(post))))
		if err := os.WriteFile(post[len(post)-1], body, 0o600); err != nil {
			return contest{}, err
		}
	}
	return contest{
		work:  n.work("restore") + " from a file",
		ours:  contender{name: "apply es", pipeline: []command{{w.program("apply"), "es", n.url(restored), "<", dump}}},
		peers: []contender{{name: fmt.Sprintf("posting _bulk bodies of 5 MB, %d at a time", posters), pipeline: []command{post}, speedup: 1 / 1.15}},
		reset: func() error { return n.makeEmpty(ctx, restored, indexDefinition) },
		check: func([]byte) error { return n.holdsAll(ctx, restored) },
	}, nil
}
