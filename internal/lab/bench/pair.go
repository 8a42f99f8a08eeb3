package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/lab/mysqld"
)

const database = "bench"

// A layout is a table of rows of 200 bytes, key included, made from MariaDB's seq engine.
type layout struct {
	table, description string
	keyColumns         string // with their PRIMARY KEY, if any
	keyValues          string // of seq
	keyBytes           int
}

var (
	integerKey   = layout{"integers", "an integer key", "id INT PRIMARY KEY", "seq", 4}
	textKey      = layout{"texts", "a text key", "id VARCHAR(32) PRIMARY KEY", "MD5(seq)", 32}
	indexed      = layout{"indexed", "three secondary indexes", "id INT PRIMARY KEY", "seq", 4}
	noKey        = layout{"keyless", "no key", "id INT", "seq", 4}
	compositeKey = layout{
		"pairs", "a key of two integers",
		"customer INT, line INT, PRIMARY KEY (customer, line)", "seq DIV 100, seq MOD 100", 8,
	}
)

func (l layout) name() string { return database + "." + l.table }

// creation inserts in the key's order, so that every layout's pages are as full.
func (l layout) creation(rows int) string {
	return fmt.Sprintf(`CREATE TABLE %[1]s (%[2]s, n INT NOT NULL, label VARCHAR(20) NOT NULL, email VARCHAR(80) NOT NULL,
			amount DECIMAL(12,2) NOT NULL, created DATETIME NOT NULL, note VARCHAR(200));
		INSERT INTO %[1]s SELECT %[3]s, %[4]s
		FROM %[5]s.seq_1_to_%[6]d ORDER BY %[3]s;
		ANALYZE TABLE %[1]s`, l.name(), l.keyColumns, l.keyValues, l.otherValues(), database, rows)
}

// otherValues makes the columns that follow the key from seq.
func (l layout) otherValues() string {
	const otherBytes = 4 + 12 + 48 + 6 + 5 // n to created
	return fmt.Sprintf(`seq, CONCAT('row-', LPAD(seq, 8, '0')), CONCAT(LEFT(SHA1(seq), 36), '@example.com'),
		seq * 37 MOD 100000 / 100, '2024-01-01' + INTERVAL seq SECOND, LEFT(SHA2(seq, 512), %d)`, 200-otherBytes-l.keyBytes)
}

// stockFlags undo the lab's short cuts, which would flatter a writer, and let the tables fit in memory.
var stockFlags = []string{
	"--innodb-flush-log-at-trx-commit=1", "--innodb-doublewrite=1", "--innodb-flush-method=O_DIRECT", "--debug-no-sync=0",
	"--innodb-file-per-table=1", "--innodb-stats-persistent=1", "--innodb-log-file-size=96M", "--innodb-purge-threads=4",
	"--innodb-buffer-pool-size=4G", "--max-allowed-packet=64M",
}

// A pair is two MariaDB servers that hold the same tables.
type pair struct {
	source, target *sql.DB
	access         access
	layouts        []layout
	rows           int
}

func startPair(ctx context.Context, w *workspace) (*pair, error) {
	return startPairWithLog(ctx, w, mysqld.NoLog)
}

func startPairWithLog(ctx context.Context, w *workspace, log mysqld.Log, layouts ...layout) (*pair, error) {
	p := &pair{layouts: layouts, rows: w.scaled(tableSize), access: access{defaultsFile: filepath.Join(w.dir, "my.cnf")}}
	var err error
	if p.source, p.access.source, err = startServer(ctx, w, log); err != nil {
		return nil, err
	}
	if p.target, p.access.target, err = startServer(ctx, w, log); err != nil {
		return nil, err
	}
	statements := "CREATE DATABASE " + database
	for _, l := range layouts {
		statements += ";" + l.creation(p.rows)
	}
	account := fmt.Appendf(nil, "[client]\nuser=%s\npassword=%s\n", mysqld.User, mysqld.Password())
	return p, errors.Join(p.executeOnBoth(ctx, statements), os.WriteFile(p.access.defaultsFile, account, 0o600))
}

func (p *pair) executeOnBoth(ctx context.Context, statements string) error {
	var both errgroup.Group
	for _, db := range []*sql.DB{p.source, p.target} {
		both.Go(func() error { return execute(ctx, db, statements) })
	}
	return both.Wait()
}

func startServer(ctx context.Context, w *workspace, log mysqld.Log) (_ *sql.DB, address string, _ error) {
	server, err := mysqld.Start(ctx, mysqld.MariaDB, mysqld.Options{Log: log, Flags: stockFlags})
	if err != nil {
		return nil, "", err
	}
	w.onClose(server.Close)
	db, err := server.Open("")
	if err != nil {
		return nil, "", err
	}
	w.onClose(db.Close)
	return db, server.Addr, nil
}

// plant leaves the target with a wrong amount in just n rows, evenly spread, and returns their labels.
func (p *pair) plant(ctx context.Context, n int) ([]string, error) {
	step := p.rows / max(1, n)
	labels := make([]string, n)
	for i := range labels {
		labels[i] = fmt.Sprintf("row-%08d", (i+1)*step)
	}
	for _, l := range p.layouts {
		err := execute(ctx, p.target, fmt.Sprintf(`UPDATE %[1]s SET amount = -1 - amount WHERE amount < 0;
			UPDATE %[1]s SET amount = -1 - amount WHERE n MOD %[2]d = 0 AND n <= %[3]d`, l.name(), step, n*step))
		if err != nil {
			return nil, err
		}
	}
	return labels, nil
}

func (p *pair) bytesSent(ctx context.Context) (total int64, err error) {
	for _, db := range []*sql.DB{p.source, p.target} {
		sent, err := namedNumber(ctx, db, "SHOW GLOBAL STATUS LIKE 'Bytes_sent'")
		if err != nil {
			return 0, err
		}
		total += sent
	}
	return total, nil
}

// same checks the target's table against the source's.
func (p *pair) same(ctx context.Context, l layout) error {
	want, err1 := checksum(ctx, p.source, l)
	got, err2 := checksum(ctx, p.target, l)
	if got != want {
		return fmt.Errorf("the target's checksum is %d, the source's %d", got, want)
	}
	return errors.Join(err1, err2)
}

func checksum(ctx context.Context, db *sql.DB, l layout) (int64, error) {
	return namedNumber(ctx, db, "CHECKSUM TABLE "+l.name())
}

// namedNumber returns the second column of the query's one row.
func namedNumber(ctx context.Context, db *sql.DB, query string) (number int64, err error) {
	var name string
	err = db.QueryRowContext(ctx, query).Scan(&name, &number)
	return number, err
}

func execute(ctx context.Context, db *sql.DB, statements string) error {
	_, err := db.ExecContext(ctx, statements)
	return err
}
