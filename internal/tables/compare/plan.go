package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/parts"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/reader"
	"syncpipe/internal/tables/mysql/replication"
	"syncpipe/internal/wire"
)

// A plan is all that is settled about one table before its rows are read.
type plan struct {
	// name is the table's in the target, and id is that name as the target folds it.
	name string
	id   tables.Name

	source, target side
	// link is nil unless the target replicates from the source.
	link *replication.Link
	// notCompared are the target's names for the columns that are only copied.
	notCompared []string
	// sortsAlike says that the two sides are sure to sort keys in the same order.
	sortsAlike bool
	// definition is the source's CREATE TABLE, if the target lacks the table.
	definition string

	// position is the table's among the parts of a job, and keys are those in this run's part.
	position parts.Position
	keys     tables.Span
	// estimatedRows is the source's guess at the whole table.
	estimatedRows int64
}

// isNew reports whether the target lacks the table.
func (p *plan) isNew() bool { return p.definition != "" }

// A side is what is read of the table on one server.
type side struct {
	server    *mysql.Server
	selection tables.Selection
	hash      tables.Hash
}

// reader takes whichever connection is free: a scan needs no snapshot, since it takes a second look.
func (s side) reader() *reader.Reader {
	return reader.New(s.server, s.server.AnyConnection(), s.selection, s.hash)
}

// A planner checks all that can be checked before a row is compared.
type planner struct {
	options     Options
	servers     Servers
	sink        *finder.Sink
	coverage    *coverage
	link        *replication.Link
	columnNames *columnNames
	// inSource and inTarget are what readAhead has read last.
	inSource, inTarget *schemas
}

// remarks are what planning has to tell of a table, whether or not it succeeds.
type remarks struct {
	// sourceWarnings and targetWarnings are apart, since the two sides are checked at once.
	sourceWarnings, targetWarnings []string
	mayHideColumns                 bool
	generatedOnlyInTarget          []*tables.Column
	skipsGenerated                 bool
}

func (pl planner) tell(r route, said remarks) {
	for _, warning := range slices.Concat(said.sourceWarnings, said.targetWarnings) {
		pl.sink.Warn(warning)
	}
	if said.mayHideColumns {
		pl.coverage.noteHiddenColumns(pl.servers.Source, r.from)
	}
	pl.coverage.noteGeneratedColumns(r.to, said.generatedOnlyInTarget)
	if said.skipsGenerated {
		pl.sink.NotCompared("the values of generated columns")
	}
}

// plan may be called for several tables at once. It leaves what the user is to be told in said.
func (pl planner) plan(ctx context.Context, r route, said *remarks) (*plan, error) {
	p := &plan{name: r.to.String(), id: pl.servers.Target.Fold(r.to), position: r.position(), link: pl.link}
	from, to, err := pl.readSchemas(ctx, r)
	if err != nil {
		return nil, err
	}
	if to == nil { // apply --create will make it like the source's
		to = &tables.Table{Name: r.to, Columns: from.Columns, Unique: from.Unique}
		if p.definition, err = pl.servers.Source.Definition(ctx, r.from); err != nil {
			return nil, err
		}
	}
	pl.options.Columns = pl.columnNames.forTable(from, to) // pl is this table's own copy
	columns, err := pl.options.Columns.assignRoles(from, to)
	if err != nil {
		return nil, err
	}
	p.source, p.target = pl.sides(from, to, columns)
	p.notCompared = columns.onlyCopied()
	p.sortsAlike = pl.sortsAlike(columns.key)
	if p.keys, err = p.keysIn(pl.sink.Part()); err != nil {
		return nil, err
	}
	if err := pl.check(ctx, p, said); err != nil {
		return nil, err
	}
	if p.estimatedRows, err = pl.inSource.estimateRows(ctx, r.from); err != nil {
		return nil, err
	}
	said.generatedOnlyInTarget, said.skipsGenerated = columns.generatedOnlyInTarget, columns.skipsGenerated
	return p, nil
}

