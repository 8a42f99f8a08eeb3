package tables

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/mysqld"
	"syncpipe/internal/lab/rows"
)

// A round is one seed's tables, in a database of their own.
type round struct {
	*rand.Rand
	*harness.Workspace
	servers  [2]*mysqld.Server
	conns    [2]*sql.Conn
	database string
	tables   []*rows.Pair
	finder   string // the tblhash command
}

// forEachRound runs the same seeds every time, unless SYNCPIPE_TEST_SEED gives
// another to start from, or SYNCPIPE_TEST_ROUNDS another number of them.
func forEachRound(t *testing.T, rounds uint64, test func(*testing.T, *round)) {
	setting := func(name string, otherwise uint64) uint64 {
		n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), fmt.Sprint(otherwise)), 10, 64)
		harness.Must(t, err)
		return n
	}
	first, rounds := setting("SYNCPIPE_TEST_SEED", 1), setting("SYNCPIPE_TEST_ROUNDS", rounds)
	forEachPairing(t, func(t *testing.T, pair serverPair) {
		// Each pairing tries other tables.
		stream := crc32.ChecksumIEEE([]byte(pair.source.Flavour + pair.target.Flavour))
		for seed := first; seed < first+rounds; seed++ {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				test(t, newRound(t, pair, rand.New(rand.NewPCG(seed, uint64(stream)))))
			})
		}
	})
}

func newRound(t *testing.T, pair serverPair, random *rand.Rand) *round {
	r := &round{Rand: random, Workspace: harness.NewWorkspace(t, lab.Self()), servers: [2]*mysqld.Server{pair.source, pair.target}, database: pair.newDatabase(t)}
	useServers(t, r.Workspace, pair)
	for side, server := range r.servers {
		db, err := server.Open(r.database)
		harness.Must(t, err)
		t.Cleanup(func() { harness.Must(t, db.Close()) })
		r.conns[side], err = db.Conn(t.Context())
		harness.Must(t, err)
		t.Cleanup(func() { harness.Must(t, r.conns[side].Close()) })
		r.exec(t, rows.Side(side), rows.Session)
	}
	return r
}

func (r *round) uses(flavour mysqld.Flavour) bool {
	return r.servers[rows.Source].Flavour == flavour || r.servers[rows.Target].Flavour == flavour
}

func (r *round) flavours() [2]mysqld.Flavour {
	return [2]mysqld.Flavour{r.servers[rows.Source].Flavour, r.servers[rows.Target].Flavour}
}

func (r *round) exec(t *testing.T, side rows.Side, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := r.conns[side].ExecContext(t.Context(), statement)
		harness.Must(t, err)
	}
}

func (r *round) load(t *testing.T, tables ...*rows.Pair) {
	t.Helper()
	r.tables = tables
	for _, side := range []rows.Side{rows.Source, rows.Target} {
		for _, p := range tables {
			t.Logf("%v: %d rows in %s", side, len(p.Rows[side]), p.Definition(side))
			r.exec(t, side, p.Script(side)...)
		}
		r.expectRows(t, side, side, "loading")
	}
}

func (r *round) reloadTarget(t *testing.T) {
	t.Helper()
	for _, p := range r.tables {
		r.exec(t, rows.Target, "DROP TABLE "+backticked(p.Name))
		r.exec(t, rows.Target, p.Script(rows.Target)...)
	}
}

// runInClient leaves the client as a shell without a locale has it, in latin1.
func (r *round) runInClient(t *testing.T, script string) {
	t.Helper()
	server := r.servers[rows.Target]
	client, err := server.Flavour.Client()
	harness.Must(t, err)
	host, port, err := net.SplitHostPort(server.Addr)
	harness.Must(t, err)
	r.write(t, "script.sql", []string{script})
	r.Succeeds(t, `"$1" --defaults-file="$HOME/.my.cnf" --protocol=tcp -h "$2" -P "$3" < script.sql`, client, host, port)
}

// expectRows reads a side, which must hold the rows that were made for the other, or the same.
func (r *round) expectRows(t *testing.T, side, madeFor rows.Side, after string) {
	t.Helper()
	spell := func(list []rows.Row) (lines []string) {
		for _, row := range list {
			lines = append(lines, row.String())
		}
		return lines
	}
	for _, p := range r.tables {
		got, err := p.Read(t.Context(), r.conns[side])
		harness.Must(t, err)
		harness.ExpectSameLines(t, fmt.Sprintf("after %s, the %v's table %s", after, side, p.Name), spell(got), spell(p.Rows[madeFor]))
	}
}

// readDifference spells a record as a planted difference is spelled.
func (r *round) readDifference(t *testing.T, line string) string {
	t.Helper()
	type columns map[string]json.RawMessage
	var record struct {
		Op, Table string
		Key, Row  columns
		OldKey    columns `json:"old_key"`

		Copies, Surplus int
	}
	harness.Must(t, json.Unmarshal([]byte(line), &record))
	i := slices.IndexFunc(r.tables, func(p *rows.Pair) bool { return record.Table == r.database+"."+p.Name })
	if i < 0 {
		t.Fatalf("a record names no table of ours: %s", line)
	}
	p := r.tables[i]
	read := func(object columns, n int) (row rows.Row) {
		if object == nil {
			return nil
		}
		for _, c := range p.Columns[:n] {
			switch raw := object[c.Name]; {
			case raw == nil:
				t.Fatalf("a record lacks the column %s: %s", c.Name, line)
			case string(raw) == "null":
				row = append(row, rows.Value{Null: true})
			case raw[0] == '"' || raw[0] == '{':
				var text harness.Text // which has the same two forms
				harness.Must(t, json.Unmarshal(raw, &text))
				row = append(row, c.Parse(string(text)))
			default:
				row = append(row, c.Parse(string(raw)))
			}
		}
		return row
	}
	d := rows.Difference{Op: record.Op, Key: read(record.Key, p.KeyLength), OldKey: read(record.OldKey, p.KeyLength), Row: read(record.Row, len(p.Columns))}
	d.Copies, d.Surplus = record.Copies, record.Surplus
	if p.RespellsJSON && d.Op == "create" {
		d.Copies = 0
	}
	return p.Name + ": " + d.String()
}
