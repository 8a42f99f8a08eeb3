package writer

import (
	"context"
	"database/sql"
	"math"
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/pool"
)

// spareArguments are empty, and have the memory of an earlier INSERT.
var spareArguments = sync.Pool{New: func() any { return new(pool.Arguments) }}

// insertPrepared sends only the values of an insert. It returns false if the insert must go as text.
func (x *serverTx) insertPrepared(ctx context.Context, edit tables.Edit) (sent bool, err error) {
	if len(edit.Rows)*len(edit.Columns) > math.MaxUint16 {
		return false, nil
	}
	args := spareArguments.Get().(*pool.Arguments)
	defer spareArguments.Put(args)
	defer args.Reset()
	for _, row := range edit.Rows {
		for at, column := range edit.Columns {
			arg := mysql.Argument(column, row.Values[at])
			if _, isBytes := arg.([]byte); isBytes {
				return false, nil // the server would take them for text
			}
			args.Add(arg)
		}
	}
	prepared := x.target.inserts.get(ctx, x.target, edit)
	if prepared == nil {
		return false, nil
	}
	_, err = x.tx.StmtContext(ctx, prepared).ExecContext(ctx, args)
	return true, err
}

// maxPrepared bounds what each connection keeps on the server.
const maxPrepared = 8

// An insertShape is all that the SQL of a prepared INSERT depends on.
type insertShape struct {
	table   tables.Name
	columns string
	rows    int
}

// preparedInserts holds the INSERTs that keep coming, as in filling a table.
// Without parsing each, a server takes rows in three fifths of the time.
type preparedInserts struct {
	mu sync.Mutex
	// byShape has nil for a statement that has come once.
	byShape map[insertShape]*sql.Stmt
}

// get prepares a statement when it comes for the second time. It returns nil before that, or if the server won't.
func (p *preparedInserts) get(ctx context.Context, t *Target, edit tables.Edit) *sql.Stmt {
	shape := insertShape{edit.Table.Name, tables.NameList(edit.Columns), len(edit.Rows)}
	p.mu.Lock()
	defer p.mu.Unlock()
	prepared, seen := p.byShape[shape]
	switch {
	case !seen:
		p.makeRoom()
	case prepared == nil:
		// A fault in the statement will show when it is run as text.
		prepared, _ = t.server.Prepare(ctx, t.addInsert(mysql.SQL(), edit).Unbound())
	}
	p.byShape[shape] = prepared
	return prepared
}

// makeRoom starts afresh once there are too many statements.
func (p *preparedInserts) makeRoom() {
	if p.byShape != nil && len(p.byShape) < maxPrepared {
		return
	}
	for _, old := range p.byShape {
		if old != nil {
			_ = old.Close() // a transaction that still has it prepares it anew
		}
	}
	p.byShape = map[insertShape]*sql.Stmt{}
}