// readSchemas returns a nil target if there is no such table.
func (pl planner) readSchemas(ctx context.Context, r route) (source, target *tables.Table, err error) {
	err = atOnce(ctx, func(ctx context.Context) (err error) {
		source, err = pl.inSource.table(ctx, r.from)
		if err == nil && source == nil {
			return fmt.Errorf("%s has no table %s", pl.servers.Source.Label, r.from)
		}
		return err
	}, func(ctx context.Context) (err error) {
		target, err = pl.inTarget.table(ctx, r.to)
		return err
	})
	if err == nil && target == nil && pl.link != nil {
		target, err = pl.awaitTable(ctx, r.to)
	}
	return source, target, err
}

func (pl planner) sides(from, to *tables.Table, columns columnRoles) (source, target side) {
	compared := columns.compared
	if !pl.sink.Wants(wire.Update) && len(columns.key) > 0 {
		compared = columns.key // which is enough to find the missing and the extra rows
	}
	source = side{server: pl.servers.Source, hash: pl.options.Hash, selection: tables.Selection{
		Table: from, Where: pl.options.Where,
		Key: columns.key, Compared: compared, Copied: columns.copied,
	}}
	target = side{server: pl.servers.Target, hash: pl.options.Hash, selection: tables.Selection{
		Table: to, Where: cmp.Or(pl.options.TargetWhere, pl.options.Where),
		Key: columns.key.Flipped(), Compared: compared.Flipped(), Copied: columns.copied.Flipped(),
	}}
	return source, target
}

func (pl planner) sortsAlike(key tables.Pairs) bool {
	sameRelease := pl.servers.Source.SameRelease(pl.servers.Target)
	for _, p := range key {
		if !p.SortsAlike(sameRelease) {
			return false
		}
	}
	return true
}

// check has the servers try what the schemas can't tell.
func (pl planner) check(ctx context.Context, p *plan, said *remarks) error {
	err := atOnce(ctx,
		func(ctx context.Context) error { return pl.checkSource(ctx, p, &said.sourceWarnings) },
		func(ctx context.Context) error { return pl.checkTarget(ctx, p, &said.targetWarnings) })
	if err != nil || !pl.options.Columns.syncsAll() {
		return err
	}
	said.mayHideColumns, err = pl.coverage.mayHideColumns(ctx, p.source.server, p.source.selection.Table.Name)
	return err
}

func (pl planner) checkSource(ctx context.Context, p *plan, warnings *[]string) error {
	name := p.source.selection.Table.Name
	seesAll, err := pl.coverage.seesAll(ctx, p.source.server, name.Database)
	if err != nil {
		return err
	}
	if pl.options.Columns.syncsAll() && !seesAll {
		if err := p.source.server.CheckReadable(ctx, name); err != nil {
			return fmt.Errorf("not every column of %s can be read; name those to sync with -c: %w", name, err)
		}
	}
	return checkSide(ctx, p.source, warnings, "--where", "the scan may be slow")
}

func (pl planner) checkTarget(ctx context.Context, p *plan, warnings *[]string) error {
	// The search for foreign keys will ask this. Here it overlaps with the same question to the source.
	if _, err := pl.coverage.seesAll(ctx, p.target.server, p.id.Database); err != nil || p.isNew() {
		return err
	}
	whereFlag := "--where"
	if pl.options.TargetWhere != "" {
		whereFlag = "--target.where"
	}
	return checkSide(ctx, p.target, warnings, whereFlag, "the scan may be slow, and apply will refuse the records until you add one, by hand or with --schema")
}

// checkSide takes, for its messages, the flag that gave the condition, and what follows from a key without an index.
func checkSide(ctx context.Context, s side, warnings *[]string, whereFlag, withoutIndex string) error {
	rows := s.reader()
	if err := rows.CheckWhere(ctx, whereFlag); err != nil {
		return err
	}
	table, key := s.selection.Table, s.selection.Key.Own()
	if len(key) == 0 {
		return nil
	}
	if !table.Enforces(key) {
		*warnings = append(*warnings, fmt.Sprintf("%s: no unique index of %s is on the key %s; %s", s.server.Label, table.Name, tables.NameList(key), withoutIndex))
	}
	return rows.CheckKey(ctx)
}
