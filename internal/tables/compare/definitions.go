package compare

import (
	"context"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/schemadiff"
	"syncpipe/internal/wire"
)

// A listing is an operand with a wildcard, which reaches more than tables.
type listing struct {
	from, to string
	// whole marks db.*.
	whole bool
	// matches takes a name in the source's database.
	matches func(tables.Name) bool
}

// databasesOf returns what the operands choose, for each pair of databases.
func databasesOf(routes []route, listings []listing, excluded *exclusions) []schemadiff.Database {
	var databases []schemadiff.Database
	find := func(from, to string) *schemadiff.Database {
		at := slices.IndexFunc(databases, func(d schemadiff.Database) bool { return d.From == from && d.To == to })
		if at >= 0 {
			return &databases[at]
		}
		chooses := func(table string) bool {
			name := tables.Name{Database: from, Table: table}
			isListed := slices.ContainsFunc(listings, func(l listing) bool { return l.from == from && l.matches(name) })
			isNamed := slices.ContainsFunc(routes, func(r route) bool { return r.from == name && r.to.Table == table })
			return (isListed || isNamed) && !excluded.exclude(name)
		}
		databases = append(databases, schemadiff.Database{From: from, To: to, Chooses: chooses})
		return &databases[len(databases)-1]
	}
	for _, l := range listings {
		database := find(l.from, l.to)
		database.Whole = database.Whole || l.whole
	}
	for _, r := range routes {
		database := find(r.from.Database, r.to.Database)
		database.Tables = append(database.Tables, schemadiff.Table{From: r.from.Table, To: r.to.Table})
	}
	return databases
}

// compareDefinitions prints the records that must come before those of tables and rows, and keeps the others in
// afterRows. It comes before the plans, so that a column which keeps rows from being compared is still reported.
// It returns the routes whose rows are to be compared.
func (s *scan) compareDefinitions(ctx context.Context, routes []route, databases []schemadiff.Database) ([]route, error) {
	if !s.options.Schema {
		return routes, s.coverage.noteDefinitions(ctx, s.servers.Source, databases)
	}
	records, err := s.findObjects(ctx, databases, s.sink)
	if err != nil {
		return nil, err
	}
	s.afterRows = records.AfterRows
	isRowless := func(r route) bool { return r.from.Table == r.to.Table && slices.Contains(records.Rowless, r.from) }
	return slices.DeleteFunc(routes, isRowless), s.printObjects(records.BeforeTables)
}

func (s *scan) findObjects(ctx context.Context, databases []schemadiff.Database, out schemadiff.Output) (schemadiff.Records, error) {
	return schemadiff.Compare(ctx, schemadiff.Options{
		Source: s.servers.Source, Target: s.servers.Target, Databases: databases,
		SkipsColumn: s.skipsColumn, Key: s.options.Columns.Key,
		TargetIsReplica: s.link != nil, AwaitTarget: s.awaitReplica,
		CanGoOn: s.loop().CanGoOn,
	}, out)
}

// awaitReplica keeps lag from showing as a missing object, or as a counter that is behind.
func (s *scan) awaitReplica(ctx context.Context) error {
	if s.link == nil {
		return nil
	}
	return s.link.CatchUp(ctx, nil)
}

func (s *scan) printObjects(records []wire.Object) error {
	for _, record := range records {
		if err := s.sink.Found(record); err != nil {
			return err
		}
	}
	return nil
}

// skipsColumn reports whether --ignore-columns names a column, or --columns leaves it out. A column of --key always counts.
func (s *scan) skipsColumn(table tables.Name, column string) bool {
	// among reports whether a list names the column, and whether it names any of this table's.
	among := func(list []string) (isNamed, namesAny bool) {
		for _, typed := range list {
			name := strings.TrimSpace(typed)
			if pattern, own, qualified := tables.CutColumn(name); qualified && !strings.EqualFold(name, column) {
				if !pattern.Matches(table, s.servers.Source.Fold) {
					continue
				}
				name = own
			}
			isNamed, namesAny = isNamed || strings.EqualFold(name, column), true
		}
		return isNamed, namesAny
	}
	isKey, _ := among(s.options.Columns.Key)
	isIgnored, _ := among(s.options.Columns.Ignored)
	isSynced, syncsOnlySome := among(s.options.Columns.Synced)
	return !isKey && (isIgnored || syncsOnlySome && !isSynced)
}

// tableRecord makes a table that the target lacks.
func (s *scan) tableRecord(p *plan) wire.Table {
	definition := p.definition
	if s.options.Schema {
		definition = schemadiff.MoveTable(definition, p.source.selection.Table.Name.Database, p.target.selection.Table.Name.Database)
	}
	return wire.Table{Table: p.name, Definition: wire.Bytes(definition)}
}
