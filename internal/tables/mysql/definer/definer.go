// Package definer turns table and object records into the statements that define things on the target.
//
// It looks at the target first, so a record does no harm a second time. It
// never drops what holds data, and changes a table only by adding to it.
// The exception is a table that is being filled, which may do without some indexes meanwhile.
package definer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/catalog"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/mysql/ddl/meaning"
	"syncpipe/internal/tables/mysql/ddl/stored"
	"syncpipe/internal/wire"
)

// A Step is one statement, for a session of its own.
type Step struct {
	// Setup prepares the session.
	Setup []*mysql.Statement
	SQL   string
	// Unscriptable says why the mysql client might not take the statement as one, or is "".
	Unscriptable string
}

// A Runner runs steps, or prints them.
type Runner interface {
	Run(ctx context.Context, step Step) error
}

// A Definer is for one goroutine. Its errors have a tables.Cause, which is Duplicate if there was nothing to do.
// Beside them it returns notes on what the user should know.
type Definer struct {
	server  *mysql.Server
	catalog *catalog.Catalog
	runner  Runner
	// planned is nil unless the runner only prints.
	planned *planned
	// leniency is nil until it is known.
	leniency []*mysql.Statement
}

// planned is what a script has defined so far, and the server doesn't show. Databases are under their folded names.
type planned struct {
	databases  map[tables.Name]*ddl.Database
	checkNames map[tables.Name][]string
}

// New returns a Definer whose runner changes the server.
func New(server *mysql.Server, runner Runner) *Definer {
	return &Definer{server: server, catalog: catalog.New(server), runner: runner}
}

// NewDryRun returns a Definer whose runner leaves the server as it is.
func NewDryRun(server *mysql.Server, runner Runner) *Definer {
	d := New(server, runner)
	d.planned = &planned{databases: map[tables.Name]*ddl.Database{}, checkNames: map[tables.Name][]string{}}
	return d
}

func (d *Definer) databaseID(name string) tables.Name {
	return d.server.Fold(tables.Name{Database: name})
}

var (
	errAlreadyThere = tables.WithCause(tables.Duplicate, errors.New("already there"))
	errAlreadyGone  = tables.WithCause(tables.Duplicate, errors.New("already gone"))
)

// refuse is for a record that can't be carried out. It keeps nil.
func refuse(err error) error { return tables.WithCause(tables.Invalid, err) }

func refusef(format string, args ...any) error { return refuse(fmt.Errorf(format, args...)) }

// ApplyObject carries out an object record. Without checkKeys, a foreign key is added without a look at the rows.
func (d *Definer) ApplyObject(ctx context.Context, object wire.Object, checkKeys bool) (notes []string, err error) {
	kind := stored.Kind(object.Type)
	switch {
	case slices.Contains(stored.Kinds, kind):
		notes, err = d.applyStored(ctx, kind, object)
	case !slices.Contains(ddl.Types, object.Type):
		err = refusef("a MySQL server has no object of the type %q", object.Type)
	case object.Op == wire.Delete:
		err = refusef("apply drops only views, routines, triggers and events; drop this one yourself")
	case object.Type == ddl.TypeDatabase:
		notes, err = d.applyDatabase(ctx, object)
	case object.Type == ddl.TypeTable:
		err = holdsData(object.Why)
	case object.Type == ddl.TypeSequence:
		err = d.applySequence(ctx, object)
	case object.Type == ddl.TypeCounter:
		err = d.raiseCounter(ctx, object)
	default:
		notes, err = d.addConstraint(ctx, object, checkKeys)
	}
	if errors.Is(err, errAlreadyThere) || errors.Is(err, errAlreadyGone) {
		return nil, err
	} else if err != nil {
		return notes, tables.WithCause(causeForObject(err), fmt.Errorf("%s %s: %w", object.Type, object.Name, err))
	}
	return notes, nil
}

func holdsData(changes []string) error {
	return refusef("it holds data, so change it yourself: %s", strings.Join(changes, "; "))
}

// specificPrivilegeNeeded is the error for a DEFINER that the account may not name, among others.
const specificPrivilegeNeeded = 1227

// noSuchDefiner is the error for using an object whose DEFINER the server lacks.
const noSuchDefiner = 1449

// causeForObject takes a missing privilege or database for the fault of one record, since the next may need neither.
func causeForObject(err error) tables.Cause {
	if tables.CauseOf(err) == tables.Invalid {
		return tables.Invalid
	}
	cause, number := mysql.CauseOf(err), mysql.ErrorNumber(err)
	if cause == tables.Denied || cause.IsConflict() || number == specificPrivilegeNeeded || number == mysql.UnknownDatabase {
		return tables.Invalid
	}
	return cause
}

// readSettings leaves them as they are if the record has none.
func readSettings[T ddl.Position | stored.Settings](object wire.Object, settings *T) error {
	if object.Settings == nil {
		return nil
	}
	if err := json.Unmarshal(object.Settings, settings); err != nil {
		return refusef(`its "settings" can't be read: %w`, err)
	}
	return nil
}

func readDefinition(object wire.Object) (string, error) {
	if object.Definition == nil {
		return "", refusef(`the record has no "definition"`)
	}
	sql, err := object.SQL()
	return sql, refuse(err)
}

// checkName refuses a definition that names another object than its record does. It need not name the database.
func checkName(inRecord, inDefinition tables.Name) error {
	if inDefinition.Database == "" {
		inDefinition.Database = inRecord.Database
	}
	if inDefinition != inRecord {
		return refusef("the definition is for %s, which the record doesn't name", inDefinition)
	}
	return nil
}

// rulesIn are those for comparing a record's definition with the server's.
func rulesIn(database string) meaning.Rules { return meaning.Rules{Database: database} }
