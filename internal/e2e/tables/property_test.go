package tables

import (
	"os"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/mysqld"
	"syncpipe/internal/lab/rows"
)

func TestRandomTables(t *testing.T) {
	t.Parallel()
	forEachRound(t, 10, func(t *testing.T, r *round) {
		r.load(t, rows.Random(r.Rand, r.flavours()))
		records := r.expectPlanted(t, r.database+"."+r.tables[0].Name)
		r.write(t, "records", records)

		r.Succeeds(t, r.finder+` | batch -n `+r.oneOf("1000", "1000", "7")+` | apply mysql --delete -j `+r.oneOf("1", "4")+` "$TARGET"`)
		r.expectRepaired(t, "apply")
		r.repairAgainInClient(t)
	})
}

// No index stops a row from going in twice, so the records are also applied a second time.
func TestRandomKeylessTables(t *testing.T) {
	t.Parallel()
	forEachRound(t, 8, func(t *testing.T, r *round) {
		p := rows.Keyless(r.Rand, r.flavours())
		r.load(t, p)
		r.write(t, "records", r.expectPlanted(t, r.database+"."+p.Name))

		for _, name := range []string{"apply", "a second apply"} {
			r.Succeeds(t, `batch -n `+r.oneOf("1000", "7", "2")+` < records | apply mysql --delete -j `+r.oneOf("1", "4")+` "$TARGET"`)
			r.expectRepaired(t, name)
		}
		r.repairAgainInClient(t)

		r.exec(t, rows.Target, "DROP TABLE "+backticked(p.Name))
		r.Succeeds(t, r.finder+` | batch -n 3 | apply mysql --create "$TARGET"`)
		r.expectEqual(t, "the copy")
	})
}

func TestRandomTablesAreCreated(t *testing.T) {
	t.Parallel()
	forEachRound(t, 4, func(t *testing.T, r *round) {
		p := rows.Random(r.Rand, r.flavours())
		r.load(t, p)
		r.exec(t, rows.Target, "DROP TABLE "+backticked(p.Name))
		r.chooseFinder(t, r.database+".*")

		r.Succeeds(t, r.finder+` | batch -n 100 | apply mysql --create "$TARGET"`)
		r.expectEqual(t, "the copy")
	})
}

// The records come in the worst orders, as they may after parallel, sort or a retry.
func TestRandomRelatedTables(t *testing.T) {
	t.Parallel()
	forEachRound(t, 4, func(t *testing.T, r *round) {
		r.load(t, rows.Related(r.Rand)...)
		records := r.expectPlanted(t, r.database+".*")
		r.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		r.write(t, "records", records)

		r.Succeeds(t, `batch -n `+r.oneOf("1", "3", "10")+` < records | apply mysql --delete -j `+r.oneOf("1", "4")+` "$TARGET"`)
		r.expectRepaired(t, "apply")
		r.repairAgainInClient(t)
	})
}

// A filter such as jq may drop records that others depend on. Those others then fail.
func TestDryRunForeseesFailures(t *testing.T) {
	t.Parallel()
	forEachRound(t, 3, func(t *testing.T, r *round) {
		r.load(t, rows.Related(r.Rand)...)
		records := r.expectPlanted(t, r.database+".*")
		slices.Sort(records) // so that the seed alone decides
		r.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		r.write(t, "records", slices.DeleteFunc(records, func(string) bool { return r.IntN(8) == 0 }))
		apply := `batch -q -n ` + r.oneOf("1", "7", "1000") + ` < records | apply mysql --delete -j 1 "$TARGET"`

		actual := r.Try(t, apply)
		want := slices.Collect(strings.Lines(r.Succeeds(t, r.finder)))
		r.reloadTarget(t)
		foreseen := r.Try(t, apply+" --dry-run")
		t.Logf("the real run said:\n%sthe dry run said:\n%s", actual.Stderr, foreseen.Stderr)
		if foreseen.Status != actual.Status {
			t.Fatalf("the dry run exited with %d, the real one with %d", foreseen.Status, actual.Status)
		}
		r.runInClient(t, foreseen.Stdout)
		harness.ExpectSameLines(t, "what the dry run's SQL leaves to do", slices.Collect(strings.Lines(r.Succeeds(t, r.finder))), want)
	})
}

// repairAgainInClient starts over, and runs the SQL that a dry run makes of the records.
func (r *round) repairAgainInClient(t *testing.T) {
	t.Helper()
	r.reloadTarget(t)
	script := r.Succeeds(t, `batch -n `+r.oneOf("1000", "7")+` < records | apply mysql --dry-run --delete "$TARGET"`)
	r.expectRows(t, rows.Target, rows.Target, "the dry run")
	r.runInClient(t, script)
	r.expectRepaired(t, "the dry run's SQL")
}

func (r *round) oneOf(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r *round) write(t *testing.T, name string, lines []string) {
	t.Helper()
	harness.Must(t, os.WriteFile(r.At(name), []byte(strings.Join(lines, "")), 0o644))
}

func (r *round) chooseFinder(t *testing.T, table string) {
	t.Helper()
	hashes := []string{"sha256", "sha256", "crc32", "crc32"}
	if !r.uses(mysqld.MySQL96) {
		hashes = append(hashes, "sha1", "md5")
	}
	flags := "--hash " + r.oneOf(hashes...)
	flags += r.oneOf("", " -b 3", " -b 16", " -b 50", " -b 1000") + r.oneOf("", " -s 1", " -s 2", " -s 8") + r.oneOf("", " -j 1", " -j 2", " -j 5")
	r.Env = append(r.Env, "TABLE="+table)
	r.finder = "tblhash " + flags + ` "$SOURCE" "$TARGET" "$TABLE"`
	t.Log(r.finder)
}

// expectPlanted has tblhash report exactly the differences, and returns its lines.
func (r *round) expectPlanted(t *testing.T, table string) []string {
	t.Helper()
	r.chooseFinder(t, table)
	var lines, got, want []string
	for line := range strings.Lines(r.Succeeds(t, r.finder)) {
		lines, got = append(lines, line), append(got, r.readDifference(t, line))
	}
	for _, p := range r.tables {
		for _, d := range p.Differences() {
			want = append(want, p.Name+": "+d.String())
		}
	}
	harness.ExpectSameLines(t, "tblhash", got, want)
	return lines
}

// expectRepaired also holds a repair to changing rows in place.
func (r *round) expectRepaired(t *testing.T, name string) {
	t.Helper()
	r.expectEqual(t, name)
	for _, p := range r.tables {
		want := len(p.Rows[rows.Target])
		for _, d := range p.Differences() {
			if d.Op == "delete" {
				want -= max(d.Surplus, 1)
			}
		}
		got, err := p.Survivors(t.Context(), r.conns[rows.Target])
		harness.Must(t, err)
		if got != want {
			t.Fatalf("after %s, %d rows of %s have kept the value in a column that the source lacks, want %d", name, got, p.Name, want)
		}
	}
}

func (r *round) expectEqual(t *testing.T, name string) {
	t.Helper()
	r.expectRows(t, rows.Target, rows.Source, name)
	if left := r.Succeeds(t, r.finder); left != "" {
		t.Fatalf("after %s tblhash still reports:\n%.2000s", name, left)
	}
}
