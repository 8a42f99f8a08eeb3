package tables

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/rows"
)

// The tables of a family have the columns id and code. A parent's code is unique,
// a child's code refers to it, and a loner's is free.
var familyTables = []string{"parent", "child", "loner"}

const familySchema = `
	DROP TABLE IF EXISTS child; DROP TABLE IF EXISTS parent; DROP TABLE IF EXISTS loner;
	CREATE TABLE parent (id INT PRIMARY KEY, code INT NOT NULL UNIQUE);
	CREATE TABLE child (id INT PRIMARY KEY, code INT NOT NULL, FOREIGN KEY (code) REFERENCES parent (code) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE loner (id INT PRIMARY KEY, code INT NOT NULL)`

// A family holds each table's codes by id.
type family map[string]map[int]int

func newFamily() family {
	return family{"parent": {1: 1, 2: 2, 3: 3, 4: 4}, "child": {1: 1, 2: 1, 3: 3}, "loner": {1: 1, 2: 2}}
}

func (f family) hasCode(table string, code int) bool {
	return slices.Contains(slices.Collect(maps.Values(f[table])), code)
}

// applyOne does what the manual says of one record. It returns false, and does nothing, for one that would fail by itself.
func (f family) applyOne(op, table string, id, code int) bool {
	present, exists := f[table][id]
	deletes := op == "delete"
	keepsCode := exists && !deletes && present == code
	switch {
	case keepsCode:
	case table == "parent" && exists && f.hasCode("child", present):
		return false
	case table == "parent" && !deletes && f.hasCode("parent", code):
		return false
	case table == "child" && !deletes && !f.hasCode("parent", code):
		return false
	}
	if deletes {
		delete(f[table], id)
	} else {
		f[table][id] = code
	}
	return true
}

// drawStream returns lines of records, with empty ones that end batches, and applies them to f one by one.
func (f family) drawStream(r *round) (lines []string) {
	for range 120 {
		op, table := r.oneOf("create", "update", "update", "delete"), r.oneOf("parent", "parent", "child", "child", "loner")
		id, code := 1+r.IntN(5), 1+r.IntN(7)
		if !f.applyOne(op, table, id, code) {
			continue
		}
		row := fmt.Sprintf(`,"row":{"id":%d,"code":%d}`, id, code)
		if op == "delete" {
			row = ""
		}
		lines = append(lines, fmt.Sprintf(`{"kind":"row","op":%q,"table":"%s.%s","key":{"id":%d}%s}`+"\n", op, r.database, table, id, row))
		if r.IntN(3) == 0 {
			lines = append(lines, "\n")
		}
	}
	return lines
}

// lines spells the rows as readFamily does.
func (f family) lines() (lines []string) {
	for table, codes := range f {
		for id, code := range codes {
			lines = append(lines, fmt.Sprintln(table, id, code))
		}
	}
	return lines
}

func (r *round) resetFamily(t *testing.T) {
	t.Helper()
	r.exec(t, rows.Target, strings.Split(familySchema, ";")...)
	start := newFamily()
	for _, table := range familyTables {
		for id, code := range start[table] {
			r.exec(t, rows.Target, fmt.Sprintf("INSERT INTO %s VALUES (%d, %d)", table, id, code))
		}
	}
}

func (r *round) readFamily(t *testing.T) (lines []string) {
	t.Helper()
	for _, table := range familyTables {
		text, err := querySQL(r.servers[rows.Target], r.database, fmt.Sprintf("SELECT '%s', id, code FROM %[1]s", table))
		harness.Must(t, err)
		lines = slices.AppendSeq(lines, strings.Lines(text))
	}
	return lines
}

func TestRowRecordsApplyAsIfOneByOne(t *testing.T) {
	t.Parallel()
	forEachRound(t, 4, func(t *testing.T, r *round) {
		want := newFamily()
		stream := want.drawStream(r)
		t.Log(strings.Join(stream, ""))
		r.write(t, "records", stream)

		r.resetFamily(t)
		r.Succeeds(t, `apply mysql -j 8 --delete "$TARGET" < records`)
		harness.ExpectSameLines(t, "the target", r.readFamily(t), want.lines())

		r.resetFamily(t)
		r.runInClient(t, r.Succeeds(t, `apply mysql --dry-run --delete "$TARGET" < records`))
		harness.ExpectSameLines(t, "after the dry run's SQL, the target", r.readFamily(t), want.lines())
	})
}

// Without some of the records, others would take away a code that a child refers to, or take one that isn't free.
func TestDryRunAgreesWhenReferencedValuesChange(t *testing.T) {
	t.Parallel()
	forEachRound(t, 4, func(t *testing.T, r *round) {
		stream := slices.DeleteFunc(newFamily().drawStream(r), func(string) bool { return r.IntN(3) == 0 })
		t.Log(strings.Join(stream, ""))
		r.write(t, "records", stream)
		const apply = `apply mysql -j 1 --delete "$TARGET" < records`

		r.resetFamily(t)
		actual := r.Try(t, apply)
		want := r.readFamily(t)

		r.resetFamily(t)
		foreseen := r.Try(t, apply+" --dry-run")
		t.Logf("the real run said:\n%sthe dry run said:\n%s", actual.Stderr, foreseen.Stderr)
		if foreseen.Status != actual.Status {
			t.Fatalf("the dry run exited with %d, the real one with %d", foreseen.Status, actual.Status)
		}
		r.runInClient(t, foreseen.Stdout)
		harness.ExpectSameLines(t, "after the dry run's SQL, the target", r.readFamily(t), want)
	})
}
