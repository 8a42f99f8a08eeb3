package mysql

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"

	"syncpipe/internal/tables"
)

// A keyReader reads the server's foreign keys, and keeps the last reading.
// A reading is dear, since MariaDB and MySQL 5.7 open every table for it.
type keyReader struct {
	last atomic.Pointer[keyReading]
}

type keyReading struct {
	relations *tables.Relations
	// ddlCounts is what countDDL returned just before.
	ddlCounts string
	// expires is there because a statement is counted when it begins, and may add its key much later.
	expires time.Time
}

// A reading lasts this long at least, and this many times what it took.
const (
	minReadingLife    = 2 * time.Second
	readingLifeFactor = 50
)

func (r *keyReader) read(ctx context.Context, server *tables.Server, link tables.Link) (*tables.Relations, error) {
	counts, err := countDDL(ctx, link)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	relations, err := server.RelationsOn(ctx, link, "")
	if err != nil {
		return nil, err
	}
	life := max(minReadingLife, readingLifeFactor*time.Since(start))
	r.last.Store(&keyReading{relations: relations, ddlCounts: counts, expires: start.Add(life)})
	return relations, nil
}

// recent reads only if the last reading may be out of date.
func (r *keyReader) recent(ctx context.Context, server *tables.Server, link tables.Link) (*tables.Relations, error) {
	if last := r.last.Load(); last != nil && last.ddlCounts != "" && time.Now().Before(last.expires) {
		counts, err := countDDL(ctx, link)
		if err != nil || counts == last.ddlCounts {
			return last.relations, err
		}
	}
	return r.read(ctx, server, link)
}

// countDDL returns a text that changes whenever the server begins a statement that
// could give a table a foreign key, or "" if the server won't tell. It takes no privilege.
func countDDL(ctx context.Context, link tables.Link) (string, error) {
	var counts string
	err := tables.SQL("SHOW GLOBAL STATUS LIKE 'Com%table'").Query(ctx, link, func(cells []sql.RawBytes) error {
		switch string(cells[0]) {
		case "Com_alter_table", "Com_create_table", "Com_rename_table":
			counts += string(cells[1]) + " "
		}
		return nil
	})
	if cause := causeOf(err); cause == tables.Invalid || cause == tables.Denied {
		return "", nil
	}
	return counts, err
}
