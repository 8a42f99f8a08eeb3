// Package repair applies records to the tables of a target.
//
// A batch is one transaction. A record that a unique index or a foreign key
// stops is held, and goes in after the input has ended: see held.go. No row is
// changed that no record names, unless Options.Cascade allows it.
package repair

import (
	"context"
	"errors"
	"log/slog"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
	"syncpipe/internal/tables/repair/schemas"
	"syncpipe/internal/tables/repair/triggers"
	"syncpipe/internal/wire"
)

// Options say what a repair may do beyond writing the rows that records name.
type Options struct {
	// Create makes the tables that table records define.
	Create bool
	// Schema carries out object records, and implies Create.
	Schema bool
	// Cascade lets foreign keys act on rows that no record names.
	Cascade bool
	// NoForeignKeyChecks ignores foreign keys.
	NoForeignKeyChecks bool
	// LimitsDeletes says that --max-delete is set, so that a delete may remove no more rows than it was counted for.
	LimitsDeletes bool
}

// limits say how much the server takes at once.
type limits interface {
	// MaxPacket is the most bytes in one value.
	MaxPacket() int
	// MaxStatement is the most bytes in a statement of several rows.
	MaxStatement() int
	// BulkValues is the most values that an INSERT should have when many follow each other.
	BulkValues() int
	// Weigh returns the most bytes that a value adds to a statement, and whether its row needs an UPDATE of its own.
	Weigh(column *tables.Column, value wire.Value) (size int, alone bool)
}

// A Store is the server, or the script of a dry run. Its errors have a tables.Cause.
type Store interface {
	schemas.Store
	privileges
	limits
	indexBuilder

	// CreateTable returns a note on each change that it had to make to the definition.
	CreateTable(ctx context.Context, name tables.Name, definition *ddl.Definition) (notes []string, err error)
	// ApplyObject returns notes for the user, even beside an error. The cause Duplicate says that there was nothing to do.
	ApplyObject(ctx context.Context, object wire.Object, checkKeys bool) (notes []string, err error)

	// AwaitReplication returns once a replica has applied what it has received. Any other server has nothing to wait for.
	AwaitReplication(ctx context.Context) error

	// Begin starts a transaction. Until that ends, the caller must call no method of the Store that takes
	// a context, since the server may allow only one connection. The mode Reading is exempt: it holds none.
	Begin(ctx context.Context, mode tables.TxMode) (tables.Tx, error)
	// Settle is called after the last transaction of a round.
	Settle() error
	// Redefined is called before each round but the first. It reports whether a definition or a privilege may have changed.
	Redefined(ctx context.Context) bool
}

// A Target is an applier.Target and an applier.Orderer.
type Target struct {
	options Options
	log     *slog.Logger
	store   Store

	catalogs     *schemas.Cache
	transactions *transactor
	hidden       *hiddenReferences
	indexes      *postponedIndexes
	// cascades is nil without Options.Cascade.
	cascades *cascadeGuard
	// firstKeys has, for each table, the key's columns in the first record that named it. Only Identify uses it.
	firstKeys map[tables.Name]string
	nextRound roundStart
}

// New returns a Target that writes to a store.
func New(store Store, options Options, log *slog.Logger) *Target {
	hidden := &hiddenReferences{store: store, log: log, ignored: options.NoForeignKeyChecks}
	t := &Target{
		options: options, log: log, store: store,
		catalogs:     schemas.NewCache(store, !options.NoForeignKeyChecks),
		transactions: &transactor{store: store, log: log, hidden: hidden, triggers: triggers.NewWatch(log), limitsDeletes: options.LimitsDeletes},
		hidden:       hidden,
		indexes:      newPostponedIndexes(store, log),
		firstKeys:    map[tables.Name]string{},
	}
	if options.Cascade {
		t.cascades = &cascadeGuard{log: log}
	}
	return t
}

var errNotYet = errors.New("not deleted: a row that others may refer to is deleted last, and the run ended before that")

// Apply implements applier.Target.
func (t *Target) Apply(ctx context.Context, batch applier.Batch) ([]applier.Outcome, error) {
	t.beginRound(ctx)
	if kind := batch.Records[0].Kind; kind == wire.KindTable || kind == wire.KindObject { // each is a batch of its own
		outcome, err := t.define(ctx, batch.Records[0])
		return []applier.Outcome{outcome}, forApplier(err)
	}
	room := spareRooms.Get().(*room)
	defer room.release()
	changes, err := t.decodeBatch(ctx, batch.Records, room)
	if err != nil {
		return nil, forApplier(err)
	}
	if err := t.awaitReplication(ctx, changes); err != nil {
		return nil, forApplier(err)
	}
	if err := t.indexes.beforeRows(ctx, changes); err != nil {
		return nil, forApplier(err)
	}
	if err := t.hidden.probe(ctx, changes); err != nil {
		return nil, forApplier(err)
	}
	for _, c := range notStopped(changes) {
		// Such a delete waits for the end of the input, because later records may move the row's children to another parent.
		deletesParent := c.op == wire.Delete && c.table.IsReferenced()
		if deletesParent && !batch.Late {
			c.stop(referenced, errNotYet)
		}
	}
	if err := t.transactions.runByEngine(ctx, t.usualMode(), changes, t.writeBatch); err != nil {
		if errors.Is(err, errKeysChanged) {
			t.catalogs.Expire()
		}
		return nil, forApplier(err)
	}
	outcomes := make([]applier.Outcome, len(changes))
	for i, c := range changes {
		outcomes[i] = t.outcomeOf(c)
	}
	return outcomes, nil
}

func (t *Target) writeBatch(ctx context.Context, w *writer, changes []*change) error {
	if err := w.writeUnordered(ctx, changes); err != nil || t.cascades == nil {
		return err
	}
	return t.cascades.claims.note(ctx, w.tx, changes)
}

// decodeBatch decodes records with the shared catalog. If one names a column that the catalog lacks,
// the column may be new, so that table is read again before the record is refused.
func (t *Target) decodeBatch(ctx context.Context, records []wire.Record, room *room) ([]*change, error) {
	catalog := t.catalogs.Current()
	changes, err := decode(ctx, catalog, t.store, records, room)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if _, lacking := errors.AsType[noColumnError](c.reason); lacking {
			catalog.Forget(c.table.ID)
			return decode(ctx, catalog, t.store, records, room)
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

// outcomeOf turns a change's verdict into the applier's terms. Every verdict passes here, so it also notes failed updates.
func (t *Target) outcomeOf(c *change) applier.Outcome {
	if t.cascades != nil {
		t.cascades.failedUpdates.note(c)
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

// Caveats implements applier.Qualifier.
func (t *Target) Caveats() []string { return t.transactions.triggers.Caveats() }

// forApplier marks the errors that another try won't cure.
func forApplier(err error) error {
	if cause := tables.CauseOf(err); cause == tables.Fatal || cause == tables.Denied {
		return applier.Permanent(err)
	}
	return err
}
