package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	manyDatabase = "many"
	// The work is round trips and not rows, so --scale leaves these alone.
	manyTableCount = 100
	manyTableRows  = 100
)

// manyTables compares a database of small equal tables over a long link.
func manyTables(ctx context.Context, w *workspace) (contest, error) {
	p, err := w.sharedPair(ctx)
	if err != nil {
		return contest{}, err
	}
	model := layout{table: "model", keyColumns: integerKey.keyColumns, keyValues: integerKey.keyValues, keyBytes: integerKey.keyBytes}
	statements := []string{"CREATE OR REPLACE DATABASE " + manyDatabase, "DROP TABLE IF EXISTS " + model.name(), model.creation(manyTableRows)}
	var last string
	for i := range manyTableCount {
		last = fmt.Sprintf("%s.t%03d", manyDatabase, i)
		statements = append(statements, "CREATE TABLE "+last+" (PRIMARY KEY (id)) SELECT * FROM "+model.name())
	}
	if err := p.executeOnBoth(ctx, strings.Join(statements, ";")); err != nil {
		return contest{}, err
	}
	finding := func(a access, labels ...string) contest {
		tblhash := slices.Concat(command{w.program("tblhash")}, a.flags(), command{a.source, a.target, manyDatabase + ".*"})
		return contest{
			ours:  contender{name: "tblhash", pipeline: []command{tblhash}},
			check: func(stdout []byte) error { return namesExactly(stdout, labels) },
		}
	}

	toggle := "UPDATE " + last + " SET amount = -1 - amount WHERE id = 1"
	if err := execute(ctx, p.target, toggle); err != nil {
		return contest{}, err
	}
	if err := finding(p.access, "row-00000001").tryAll(ctx); err != nil {
		return contest{}, err
	}
	far, err := p.access.behindLinks(w, slowRoundTrip, slowBandwidth)
	if err != nil {
		return contest{}, err
	}
	c := finding(far)
	c.work = fmt.Sprintf("compare %d equal tables of %d rows, each server behind a link of %s a round trip", manyTableCount, manyTableRows, slowRoundTrip)
	c.link = &linkTarget{roundTrip: slowRoundTrip, most: 150, aim: 50}
	return c, execute(ctx, p.target, toggle)
}
