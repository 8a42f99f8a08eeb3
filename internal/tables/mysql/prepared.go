package mysql

import (
	"context"
	"database/sql"
	"sync"
)

// maxPrepared bounds what each connection keeps on the server.
const maxPrepared = 8

// preparedInserts holds the INSERTs that keep coming, as in filling a table.
// Without parsing each, a server takes rows in three fifths of the time.
type preparedInserts struct {
	mu sync.Mutex
	// byText has nil for a statement that has come once.
	byText map[string]*sql.Stmt
}

// get returns nil for a statement that is not worth preparing, or can't be.
func (p *preparedInserts) get(ctx context.Context, db *sql.DB, text string) *sql.Stmt {
	p.mu.Lock()
	defer p.mu.Unlock()
	stmt, seen := p.byText[text]
	if seen && stmt == nil {
		stmt, _ = db.PrepareContext(ctx, text) // what is wrong with it will show in the plain way
	} else if !seen && (p.byText == nil || len(p.byText) == maxPrepared) {
		for _, old := range p.byText {
			if old != nil {
				_ = old.Close() // a transaction that still has it prepares it anew
			}
		}
		p.byText = map[string]*sql.Stmt{}
	}
	p.byText[text] = stmt
	return stmt
}
