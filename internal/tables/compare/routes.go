package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// A route is a table of the source, and its name in the target.
type route struct {
	from, to tables.Name
	// fromWildcard marks a table that only a wildcard has named.
	fromWildcard bool
}

// A router turns the operands into routes.
type router struct {
	options    Options
	servers    Servers
	coverage   *coverage
	exclusions *exclusions
	// listings are the operands with a wildcard that routes has expanded.
	listings []listing
}

func isWildcard(operand string) bool { return strings.HasSuffix(operand, ".*") }

// routes names each table once, and parents before their children.
func (r *router) routes(ctx context.Context) ([]route, error) {
	source, target := r.servers.Source, r.servers.Target
	operands, err := r.expandDatabases(ctx)
	if err != nil {
		return nil, err
	}
	var routes []route
	sourceOf := map[tables.Name]tables.Name{} // by the target's folded name
	for _, operand := range operands {
		found, err := r.routesOf(ctx, operand)
		if err != nil {
			return nil, err
		}
		for _, next := range found {
			if r.exclusions.exclude(next.from) {
				continue
			}
			earlier, taken := sourceOf[target.Fold(next.to)]
			if !taken {
				sourceOf[target.Fold(next.to)] = next.from
				routes = append(routes, next)
			} else if source.Fold(earlier) != source.Fold(next.from) {
				return nil, fmt.Errorf("both %s and %s would go to %s", earlier, next.from, next.to)
			}
		}
	}
	r.exclusions.tell(r.coverage.sink)
	if len(routes) == 0 && !r.options.Schema {
		return nil, errors.New("--exclude leaves no table to compare")
	}
	return routes, sortParentsFirst(ctx, source, routes)
}

func (r *router) routesOf(ctx context.Context, operand string) ([]route, error) {
	from, err := tables.ParseName(operand)
	if err != nil {
		return nil, err
	}
	pattern, err := tables.ParsePattern(operand)
	if err != nil {
		return nil, err
	}
	isPattern, err := r.namesSomeTables(ctx, from, pattern)
	if err != nil {
		return nil, err
	}
	to, err := r.nameInTarget(from, isPattern || isWildcard(operand))
	switch {
	case err != nil:
		return nil, err
	case isWildcard(operand):
		return r.routesOfDatabase(ctx, from.Database, to.Database)
	case isPattern:
		return r.routesOfPattern(ctx, from.Database, to.Database, pattern.Table)
	}
	return []route{{from: from, to: to}}, nil
}

func (r *router) nameInTarget(from tables.Name, wildcard bool) (tables.Name, error) {
	if r.options.TargetTable == "" {
		return from, nil
	}
	to, err := tables.ParseName(r.options.TargetTable)
	switch {
	case err != nil:
		return to, fmt.Errorf("--target.table: %w", err)
	case isWildcard(r.options.TargetTable):
		to.Table = from.Table
	case wildcard || len(r.options.Tables) > 1:
		return to, errors.New("--target.table names one table, but there are several to compare; for another database write it as DB.*")
	}
	return to, nil
}

// routesOfDatabase expands db.*, and tells the coverage what that leaves out.
func (r *router) routesOfDatabase(ctx context.Context, from, to string) ([]route, error) {
	source := r.servers.Source
	inSource, err := source.Contents(ctx, from)
	if err != nil {
		return nil, err
	}
	if len(inSource.Tables) == 0 && !r.options.Schema {
		return nil, fmt.Errorf("%s has no tables in %s that this account may see", source.Label, from)
	}
	routes, err := r.routesOfListing(ctx, listing{from: from, to: to, whole: true, matches: func(tables.Name) bool { return true }}, inSource)
	r.coverage.noteHistory(from, inSource)
	if err != nil || r.options.Schema {
		return routes, err
	}
	return routes, r.coverage.noteOtherObjects(ctx, source, from, inSource)
}

// routesOfListing takes what a wildcard has matched in the source. It
// tells the coverage of the tables that would match but are only in the target, or hidden.
func (r *router) routesOfListing(ctx context.Context, l listing, inSource mysql.Contents) ([]route, error) {
	source, target, from, to := r.servers.Source, r.servers.Target, l.from, l.to
	r.listings = append(r.listings, l)
	if r.options.Schema { // so that a pattern which leaves out only these counts as one that has matched
		for _, name := range slices.Concat(inSource.Views, inSource.Sequences) {
			r.exclusions.exclude(tables.Name{Database: from, Table: name})
		}
	}
	var inTarget mysql.Contents
	err := atOnce(ctx, func(ctx context.Context) error {
		_, err := r.coverage.seesAll(ctx, source, from) // it is remembered for noteHiddenTables
		return err
	}, func(ctx context.Context) (err error) {
		inTarget, err = target.ContentsWhere(ctx, to, l.matches)
		return err
	})
	if err != nil && mysql.ErrorNumber(err) != mysql.UnknownDatabase {
		return nil, err
	}
	var routes []route
	routed := map[tables.Name]bool{}
	for _, name := range inSource.Tables {
		next := route{from: name, to: tables.Name{Database: to, Table: name.Table}, fromWildcard: true}
		routes = append(routes, next)
		routed[target.Fold(next.to)] = true
	}
	extra := slices.DeleteFunc(inTarget.Tables, func(name tables.Name) bool {
		return routed[target.Fold(name)] || r.exclusions.exclude(tables.Name{Database: from, Table: name.Table})
	})
	r.coverage.noteExtraTables(to, extra)
	if err := r.coverage.noteHiddenTables(ctx, source, "source", from); err != nil {
		return nil, err
	}
	return routes, r.coverage.noteHiddenTables(ctx, target, "target", to)
}

// sortParentsFirst lets apply insert most rows as they come.
func sortParentsFirst(ctx context.Context, source *mysql.Server, routes []route) error {
	if len(routes) <= 1 {
		return nil
	}
	database := routes[0].from.Database
	if slices.ContainsFunc(routes, func(r route) bool { return r.from.Database != database }) {
		database = "" // all of them
	}
	relations, err := source.Relations(ctx, database)
	if err != nil {
		return err
	}
	depth := func(r route) int { return relations.Depth(source.Fold(r.from)) }
	slices.SortStableFunc(routes, func(a, b route) int { return cmp.Compare(depth(a), depth(b)) })
	return nil
}
