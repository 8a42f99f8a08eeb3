package writer

import (
	"context"
	"strings"
	"time"

	"syncpipe/internal/tables/mysql"
)

// A definitionStamp stands for a server's definitions and privileges at the start of a round.
type definitionStamp struct {
	counts string
	// expires is there because a statement is counted when it begins, and the counts start anew with the server.
	expires time.Time
}

const stampLife = 10 * time.Second

// Settle ends a round. Every transaction has committed its own work.
func (t *Target) Settle() error {
	t.census.forget()
	t.hasRounds.Store(true)
	return nil
}

// Redefined reports whether a definition or a privilege may have changed since the last call.
func (t *Target) Redefined(ctx context.Context) bool {
	counts := t.countDefiningStatements(ctx)
	if counts != "" && counts == t.stamp.counts && time.Now().Before(t.stamp.expires) {
		return false
	}
	if counts == "" || counts != t.stamp.counts {
		t.keys.forget()
	}
	t.stamp = definitionStamp{counts: counts, expires: time.Now().Add(stampLife)}
	t.grants.Store(nil)
	return true
}

// countDefiningStatements returns "" if the server won't tell. It takes no privilege.
func (t *Target) countDefiningStatements(ctx context.Context) string {
	var counts strings.Builder
	err := mysql.SQL("SHOW GLOBAL STATUS LIKE 'Com%'").Query(ctx, t.server.AnyConnection(), func(cells [][]byte) error {
		verb, _, _ := strings.Cut(strings.TrimPrefix(string(cells[0]), "Com_"), "_")
		switch verb {
		case "alter", "create", "drop", "rename", "grant", "revoke", "flush":
			counts.Write(cells[1])
			counts.WriteByte(' ')
		}
		return nil
	})
	if err != nil {
		return ""
	}
	return counts.String()
}

// Redefined is always true for a script, which itself changes what it knows.
func (s *Script) Redefined(ctx context.Context) bool {
	s.target.Redefined(ctx)
	return true
}
