package binlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	events "github.com/go-mysql-org/go-mysql/replication"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
	"syncpipe/internal/tables/mysql/replication"
)

const rowFormatHint = "binlog_format=ROW would name the rows"

// readStatement takes SQL that was logged in place of rows, with its session's database.
func (r *reader) readStatement(ctx context.Context, database, sql string, mode sqltext.Mode) error {
	list, ok := lex(sql, mode)
	e := effectOf(list)
	if !ok || e.unknown {
		r.gapOfAll("has logged a statement that could have changed any table")
		r.redefine()
		return nil
	}
	if e.runs {
		if err := r.readWrites(ctx, database, list, e.written); err != nil {
			return err
		}
	}
	if !e.changesDefinitions() {
		return nil
	}
	if e.removes && r.programsAsOf.Reaches(r.at) {
		r.gapOfAll("has logged statements, and has since dropped or renamed what they may have run")
	}
	r.redefine()
	return r.readDefinitions(ctx, database, e)
}

// readLoad takes a LOAD DATA, whose text go-mysql doesn't decode.
func (r *reader) readLoad(ctx context.Context, event *events.ExecuteLoadQueryEvent, data []byte) error {
	const fixedSize, checksumSize = 26, 4
	body := data[events.EventHeaderSize+fixedSize:]
	status, body := body[:event.StatusVars], body[event.StatusVars:]
	database, sql := body[:event.SchemaLength], body[int(event.SchemaLength)+1:]
	if r.checksummed {
		sql = sql[:len(sql)-checksumSize]
	}
	return r.readStatement(ctx, string(database), string(sql), sqlModeOf(status))
}

func (r *reader) redefine() {
	r.forget()
	r.current.changesDefinitions, r.justRedefined, r.unsettled = true, true, true
}

func (r *reader) readDefinitions(ctx context.Context, database string, e effect) error {
	qualify := func(name tables.Name) tables.Name {
		return r.server.Fold(tables.Name{Database: cmp.Or(name.Database, database), Table: name.Table})
	}
	for i, name := range slices.Concat(e.replaced, e.altered) {
		units, err := r.scope.Units(ctx, qualify(name))
		if err != nil {
			return err
		}
		switch {
		case len(units) == 0:
			continue
		case e.created && r.server.Role == finder.Target.String() && !e.runs:
			// The rows that it lacks have been reported along with the table.
		case e.created:
			r.news().gap("", units...)
		case i < len(e.replaced):
			r.news().gap(fmt.Sprintf("%s is compared again: the %s has altered, emptied, renamed or dropped it", qualify(name), r.server.Label), units...)
		}
		r.news().redefined = true
	}
	databases, err := r.scope.Databases(ctx)
	isReached := func(name tables.Name) bool {
		return databases == nil || slices.Contains(databases, qualify(name).Database)
	}
	if e.grants || slices.ContainsFunc(slices.Concat(e.replaced, e.altered, e.defined), isReached) {
		r.news().redefined = true
	}
	if e.emptied != "" && isReached(tables.Name{Database: e.emptied}) {
		r.gapOfAll("has dropped the database " + e.emptied)
	}
	return err
}

// readWrites tells of a gap for each table that a statement could have written to.
func (r *reader) readWrites(ctx context.Context, database string, list, written sqltext.Tokens) (err error) {
	if r.programs == nil {
		if r.programs, err = readPrograms(ctx, r.server); err != nil {
			return err
		}
		if r.programs.complete {
			if r.programsAsOf, err = replication.ReadLogPosition(ctx, r.server); err != nil {
				return err
			}
		}
	}
	names, ok := r.programs.reach(database, list, written)
	if !ok {
		r.news().gap(fmt.Sprintf("all is compared again: the %s has logged a statement, and the account can't read all the triggers, views and functions "+
			"that it may have run (that takes SELECT, TRIGGER and SHOW VIEW on *.*); %s", r.server.Label, rowFormatHint), everything)
	}
	for _, name := range names {
		units, err := r.scope.Units(ctx, r.server.Fold(name))
		if err != nil {
			return err
		}
		r.news().gap(fmt.Sprintf("%s is compared again: the %s has logged a statement that may have changed it; %s", name, r.server.Label, rowFormatHint), units...)
	}
	return nil
}
