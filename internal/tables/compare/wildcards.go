package compare

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/report"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// A name may itself hold * or ?. So an operand is a pattern only where the source has nothing of exactly that name.

// expandDatabases returns the operands with one for each database that a wildcard stands for.
func (r *router) expandDatabases(ctx context.Context) ([]string, error) {
	var operands []string
	for _, operand := range r.options.Tables {
		if _, err := tables.ParseName(operand); err != nil {
			return nil, err
		}
		pattern, err := tables.ParsePattern(operand)
		expanded := []string{operand}
		if err == nil && pattern.Database.IsWild() {
			expanded, err = r.operandsFor(ctx, operand, pattern)
		}
		if err != nil {
			return nil, err
		}
		operands = append(operands, expanded...)
	}
	return operands, nil
}

func (r *router) operandsFor(ctx context.Context, operand string, pattern tables.Pattern) ([]string, error) {
	source := r.servers.Source
	databases, err := databasesMatching(ctx, source, pattern.Database)
	if err != nil || slices.Contains(databases, string(pattern.Database)) {
		return []string{operand}, err
	}
	var operands []string
	for _, database := range databases {
		contents, err := source.ContentsWhere(ctx, database, func(name tables.Name) bool { return pattern.Matches(name, source.Fold) })
		switch {
		case err != nil:
			return nil, err
		case len(contents.Tables) > 0, r.options.Schema && (pattern.Table == "*" || !contents.IsEmpty()):
			operands = append(operands, tables.Quote(database)+"."+string(pattern.Table))
		case pattern.Table == "*" || !contents.IsEmpty():
			r.coverage.sink.NotCompared(fmt.Sprintf("database %s, where %s matches no table", database, operand))
		}
	}
	if len(operands) == 0 {
		return nil, noMatchError(source, operand)
	}
	return operands, r.noteOtherDatabases(ctx, pattern.Database, databases)
}

func noMatchError(source *mysql.Server, operand string) error {
	return fmt.Errorf("%s matches no table that the account may see on the %s", operand, source.Label)
}

func databasesMatching(ctx context.Context, server *mysql.Server, glob tables.Glob) ([]string, error) {
	databases, err := server.UserDatabases(ctx)
	pattern := tables.Pattern{Database: glob, Table: "*"}
	return slices.DeleteFunc(databases, func(database string) bool { return !pattern.Matches(tables.Name{Database: database}, server.Fold) }), err
}

// noteOtherDatabases names those that a wildcard may be meant for, beside the ones found in the source.
func (r *router) noteOtherDatabases(ctx context.Context, glob tables.Glob, inSource []string) error {
	seesAll, err := r.coverage.seesAll(ctx, r.servers.Source, "")
	if err != nil {
		return err
	}
	if !seesAll {
		r.coverage.sink.NotCompared("any databases that the source's account can't see")
	}
	if r.options.TargetTable != "" {
		return nil
	}
	target := r.servers.Target
	inTarget, err := databasesMatching(ctx, target, glob)
	for _, database := range inTarget {
		isSame := func(other string) bool {
			return target.Fold(tables.Name{Database: other}) == target.Fold(tables.Name{Database: database})
		}
		if !slices.ContainsFunc(inSource, isSame) {
			r.coverage.sink.NotCompared("database " + database + " seen only in the target")
		}
	}
	return err
}

// namesSomeTables reports whether an operand other than db.* is a pattern.
func (r *router) namesSomeTables(ctx context.Context, from tables.Name, pattern tables.Pattern) (bool, error) {
	if pattern.Table == "*" || !pattern.Table.IsWild() {
		return false, nil
	}
	source := r.servers.Source
	namesakes, err := source.ContentsWhere(ctx, from.Database, func(name tables.Name) bool { return source.Fold(name) == source.Fold(from) })
	return namesakes.IsEmpty(), err
}

// routesOfPattern expands an operand such as db.log_*, and tells the coverage what that leaves out.
func (r *router) routesOfPattern(ctx context.Context, from, to string, glob tables.Glob) ([]route, error) {
	source, operand := r.servers.Source, from+"."+string(glob)
	pattern := tables.Pattern{Database: "*", Table: glob}
	matches := func(name tables.Name) bool { return pattern.Matches(name, source.Fold) }
	inSource, err := source.ContentsWhere(ctx, from, matches)
	if err != nil {
		return nil, err
	}
	if inSource.IsEmpty() || len(inSource.Tables) == 0 && !r.options.Schema {
		return nil, noMatchError(source, operand)
	}
	if others := int64(len(inSource.Views) + len(inSource.Sequences)); others > 0 && !r.options.Schema {
		r.coverage.sink.NotCompared(report.Plural(others, "view or sequence", "views or sequences") + " of " + operand)
	}
	if inSource.Versioned > 0 {
		r.coverage.sink.NotCompared("the history of the versioned tables of " + operand)
	}
	return r.routesOfListing(ctx, listing{from: from, to: to, matches: matches}, inSource)
}
