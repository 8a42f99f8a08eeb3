package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/report"
	"syncpipe/internal/tables"
)

// A route is a table of the source, and its name in the target.
type route struct {
	from, to tables.Name
	// implied marks a table that only db.* named.
	implied bool
}

func isWildcard(operand string) bool { return strings.HasSuffix(operand, ".*") }

// routes expands the operands, and puts parents before their children.
func (s *Scan) routes(ctx context.Context) ([]route, error) {
	var routes []route
	for _, operand := range s.Tables {
		from, err := tables.ParseName(operand)
		if err != nil {
			return nil, err
		}
		to, err := s.rename(from, isWildcard(operand))
		if err != nil {
			return nil, err
		}
		found := []route{{from: from, to: to}}
		if isWildcard(operand) {
			if found, err = s.expand(ctx, from.Database, to.Database); err != nil {
				return nil, err
			}
		}
		for _, r := range found {
			i := slices.IndexFunc(routes, func(other route) bool { return s.Target.Fold(other.to) == s.Target.Fold(r.to) })
			if i < 0 {
				routes = append(routes, r)
			} else if s.Source.Fold(routes[i].from) != s.Source.Fold(r.from) {
				return nil, fmt.Errorf("both %s and %s would go to %s", routes[i].from, r.from, r.to)
			}
		}
	}
	return routes, s.sortParentsFirst(ctx, routes)
}

func (s *Scan) rename(from tables.Name, wildcard bool) (tables.Name, error) {
	if s.TargetTable == "" {
		return from, nil
	}
	to, err := tables.ParseName(s.TargetTable)
	switch {
	case err != nil:
		return to, fmt.Errorf("--target.table: %w", err)
	case isWildcard(s.TargetTable):
		to.Table = from.Table
	case wildcard || len(s.Tables) > 1:
		return to, errors.New("--target.table names one table, but there are several to compare; for another database write it as DB.*")
	}
	return to, nil
}

func (s *Scan) expand(ctx context.Context, from, to string) ([]route, error) {
	contents, err := listTables(ctx, s.Source, from)
	if err != nil {
		return nil, err
	} else if len(contents.base) == 0 {
		return nil, fmt.Errorf("%s has no tables in %s that this account may see", s.Source.Label, from)
	}
	others, err := listTables(ctx, s.Target, to)
	if err != nil && tables.ErrorNumber(err) != errUnknownDatabase {
		return nil, err
	}
	var routes []route
	claimed := map[tables.Name]bool{}
	for _, name := range contents.base {
		r := route{from: name, to: tables.Name{Database: to, Table: name.Table}, implied: true}
		routes, claimed[s.Target.Fold(r.to)] = append(routes, r), true
	}
	var unclaimed int64
	for _, name := range others.base {
		if !claimed[s.Target.Fold(name)] {
			unclaimed++
			s.sink.Warn(fmt.Sprintf("table %s is only in the target, and is left as it is", name))
		}
	}
	if unclaimed > 0 {
		s.sink.NotCompared(fmt.Sprintf("%s of %s seen only in the target", report.Plural(unclaimed, "table", "tables"), to))
	}
	return routes, cmp.Or(
		s.noteHiddenTables(ctx, s.Source, "source", from),
		s.noteHiddenTables(ctx, s.Target, "target", to),
		s.noteOtherObjects(ctx, from, contents))
}

// listedTables is what SHOW TABLES finds in a database.
type listedTables struct {
	base []tables.Name
	// versioned counts those of base that keep a history.
	versioned, views, sequences int64
}

func listTables(ctx context.Context, server *tables.Server, database string) (listedTables, error) {
	rows, err := server.Strings(ctx, tables.SQL("SHOW FULL TABLES FROM ", tables.Quote(database)))
	var listed listedTables
	for _, row := range rows {
		switch row[1] {
		case "SYSTEM VERSIONED":
			listed.versioned++
			fallthrough
		case "BASE TABLE":
			listed.base = append(listed.base, tables.Name{Database: database, Table: row[0]})
		case "SEQUENCE":
			listed.sequences++
		default:
			listed.views++
		}
	}
	return listed, err
}

func (s *Scan) sortParentsFirst(ctx context.Context, routes []route) error {
	if len(routes) == 1 {
		return nil
	}
	database := routes[0].from.Database
	if slices.ContainsFunc(routes, func(r route) bool { return r.from.Database != database }) {
		database = ""
	}
	relations, err := s.Source.Relations(ctx, database)
	if err != nil {
		return err
	}
	slices.SortStableFunc(routes, func(a, b route) int {
		return cmp.Compare(relations.Depth(s.Source.Fold(a.from)), relations.Depth(s.Source.Fold(b.from)))
	})
	return nil
}

// sameServer reports whether two addresses lead to one server. Names can't
// tell, for clones share them all; but only one server has one counter.
func sameServer(ctx context.Context, a, b *tables.Server) (bool, error) {
	var last uint64
	var identity []string
	for turn := range 8 {
		rows, err := [...]*tables.Server{a, b}[turn%2].Strings(ctx, tables.SQL("SELECT UUID_SHORT(), @@hostname, @@port, @@datadir"))
		if err != nil {
			return false, err
		}
		count, _ := strconv.ParseUint(rows[0][0], 10, 64)
		if turn > 0 && (count <= last || !slices.Equal(identity, rows[0][1:])) {
			return false, nil
		}
		last, identity = count, rows[0][1:]
	}
	return true, nil
}
