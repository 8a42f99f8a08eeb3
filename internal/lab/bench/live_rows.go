package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/lab/mysqld"
)

// liveTables is a store of rows. A row's id is one more than its item, and its column n is its version.
type liveTables struct {
	pair   *pair
	layout layout
}

func liveTable(ctx context.Context, w *workspace, divisor int) (liveSet, error) {
	p, err := startPairWithLog(ctx, w, mysqld.PlainLog)
	if err != nil {
		return liveSet{}, err
	}
	size := w.liveSize(tableSize, divisor)
	return liveSet{
		store: liveTables{p, integerKey}, size: size, things: "rows",
		finder: w.tblhash(p.access, integerKey).pipeline[0], apply: append(w.applyMySQL(p.access), "--delete"),
		state: &stateTarget{speedup: 10, aim: 30, flat: true, reportsExactly: reportsRows},
	}, p.executeOnBoth(ctx, integerKey.creation(size))
}

func idList(items []int) string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = strconv.Itoa(item + 1)
	}
	return strings.Join(ids, ",")
}

// write makes one transaction, with a statement for each change.
func (t liveTables) write(ctx context.Context, changes []change) error {
	statements := []string{"BEGIN"}
	for _, c := range changes {
		var statement string
		switch table, id := t.layout.name(), c.item+1; c.op {
		case opCreate:
			statement = fmt.Sprintf("INSERT INTO %s SELECT %d, %s FROM (SELECT %d AS seq) AS version", table, id, t.layout.otherValues(), c.version)
		case opUpdate:
			statement = fmt.Sprintf("UPDATE %s SET n = %d, amount = amount + 1 WHERE id = %d", table, c.version, id)
		case opDelete:
			statement = fmt.Sprintf("DELETE FROM %s WHERE id = %d", table, id)
		}
		statements = append(statements, statement)
	}
	return execute(ctx, t.pair.source, strings.Join(append(statements, "COMMIT"), ";"))
}

// bulkTables writes the same rows, and so the same events to the binary log, with one statement for each kind of change.
type bulkTables struct{ liveTables }

func liveTableInBulk(ctx context.Context, w *workspace, divisor int) (liveSet, error) {
	set, err := liveTable(ctx, w, divisor)
	if err != nil {
		return liveSet{}, err
	}
	set.store = bulkTables{set.store.(liveTables)}
	return set, nil
}

func (t bulkTables) write(ctx context.Context, changes []change) error {
	pairs := map[op][]string{}
	for _, c := range changes {
		pairs[c.op] = append(pairs[c.op], fmt.Sprintf("[%d,%d]", c.item+1, c.version))
	}
	changed := func(kind op) string {
		return fmt.Sprintf("JSON_TABLE('[%s]', '$[*]' COLUMNS (id INT PATH '$[0]', seq INT PATH '$[1]')) AS new", strings.Join(pairs[kind], ","))
	}
	table := t.layout.name()
	return execute(ctx, t.pair.source, strings.Join([]string{
		"USE " + database, "BEGIN",
		fmt.Sprintf("INSERT INTO %s SELECT id, %s FROM %s", table, t.layout.otherValues(), changed(opCreate)),
		fmt.Sprintf("UPDATE %s STRAIGHT_JOIN %s AS old ON old.id = new.id SET old.n = new.seq, old.amount = old.amount + 1", changed(opUpdate), table),
		fmt.Sprintf("DELETE old FROM %s STRAIGHT_JOIN %s AS old ON old.id = new.id", changed(opDelete), table),
		"COMMIT",
	}, ";"))
}

func (t liveTables) versions(ctx context.Context, items []int) (map[int]int, error) {
	found, err := t.pair.target.QueryContext(ctx, fmt.Sprintf("SELECT id - 1, n FROM %s WHERE id IN (%s)", t.layout.name(), idList(items)))
	if err != nil {
		return nil, err
	}
	defer found.Close()
	versions := map[int]int{}
	for found.Next() {
		var item, version int
		if err := found.Scan(&item, &version); err != nil {
			return nil, err
		}
		versions[item] = version
	}
	return versions, found.Err()
}

func (t liveTables) same(ctx context.Context) error { return t.pair.same(ctx, t.layout) }

func reportsRows(stdout []byte, changes []change) error {
	var got, want []string
	for _, c := range changes {
		want = append(want, fmt.Sprintf("%s %d", c.op, c.item+1))
	}
	for line := range bytes.Lines(stdout) {
		var record struct {
			Op  string
			Key struct{ ID json.Number }
		}
		if err := json.Unmarshal(line, &record); err != nil {
			return err
		}
		got = append(got, record.Op+" "+record.Key.ID.String())
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		return fmt.Errorf("printed %d records that are not those of the %d changes: %.200q", len(got), len(want), stdout)
	}
	return nil
}
