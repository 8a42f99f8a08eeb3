package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	loaderThreads = 4
	// secondaryIndexes get their values in no order, in a short cycle, and in the key's order.
	secondaryIndexes = "ADD KEY by_email (email), ADD KEY by_amount (amount), ADD KEY by_created (created)"
)

func fillEmptyTable(ctx context.Context, w *workspace) (contest, error) {
	p, err := w.sharedPair(ctx, integerKey)
	if err != nil {
		return contest{}, err
	}
	w.shared.forget(integerKey) // a filled table's pages are not as full as the source's
	loader := w.mydumper(p, integerKey, "--no-schemas")
	loader.speedup, loader.aim = 1.15, 1.3
	c := w.filling(ctx, p, integerKey, "TRUNCATE ")
	c.work = fmt.Sprintf("fill an empty table with %s rows of 200 B", count(p.rows))
	c.peers = []contender{loader, {
		name: "mariadb-dump, piped to mariadb", minor: true,
		pipeline: []command{
			p.access.client("mariadb-dump", p.access.source, "--no-create-info", database, integerKey.table),
			p.access.client("mariadb", p.access.target, database),
		},
		speedup: 2, aim: 3, version: command{"mariadb-dump", "--version"},
	}}
	return c, nil
}

func fillNewTable(ctx context.Context, w *workspace) (contest, error) {
	p, err := w.sharedPair(ctx)
	if err != nil {
		return contest{}, err
	}
	loader := w.mydumper(p, indexed)
	loader.speedup, loader.aim = 1.5, 2.5
	c := w.filling(ctx, p, indexed, "DROP TABLE IF EXISTS ", "--schema")
	c.work = fmt.Sprintf("make a table with %s, and fill it with %s rows of 200 B", indexed.description, count(p.rows))
	c.peers = []contender{loader}
	return c, execute(ctx, p.source, fmt.Sprintf("DROP TABLE IF EXISTS %[1]s; %[2]s; ALTER TABLE %[1]s %[3]s", indexed.name(), indexed.creation(p.rows), secondaryIndexes))
}

// filling is the contest to copy a table, which the statement that starts with emptying takes from the target before each run.
func (w *workspace) filling(ctx context.Context, p *pair, l layout, emptying string, options ...string) contest {
	ours := w.tblhash(p.access, l, options...)
	ours.name = "the pipeline"
	ours.pipeline = append(ours.pipeline, w.batch(), w.applyMySQL(p.access, options...))
	return contest{
		ours: ours, long: true,
		reset: func() error { return errors.Join(os.RemoveAll(w.dumpDir()), execute(ctx, p.target, emptying+l.name())) },
		sent:  func() (int64, error) { return p.bytesSent(ctx) },
		check: func([]byte) error { return errors.Join(p.same(ctx, l), p.sameDefinition(ctx, l)) },
	}
}

func (w *workspace) dumpDir() string { return filepath.Join(w.dir, "mydumper") }

// mydumper dumps a table and then loads it. Both steps are timed.
func (w *workspace) mydumper(p *pair, l layout, options ...string) contender {
	threads := "--threads=" + strconv.Itoa(loaderThreads)
	chunks := "--rows=" + strconv.Itoa(max(1, p.rows/loaderThreads))
	dump := p.access.client("mydumper", p.access.source, threads, chunks, "--database="+database, "--tables-list="+l.table, "--outputdir="+w.dumpDir())
	load := p.access.client("myloader", p.access.target, threads, "--directory="+w.dumpDir())
	return contender{
		name:     "mydumper, then myloader",
		pipeline: []command{{"sh", "-c", shellLine(slices.Concat(dump, options)) + " && " + shellLine(load)}},
		version:  command{"mydumper", "--version"},
	}
}

func shellLine(c command) string {
	words := make([]string, len(c))
	for i, word := range c {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

// sameDefinition checks that the target's table has the source's columns and indexes.
func (p *pair) sameDefinition(ctx context.Context, l layout) error {
	var name, want, got string
	query := "SHOW CREATE TABLE " + l.name()
	err := errors.Join(p.source.QueryRowContext(ctx, query).Scan(&name, &want), p.target.QueryRowContext(ctx, query).Scan(&name, &got))
	if err == nil && got != want {
		return fmt.Errorf("the target has %s, and the source %s", got, want)
	}
	return err
}
