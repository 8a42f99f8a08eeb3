package compare

import (
	"context"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// tablesPerRead bounds how much of a server's catalogue is asked for, and held, at a time.
const tablesPerRead = 100

// schemas are what has been read ahead of one server's catalogue. What they lack is asked for table by table.
type schemas struct {
	server    *mysql.Server
	tables    map[tables.Name]*tables.Table
	estimates map[tables.Name]int64
}

func (s *schemas) table(ctx context.Context, name tables.Name) (*tables.Table, error) {
	if table := s.tables[name]; table != nil {
		return table, nil
	}
	return s.server.Table(ctx, name)
}

func (s *schemas) estimateRows(ctx context.Context, name tables.Name) (int64, error) {
	if rows, known := s.estimates[name]; known {
		return rows, nil
	}
	return s.server.EstimateRows(ctx, name)
}

// firstRoutes returns as many of the first routes as can be read ahead together.
func firstRoutes(routes []route) []route {
	end := 1
	for end < min(len(routes), tablesPerRead) && routes[end].from.Database == routes[0].from.Database && routes[end].to.Database == routes[0].to.Database {
		end++
	}
	return routes[:end]
}

// readAhead takes routes between one pair of databases. What it has read before an error is still good.
func (pl *planner) readAhead(ctx context.Context, routes []route) error {
	pl.inSource, pl.inTarget = &schemas{server: pl.servers.Source}, &schemas{server: pl.servers.Target}
	if len(routes) == 1 {
		return nil
	}
	var from, to []string
	for _, r := range routes {
		from, to = append(from, r.from.Table), append(to, r.to.Table)
	}
	readTables := func(ctx context.Context, into *schemas, database string, names []string) error {
		seesAll, err := pl.coverage.seesAll(ctx, into.server, database)
		if seesAll {
			into.tables, err = into.server.Tables(ctx, database, names)
		}
		return err
	}
	return atOnce(ctx, func(ctx context.Context) error {
		database := routes[0].from.Database
		estimates, err := pl.servers.Source.RowEstimates(ctx, database, from)
		if err != nil {
			return err
		}
		pl.inSource.estimates = estimates
		return readTables(ctx, pl.inSource, database, from)
	}, func(ctx context.Context) error {
		return readTables(ctx, pl.inTarget, routes[0].to.Database, to)
	})
}
