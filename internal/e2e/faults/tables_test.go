//go:build linux

package faults

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"syncpipe/internal/lab/mysqld"
)

// tableStore is a table on each of two MariaDB servers. The target's lies on the site's disk.
type tableStore struct {
	site    *site
	mariadb [2]*mysqld.Server
	pools   [2]*sql.DB
}

func openTables(t *testing.T, at *site) store {
	_, err := mysqld.MariaDB.Program()
	skipOn(t, err)
	m := &tableStore{site: at}
	for s, place := range [2]string{target: " DATA DIRECTORY='" + at.data.dir + "'"} {
		server, err := mysqld.Start(context.Background(), mysqld.MariaDB, mysqld.Options{Flags: []string{"--innodb-file-per-table=1", "--max-allowed-packet=64M"}})
		must(t, err)
		t.Cleanup(func() { must(t, server.Close()) })
		pool, err := server.Open("")
		must(t, err)
		t.Cleanup(func() { must(t, pool.Close()) })
		_, err = pool.Exec("CREATE DATABASE shop; CREATE TABLE shop.items (name CHAR(5) PRIMARY KEY, content LONGTEXT)" + place)
		must(t, err)
		m.mariadb[s], m.pools[s] = server, pool
	}
	must(t, os.WriteFile(at.path(".my.cnf"), fmt.Appendf(nil, "[client]\nuser=%s\npassword=%s\n", mysqld.User, mysqld.Password()), 0o600))
	return m
}

func (m *tableStore) servers() (string, string) {
	return m.mariadb[source].Addr, m.mariadb[target].Addr
}

// layouts are many small blocks, and one that is split.
func (*tableStore) layouts() int { return 2 }

func (*tableStore) commands(layout int, via route) (finder, apply []string) {
	return []string{"tblhash", via.finderSource, via.finderTarget, "shop.items", "-b", [...]string{"40", "1000"}[layout]},
		[]string{"apply", "mysql", via.applyTarget}
}

func (m *tableStore) write(s side, changes items) error {
	var statements strings.Builder
	for key, version := range changes {
		if version == absent {
			fmt.Fprintf(&statements, "DELETE FROM shop.items WHERE name='%s';", name(key))
		} else {
			fmt.Fprintf(&statements, "INSERT INTO shop.items VALUES ('%s','%s') ON DUPLICATE KEY UPDATE content=VALUES(content);", name(key), content(key, version))
		}
	}
	if _, bulky := changes[bulkyKey]; bulky && s == target {
		statements.WriteString("ALTER TABLE shop.items FORCE;") // gives back the room that it took
	}
	_, err := m.pools[s].Exec(statements.String())
	return err
}

func (m *tableStore) read(s side) (items, error) {
	all := items{}
	return all, m.each(s, "SELECT name, content FROM shop.items", all.add)
}

func (m *tableStore) each(s side, query string, take func(a, b string)) error {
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

func (m *tableStore) crash(s side, down func()) error {
	m.mariadb[s].Stop()
	down()
	return m.mariadb[s].Restart(context.Background())
}

// fillTarget ends with a restart, since MariaDB aborts if it runs out of room within a long value.
func (m *tableStore) fillTarget() (func() error, error) {
	free, err := m.site.data.fill()
	return func() error { return errors.Join(free(), m.crash(target, func() {})) }, err
}

// busy names the connections over TCP; the suite's own use the socket.
func (m *tableStore) busy() (open []string, err error) {
	for s := range m.pools {
		err = errors.Join(err, m.each(side(s), "SELECT host, command FROM information_schema.processlist WHERE host LIKE '%:%'",
			func(host, command string) { open = append(open, "connection from "+host+": "+command) }))
	}
	return open, err
}

// litter finds none, as all that a session holds goes with its connection.
func (*tableStore) litter(side) ([]string, error) { return nil, nil }
func (*tableStore) clearLitter() error            { return nil }
