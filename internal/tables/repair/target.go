// Package repair carries out row and table records.
//
// A batch is one transaction. A record that a unique index or a foreign key
// stops is held, and goes in after the input has ended: see held.go. No row is
// changed that no record names, unless Options.Cascade allows it.
package repair

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/wire"
)

// Options say what a repair may do beyond writing the rows that records name.
type Options struct {
	// Create makes the tables that table records define.
	Create bool
	// Cascade lets foreign keys act on rows that no record names.
	Cascade bool
	// NoForeignKeyChecks ignores foreign keys.
	NoForeignKeyChecks bool
}

// A Store is the server, or the script of a dry run. Its errors have a tables.Cause.
type Store interface {
	// Label names it in messages.
	Label() string
	// FoldName returns a table's name as the server tells it from others.
	FoldName(name tables.Name) tables.Name
	// MaxPacket bounds one value, and MaxStatement a statement of several rows.
	MaxPacket() int
	MaxStatement() int
	// Weigh returns at most how much a value adds to a statement, and whether its row needs an UPDATE of its own.
	Weigh(column *tables.Column, value wire.Value) (size int, alone bool)

	// Table returns nil if there is no such table.
	Table(ctx context.Context, name tables.Name) (*tables.Table, error)
	// Relations returns all the foreign keys that the account can see.
	Relations(ctx context.Context) (*tables.Relations, error)
	// ReadRules gives those keys their rules.
	ReadRules(ctx context.Context, relations *tables.Relations) error
	// SeesAll reports whether the account sees every table of a database, or with "", of the server.
	SeesAll(ctx context.Context, database string) (bool, error)
	// CreateTable returns what it had to change in the definition.
	CreateTable(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error)

	// Begin starts a transaction. Until that ends, the caller asks the Store nothing that takes a context.
	Begin(ctx context.Context, mode tables.TxMode) (tables.Tx, error)
	// Settle follows the last transaction of a round.
	Settle() error
}

// A Target is an applier.Target and an applier.Orderer.
type Target struct {
	options Options
	log     *slog.Logger
	store   Store

	catalogs      *catalogCache
	transactions  *transactor
	hidden        *hiddenReferences
	failedUpdates failedUpdates
	claims        claims
	// warnOfCascades is for a dry run.
	warnOfCascades sync.Once
	// keys has the columns by which records first named the rows of each table. Only Identify uses it.
	keys map[tables.Name]string
}

// New returns a Target that writes to a store.
func New(store Store, options Options, log *slog.Logger) *Target {
	hidden := &hiddenReferences{store: store, log: log, ignored: options.NoForeignKeyChecks}
	return &Target{
		options: options, log: log, store: store,
		catalogs:     &catalogCache{store: store, foreignKeys: !options.NoForeignKeyChecks},
		transactions: &transactor{store: store, log: log, hidden: hidden},
		hidden:       hidden,
		keys:         map[tables.Name]string{},
	}
}

var errNotYet = errors.New("not deleted: a row that others may refer to is deleted last, and the run ended before that")

// Apply implements applier.Target.
func (t *Target) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	if batch.Records[0].Kind == wire.KindTable { // these come alone
		outcome, err := t.create(ctx, batch.Records[0])
		return []applier.Outcome{outcome}, forApplier(err)
	}
	changes, err := t.decodeBatch(ctx, batch.Records)
	if err != nil {
		return nil, forApplier(err)
	}
	if err := t.hidden.probe(ctx, changes); err != nil {
		return nil, forApplier(err)
	}
	for _, c := range standing(changes) {
		// Later records may move the row's children to another parent.
		if c.op == wire.Delete && c.table.IsReferenced() && !batch.Late {
			c.stop(referenced, errNotYet)
		}
	}
	if err := t.transactions.each(ctx, t.usualMode(), changes, t.writeBatch); err != nil {
		if errors.Is(err, errKeysChanged) {
			t.catalogs.expire()
		}
		return nil, forApplier(err)
	}
	outcomes := make([]applier.Outcome, len(changes))
	for i, c := range changes {
		outcomes[i] = t.outcomeOf(c)
	}
	return outcomes, nil
}

func (t *Target) writeBatch(w *writer, ctx context.Context, changes []*change) error { //nolint:revive // it is a step
	if err := w.writeUnordered(ctx, changes); err != nil || !t.options.Cascade {
		return err
	}
	return t.claims.note(ctx, w.tx, changes)
}

// decodeBatch reads the schemas again before it refuses a record for a column that they lack.
func (t *Target) decodeBatch(ctx context.Context, records []wire.Record) ([]*change, error) {
	catalog := t.catalogs.current()
	changes, err := decode(ctx, catalog, records)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if _, lacking := errors.AsType[noColumnError](c.reason); lacking {
			catalog.forget(c.table.ID)
			return decode(ctx, catalog, records)
		}
	}
	return changes, nil
}

func (t *Target) usualMode() tables.TxMode {
	if t.options.NoForeignKeyChecks {
		return tables.Unchecked
	}
	return tables.Checked
}

// outcomeOf says what has become of a change.
func (t *Target) outcomeOf(c *change) applier.Outcome {
	if t.options.Cascade {
		t.failedUpdates.note(c)
	}
	switch c.verdict {
	case needless:
		return applier.Skip(c.reason.Error())
	case refused:
		return applier.Fail(c.reason)
	case busy:
		return applier.Retry(c.reason)
	case blocked, referenced:
		return applier.Hold(0, c.reason)
	default:
		return applier.Outcome{}
	}
}

// Settle implements applier.Target. The next round reads the schemas and the account's privileges again.
func (t *Target) Settle(context.Context) error {
	t.catalogs.expire()
	t.hidden.forget()
	return forApplier(t.store.Settle())
}

// forApplier marks the errors that another try won't cure.
func forApplier(err error) error {
	if cause := tables.CauseOf(err); cause == tables.Fatal || cause == tables.Denied {
		return applier.Permanent(err)
	}
	return err
}
