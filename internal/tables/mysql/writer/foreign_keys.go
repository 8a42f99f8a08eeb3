package writer

import (
	"context"
	"sync/atomic"
	"time"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// A foreignKeyCache reads the server's foreign keys, and keeps the last reading.
// A reading is slow, since MariaDB and MySQL 5.7 open every table for it.
type foreignKeyCache struct {
	last atomic.Pointer[foreignKeyReading]
}

type foreignKeyReading struct {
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

func (r *foreignKeyCache) read(ctx context.Context, server *mysql.Server, link mysql.Link) (*tables.Relations, error) {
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
	r.last.Store(&foreignKeyReading{relations: relations, ddlCounts: counts, expires: start.Add(life)})
	return relations, nil
}

func (r *foreignKeyCache) forget() { r.last.Store(nil) }

// recent reads only if the last reading may be out of date.
func (r *foreignKeyCache) recent(ctx context.Context, server *mysql.Server, link mysql.Link) (*tables.Relations, error) {
	last := r.last.Load()
	mayBeCurrent := last != nil && last.ddlCounts != "" && time.Now().Before(last.expires)
	if mayBeCurrent {
		counts, err := countDDL(ctx, link)
		if err != nil || counts == last.ddlCounts {
			return last.relations, err
		}
	}
	return r.read(ctx, server, link)
}

// countDDL returns a text that changes whenever the server begins a statement that
// could give a table a foreign key, or "" if the server won't tell. It takes no privilege.
func countDDL(ctx context.Context, link mysql.Link) (string, error) {
	var counts string
	err := mysql.SQL("SHOW GLOBAL STATUS LIKE 'Com%table'").Query(ctx, link, func(cells [][]byte) error {
		switch string(cells[0]) {
		case "Com_alter_table", "Com_create_table", "Com_rename_table":
			counts += string(cells[1]) + " "
		}
		return nil
	})
	if cause := mysql.CauseOf(err); cause == tables.Invalid || cause == tables.Denied {
		return "", nil
	}
	return counts, err
}
