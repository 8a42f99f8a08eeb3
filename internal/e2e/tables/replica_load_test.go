package tables

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/mysqld"
)

const (
	writesPerSecond = 200
	// busyRows are the first of the table. The load keeps to them and to new ones, and the differences are planted in those between.
	busyRows, quietRows = 2000, 200
)

// TestReplicaUnderLoad finds and repairs drift on a replica that is 2 s behind a busy source.
// SYNCPIPE_TEST_REPLICA_RUNS sets how often.
func TestReplicaUnderLoad(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("each run waits for the replica several times")
	}
	harness.Need(t, "pt-table-checksum")
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("SYNCPIPE_TEST_REPLICA_RUNS"), "2"))
	harness.Must(t, err)
	for _, flavour := range []mysqld.Flavour{mysqld.MariaDB, mysqld.MySQL84} {
		t.Run(string(flavour), func(t *testing.T) {
			t.Parallel()
			p := startDelayedReplica(t, flavour)
			w := harness.NewWorkspace(t, lab.Self())
			useServers(t, w, serverPair{p.source, p.target})
			stopLoad := startLoad(t, p.source)
			time.Sleep(2 * time.Second) // the replica is then as far behind as it gets
			for run := range runs {
				findAndRepair(t, w, p, run)
			}
			t.Logf("%d runs, at %.0f writes a second", runs, stopLoad())

			harness.Must(t, p.delay("0"))
			p.await(t)
			harness.Must(t, p.checkNothingErrant())
			if differing := p.checksum(t, w); differing != "" {
				t.Fatalf("pt-table-checksum finds differences in %s", differing)
			}
			harness.Must(t, execSQL(p.target, "SET sql_log_bin=0; UPDATE shop.t SET v=v+1 ORDER BY id LIMIT 1"))
			if differing := p.checksum(t, w); differing != "t\n" {
				t.Fatalf("pt-table-checksum has missed a difference: %q", differing)
			}
		})
	}
}

func startDelayedReplica(t *testing.T, flavour mysqld.Flavour) *replicaPair {
	_, err := flavour.Program()
	harness.SkipOn(t, err)
	p := &replicaPair{log: mysqld.GTIDLog}
	for _, server := range []**mysqld.Server{&p.source, &p.target} {
		started, err := mysqld.Start(context.Background(), flavour, mysqld.Options{Log: p.log})
		harness.Must(t, err)
		t.Cleanup(func() { harness.Must(t, started.Close()) })
		*server = started
	}
	harness.Must(t, p.target.Follow(t.Context(), p.source, mysqld.Replication{}))
	harness.Must(t, execSQL(p.source, expandSeq(fmt.Sprintf(`CREATE DATABASE shop; USE shop;
		CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t SELECT n, 0 FROM SEQ(%d)`, busyRows+quietRows))))
	p.await(t)
	harness.Must(t, p.delay("2"))
	return p
}

func (p *replicaPair) await(t *testing.T) {
	t.Helper()
	hasArrived, err := p.mark()
	harness.Must(t, err)
	for deadline := time.Now().Add(harness.Hung); !hasArrived(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			status, err := querySQL(p.target, "", p.target.Flavour.Spell("SHOW REPLICA STATUS"))
			t.Fatalf("replication has stopped: %s %v", status, err)
		}
	}
}

// startLoad inserts, updates and deletes rows. stop returns how many it has written a second.
func startLoad(t *testing.T, source *mysqld.Server) (stop func() float64) {
	db, err := source.Open("shop")
	harness.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var load errgroup.Group
	start, writes := time.Now(), 0
	load.Go(func() error {
		random := rand.New(rand.NewPCG(1, 2))
		for ; ctx.Err() == nil; writes++ {
			time.Sleep(time.Until(start.Add(time.Duration(writes) * time.Second / writesPerSecond)))
			statement := fmt.Sprintf("UPDATE t SET v=v+1 WHERE id=%d", 1+random.IntN(busyRows))
			const firstNew, lifetime = 1_000_000, 1001
			switch writes % 4 {
			case 0:
				statement = fmt.Sprintf("INSERT INTO t VALUES (%d,0)", firstNew+writes)
			case 1: // the row that was inserted five seconds ago
				statement = fmt.Sprintf("DELETE FROM t WHERE id=%d", firstNew+writes-lifetime)
			}
			if _, err := db.Exec(statement); err != nil {
				return err
			}
		}
		return db.Close()
	})
	t.Cleanup(func() { harness.Must(t, load.Wait()) })
	return func() float64 {
		cancel()
		harness.Must(t, load.Wait())
		return float64(writes) / time.Since(start).Seconds()
	}
}

var opAndID = regexp.MustCompile(`"op":"(\w+)","table":"shop.t","key":\{"id":(-?\d+)\}.*`)

func findAndRepair(t *testing.T, w *harness.Workspace, p *replicaPair, run int) {
	t.Helper()
	id := busyRows + 1 + run*4%quietRows
	harness.Must(t, execSQL(p.target, fmt.Sprintf(`SET sql_log_bin=0; USE shop; DELETE FROM t WHERE id IN (%d,%d);
		UPDATE t SET v=-1 WHERE id IN (%d,%d); INSERT INTO t VALUES (%d,0)`, id, id+1, id+2, id+3, -id)))
	planted := fmt.Sprintf("create %d,create %d,update %d,update %d,delete %d", id, id+1, id+2, id+3, -id)

	stream := w.Succeeds(t, `tblhash $SOURCE $TARGET 'shop.*' | tee plan | batch -n 1000 | apply mysql --delete $TARGET && cat plan`)
	var found []string
	for line := range strings.Lines(stream) {
		found = append(found, strings.TrimPrefix(opAndID.ReplaceAllString(strings.TrimSpace(line), "$1 $2"), `{"kind":"row",`))
	}
	harness.ExpectSameLines(t, fmt.Sprintf("run %d", run+1), found, strings.Split(planted, ","))
}

// checksum has pt-table-checksum compare the sides through replication, and returns the tables that differ.
func (p *replicaPair) checksum(t *testing.T, w *harness.Workspace) string {
	t.Helper()
	host, port, err := net.SplitHostPort(p.source.Addr)
	harness.Must(t, err)
	// Its own check on the replica needs statements that later releases of MySQL lack, so the results are read here.
	w.Succeeds(t, `pt-table-checksum --no-version-check --recursion-method=none --no-check-binlog-format --databases=shop "$1"`,
		fmt.Sprintf("h=%s,P=%s,F=%s", host, port, w.At(".home/.my.cnf")))
	p.await(t)
	// The columns for the source's results have been renamed between releases.
	results, err := querySQL(p.target, "", "SELECT * FROM percona.checksums")
	harness.Must(t, err)
	if results == "" {
		t.Fatal("pt-table-checksum has compared nothing")
	}
	differing := ""
	for line := range strings.Lines(results) {
		words := strings.Fields(line)
		// A row ends with the replica's CRC and count, the source's, a date and a time.
		sums := words[len(words)-6:]
		if sums[0] != sums[2] || sums[1] != sums[3] {
			differing = words[1] + "\n"
		}
	}
	return differing
}
