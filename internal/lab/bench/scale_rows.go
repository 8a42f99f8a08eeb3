package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// dataset makes a table in the source, and has our pipeline make it in the target.
func (p *pair) dataset(ctx context.Context, w *workspace, l layout, size int, creation string) (dataset, error) {
	return dataset{
		size: size, finder: w.tblhash(p.access, l).pipeline[0], apply: append(w.applyMySQL(p.access), "--create"),
		copied: func() error { return p.same(ctx, l) },
		empty:  func() error { return execute(ctx, p.source, "TRUNCATE "+l.name()) },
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
