package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// Answers reports whether the server can still be reached.
func (s *Server) Answers(ctx context.Context) bool {
	_, err := s.Strings(ctx, SQL("SELECT 1"))
	return err == nil
}

// Status returns a global status variable, under its name as the server spells it.
func (s *Server) Status(ctx context.Context, variable string) (name, value string, err error) {
	rows, err := s.Strings(ctx, SQL("SHOW GLOBAL STATUS WHERE LOWER(Variable_name)=LOWER(").Bind(variable).Add(")"))
	if err != nil {
		return "", "", err
	}
	if len(rows) == 0 {
		return "", "", fmt.Errorf("%s has no status variable %q", s.Label, variable)
	}
	return rows[0][0], rows[0][1], nil
}

// SameServer reports whether two addresses lead to one server.
//
// Host name, port and data directory can disprove it, but not prove it, for clones share them all. So it reads
// the counter UUID_SHORT from the two in turn: only on one server does that rise every time.
func SameServer(ctx context.Context, a, b *Server) (bool, error) {
	if a.address != b.address {
		return false, nil
	}
	var lastCounter uint64
	var lastIdentity []string
	for turn, server := range []*Server{a, b, a, b, a, b, a, b} {
		rows, err := server.Strings(ctx, SQL("SELECT UUID_SHORT(), @@hostname, @@port, @@datadir"))
		if err != nil {
			return false, err
		}
		counter, _ := strconv.ParseUint(rows[0][0], 10, 64)
		identity := rows[0][1:]
		continues := counter > lastCounter && slices.Equal(identity, lastIdentity)
		if turn > 0 && !continues {
			return false, nil
		}
		lastCounter, lastIdentity = counter, identity
	}
	return true, nil
}
