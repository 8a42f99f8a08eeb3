package repair

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"syncpipe/internal/applier"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl"
)

// An indexBuilder drops and builds the plain indexes of a table.
type indexBuilder interface {
	// PostponableIndexes returns those that are quicker to build after the rows.
	PostponableIndexes(ctx context.Context, name tables.Name) ([]ddl.Constraint, error)
	// DropIndexes leaves those that the server needs.
	DropIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error
	// UnbuiltIndexes returns what a killed run has left out of a table that it made from this definition.
	UnbuiltIndexes(ctx context.Context, name tables.Name, definition *ddl.Definition) ([]ddl.Constraint, error)
	// AddIndexes builds those that the table lacks.
	AddIndexes(ctx context.Context, name tables.Name, indexes []ddl.Constraint) error
}

// postponeFrom is how many rows make a table worth two more statements, each of which waits for the disk.
const postponeFrom = 10_000

// postponedIndexes lets the large tables that a round has made take their rows without their plain indexes.
//
// A table is made whole, and loses them only once it has proved large. So the server has accepted every index, and
// knows by then which ones the other new tables refer to.
type postponedIndexes struct {
	builder indexBuilder
	log     *slog.Logger

	// mu is held during a drop, so that new batches wait here and not in the server.
	mu sync.Mutex
	// rows counts the records for each new table that is still small. All names are folded.
	rows map[tables.Name]int
	owed []owedIndexes
	// hasFailed leaves the next try to the end of the round.
	hasFailed bool
}

// owedIndexes are those that a table may lack.
type owedIndexes struct {
	table   tables.Name
	indexes []ddl.Constraint
}

func newPostponedIndexes(builder indexBuilder, log *slog.Logger) *postponedIndexes {
	return &postponedIndexes{builder: builder, log: log, rows: map[tables.Name]int{}}
}

// watch is for a table that has just been made.
func (p *postponedIndexes) watch(table tables.Name) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rows[table] = 0
}

// resume is for a table record that finds its table there, as when a saved stream is applied again after a kill.
func (p *postponedIndexes) resume(ctx context.Context, table tables.Name, definition *ddl.Definition) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	indexes, err := p.builder.UnbuiltIndexes(ctx, table, definition)
	p.owe(table, indexes)
	return err
}

func (p *postponedIndexes) owe(table tables.Name, indexes []ddl.Constraint) {
	if len(indexes) > 0 {
		p.owed = append(p.owed, owedIndexes{table, indexes})
	}
}

// beforeRows drops the indexes of each new table that these changes prove large. The caller must be in no transaction.
func (p *postponedIndexes) beforeRows(ctx context.Context, changes []*change) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.rows) == 0 {
		return nil
	}
	for _, c := range notStopped(changes) {
		table := c.table.ID
		rows, isWatched := p.rows[table]
		if !isWatched {
			continue
		} else if rows < postponeFrom {
			p.rows[table]++
			continue
		}
		delete(p.rows, table)
		indexes, err := p.builder.PostponableIndexes(ctx, table)
		if err != nil {
			return err
		}
		if len(indexes) == 0 {
			continue
		}
		// A later run without --schema compares no indexes, and the table bears no mark of what it lacks.
		p.log.Info(fmt.Sprintf("%s: putting off its plain indexes until its rows are in; if this run is killed, run the job again with --schema on both stages", table))
		p.owe(table, indexes) // first, since the answer to the drop may be lost
		if err := p.builder.DropIndexes(ctx, table, indexes); err != nil {
			return err
		}
	}
	return nil
}

// beforeDefinition builds what is owed, since a foreign key or a view's hint may need it. Errors are left to settle.
func (p *postponedIndexes) beforeDefinition(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hasFailed {
		p.hasFailed = p.build(ctx) != nil
	}
}

// settle builds what is owed, even if some rows have failed: no row can stand in the way of a plain index.
func (p *postponedIndexes) settle(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.rows)
	p.hasFailed = false
	err := p.build(ctx)
	if err != nil && ctx.Err() != nil {
		p.log.Error(err.Error()) // after a second interrupt, the applier reports no error of its target
	}
	return err
}

// build keeps the tables that fail. Its error is permanent unless another try may help one of them.
func (p *postponedIndexes) build(ctx context.Context) error {
	var failures []error
	mayPass := false
	p.owed = slices.DeleteFunc(p.owed, func(owed owedIndexes) bool {
		p.log.Debug(fmt.Sprintf("%s: building its indexes", owed.table))
		err := p.builder.AddIndexes(ctx, owed.table, owed.indexes)
		if err != nil {
			cause := tables.CauseOf(err)
			mayPass = mayPass || cause == tables.Transient || cause == tables.Locked || cause == tables.Deadlock
			failures = append(failures, fmt.Errorf("%s lacks indexes; run the job again, with --schema on both stages: %w", owed.table, err))
		}
		return err == nil
	})
	if len(failures) == 0 || mayPass {
		return errors.Join(failures...)
	}
	return applier.Permanent(errors.Join(failures...))
}
