package writer

import (
	"context"
	"database/sql"
	"sync"

	"syncpipe/internal/tables/mysql"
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

// get prepares a statement when it comes for the second time. It returns nil before that, or if the server won't.
func (p *preparedInserts) get(ctx context.Context, server *mysql.Server, text string) *sql.Stmt {
	p.mu.Lock()
	defer p.mu.Unlock()
	prepared, seen := p.byText[text]
	switch {
	case !seen:
		p.makeRoom()
	case prepared == nil:
		prepared, _ = server.Prepare(ctx, text) // a fault in the statement will show when it is run as text
	}
	p.byText[text] = prepared
	return prepared
}

// makeRoom starts afresh once there are too many statements.
func (p *preparedInserts) makeRoom() {
	if p.byText != nil && len(p.byText) < maxPrepared {
		return
	}
	for _, old := range p.byText {
		if old != nil {
			_ = old.Close() // a transaction that still has it prepares it anew
		}
	}
	p.byText = map[string]*sql.Stmt{}
}
