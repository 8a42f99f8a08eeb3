package writer

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/definer"
	"syncpipe/internal/wire"
)

// CreateTable makes a table, and returns what it had to change in the definition.
// If the table is there already, the error's cause is Duplicate.
func (t *Target) CreateTable(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error) {
	if err := t.beforeDefinition(ctx); err != nil {
		return nil, err
	}
	return t.definer.CreateTable(ctx, name, definition)
}

// ApplyObject carries out an object record. If there is nothing to do, the error's cause is Duplicate.
func (t *Target) ApplyObject(ctx context.Context, object wire.Object, checkKeys bool) (notes []string, err error) {
	if err := t.beforeDefinition(ctx); err != nil {
		return nil, err
	}
	t.warnOfEvent(object)
	return t.definer.ApplyObject(ctx, object, checkKeys)
}

// Run implements definer.Runner.
func (t *Target) Run(ctx context.Context, step definer.Step) error {
	session, err := t.server.Session(ctx)
	if err != nil {
		return t.server.Wrap(err)
	}
	defer session.Discard()
	// While a definition waits for a table, every other statement on that table waits behind it.
	statements := append([]*mysql.Statement{mysql.SQL("SET lock_wait_timeout=", strconv.Itoa(t.lockWait))}, step.Setup...)
	for _, statement := range append(statements, mysql.SQL(step.SQL)) {
		if err := statement.Exec(ctx, session.Link()); err != nil {
			return t.server.Wrap(err)
		}
	}
	return nil
}

// CreateTable prints a CREATE TABLE, and returns what it had to change in the definition.
func (s *Script) CreateTable(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error) {
	notes, err = s.definer.CreateTable(ctx, name, definition)
	if err != nil {
		return nil, err
	}
	s.planned[s.FoldName(name)] = definition
	for _, key := range definition.ForeignKeys(name.Database) {
		key.Child, key.Parent = s.FoldName(key.Child), s.FoldName(key.Parent)
		s.plannedKeys = append(s.plannedKeys, key)
	}
	return notes, s.failure()
}

// ApplyObject prints the statements for an object record.
func (s *Script) ApplyObject(ctx context.Context, object wire.Object, checkKeys bool) (notes []string, err error) {
	s.target.warnOfEvent(object)
	notes, err = s.definer.ApplyObject(ctx, object, checkKeys)
	if err != nil {
		return notes, err
	}
	return notes, s.failure()
}

// Run implements definer.Runner.
func (s *Script) Run(_ context.Context, step definer.Step) error {
	if step.Unscriptable != "" {
		return tables.WithCause(tables.Invalid,
			fmt.Errorf("a script can't hold it safely, since %s; apply this record without --dry-run", step.Unscriptable))
	}
	s.commit() // else the statement would, unguarded
	s.start()
	for _, statement := range step.Setup {
		s.write(statement.Script())
	}
	if strings.Contains(step.SQL, ";") {
		delimiter := ";;"
		for strings.Contains(step.SQL, delimiter) {
			delimiter += ";"
		}
		s.write([]byte("DELIMITER " + delimiter + "\n" + step.SQL + delimiter + "\nDELIMITER ;\n"))
	} else {
		s.print(step.SQL)
	}
	s.started = len(step.Setup) == 0 // what comes next needs the usual settings again
	return nil
}
