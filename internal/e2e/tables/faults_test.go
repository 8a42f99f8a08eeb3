//go:build linux

package tables

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"syncpipe/internal/e2e/faults"
	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/mysqld"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	for _, flavour := range []mysqld.Flavour{mysqld.MariaDB, mysqld.MySQL84} {
		t.Run(string(flavour), func(t *testing.T) {
			t.Parallel()
			open := func(t *testing.T, at *faults.Site) faults.Store { return openTables(t, flavour, mysqld.NoLog, at) }
			faults.Run(t, faults.Kind{Number: 1, Open: open})
		})
	}
}

const createItems = "CREATE TABLE shop.items (name CHAR(5) PRIMARY KEY, content LONGTEXT)"

// tableStore is a table on each of two servers of one flavour. The target's lies on the site's disk.
type tableStore struct {
	site    *faults.Site
	servers [2]*mysqld.Server
	pools   [2]*sql.DB
}

func openTables(t *testing.T, flavour mysqld.Flavour, log mysqld.Log, at *faults.Site) *tableStore {
	_, err := flavour.Program()
	harness.SkipOn(t, err)
	m := &tableStore{site: at}
	flags := [2][]string{{"--max-allowed-packet=64M"}, {"--max-allowed-packet=64M", "--innodb-file-per-table=1"}}
	if flavour != mysqld.MariaDB { // it keeps tables only in folders that it was told of
		flags[faults.Target] = append(flags[faults.Target], "--innodb-directories="+at.Data.Dir)
	}
	for s, place := range [2]string{faults.Target: " DATA DIRECTORY='" + at.Data.Dir + "'"} {
		server, err := mysqld.Start(context.Background(), flavour, mysqld.Options{Log: log, Flags: flags[s]})
		harness.Must(t, err)
		t.Cleanup(func() { harness.Must(t, server.Close()) })
		pool, err := server.Open("")
		harness.Must(t, err)
		t.Cleanup(func() { harness.Must(t, pool.Close()) })
		_, err = pool.Exec("CREATE DATABASE shop; " + createItems + place)
		harness.Must(t, err)
		m.servers[s], m.pools[s] = server, pool
	}
	harness.Must(t, os.WriteFile(at.Path(".my.cnf"), fmt.Appendf(nil, "[client]\nuser=%s\npassword=%s\n", mysqld.User, mysqld.Password()), 0o600))
	return m
}

func (m *tableStore) Servers() (string, string) {
	return m.servers[faults.Source].Addr, m.servers[faults.Target].Addr
}

// Layouts are many small blocks, and one that is split.
func (*tableStore) Layouts() int { return 2 }

func (*tableStore) Commands(layout int, via faults.Route) (finder, apply []string) {
	return []string{"tblhash", via.FinderSource, via.FinderTarget, "shop.items", "-b", [...]string{"40", "1000"}[layout]},
		[]string{"apply", "mysql", via.ApplyTarget}
}

func (m *tableStore) Write(s faults.Side, changes faults.Items) error {
	var statements strings.Builder
	for key, version := range changes {
		if version == faults.Absent {
			fmt.Fprintf(&statements, "DELETE FROM shop.items WHERE name='%s';", faults.ItemName(key))
		} else {
			fmt.Fprintf(&statements, "INSERT INTO shop.items VALUES ('%s','%s') ON DUPLICATE KEY UPDATE content=VALUES(content);", faults.ItemName(key), faults.Content(key, version))
		}
	}
	if _, bulky := changes[faults.BulkyKey]; bulky && s == faults.Target {
		statements.WriteString("ALTER TABLE shop.items FORCE;") // gives back the room that it took
	}
	_, err := m.pools[s].Exec(statements.String())
	return err
}

func (m *tableStore) Read(s faults.Side) (faults.Items, error) {
	all := faults.Items{}
	return all, m.each(s, "SELECT name, content FROM shop.items", all.Add)
}

func (m *tableStore) each(s faults.Side, query string, take func(a, b string)) error {
	rows, err := m.pools[s].Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var a, b string
		if err := rows.Scan(&a, &b); err != nil {
			return err
		}
		take(a, b)
	}
	return rows.Err()
}

func (m *tableStore) Crash(s faults.Side, down func()) error {
	m.servers[s].Stop()
	down()
	return m.servers[s].Restart(context.Background())
}

// FillTarget ends with a restart, since MariaDB aborts if it runs out of room within a long value.
func (m *tableStore) FillTarget() (func() error, error) {
	free, err := m.site.Data.Fill()
	return func() error { return errors.Join(free(), m.Crash(faults.Target, func() {})) }, err
}

// Busy names the connections over TCP; the suite's own use the socket.
func (m *tableStore) Busy() (open []string, err error) {
	for s := range m.pools {
		err = errors.Join(err, m.each(faults.Side(s), "SELECT host, command FROM information_schema.processlist WHERE host LIKE '%:%'",
			func(host, command string) { open = append(open, "connection from "+host+": "+command) }))
	}
	return open, err
}

// Litter finds none, as all that a session holds goes with its connection.
func (*tableStore) Litter(faults.Side) ([]string, error) { return nil, nil }
func (*tableStore) ClearLitter() error                   { return nil }
