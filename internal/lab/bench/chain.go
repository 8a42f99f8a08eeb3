package main

import (
	"context"
	"errors"
	"fmt"
)

const (
	chainLength = 200_000
	chainMemory = 128 * megabyte
)

// chainedRows fills an empty table with a chain of dependent rows, beside one a tenth as long.
func chainedRows(ctx context.Context, w *workspace) (contest, error) {
	p, err := startPair(ctx, w)
	if err != nil {
		return contest{}, err
	}
	long, short := layout{table: "long_chain"}, layout{table: "short_chain"}
	length := w.scaled(chainLength / 10)
	ours, err := p.chain(ctx, w, long, 10*length)
	if err != nil {
		return contest{}, err
	}
	peer, err := p.chain(ctx, w, short, length)
	if err != nil {
		return contest{}, err
	}
	peer.name, peer.speedup = "a tenth of it", 1.0/growth
	return contest{
		work: fmt.Sprintf("fill an empty table with a chain of %s rows, each referring to the one before", count(10*length)),
		ours: ours, peers: []contender{peer},
		reset: func() error { return execute(ctx, p.target, "TRUNCATE "+long.name()+"; TRUNCATE "+short.name()) },
	}, nil
}

// chain makes a table on both servers, fills the source's, and returns the pipeline that copies it.
// The keys are hashes, so the order in which tblhash prints the rows is not that in which they can go in.
func (p *pair) chain(ctx context.Context, w *workspace, l layout, length int) (contender, error) {
	creation := fmt.Sprintf(`CREATE TABLE %[1]s (id CHAR(32) PRIMARY KEY, previous CHAR(32),
		FOREIGN KEY (previous) REFERENCES %[1]s (id))`, l.name())
	filling := fmt.Sprintf(`INSERT INTO %s SELECT MD5(seq), IF(seq = 1, NULL, MD5(seq - 1))
		FROM %s.seq_1_to_%d ORDER BY seq`, l.name(), database, length)
	copying := dataset{
		finder: w.tblhash(p.access, l).pipeline[0], apply: w.applyMySQL(p.access),
		copied: func() error { return p.same(ctx, l) },
	}
	return copying.repair(w), errors.Join(execute(ctx, p.source, creation+";"+filling), execute(ctx, p.target, creation))
}
