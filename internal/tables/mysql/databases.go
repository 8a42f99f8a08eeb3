package mysql

import (
	"context"
	"slices"
	"strings"
)

// systemDatabases describe or run one server, and would do harm on another.
var systemDatabases = []string{"information_schema", "mysql", "performance_schema", "sys"}

// UserDatabases lists the databases that the account can see, other than the server's own.
func (s *Server) UserDatabases(ctx context.Context) ([]string, error) {
	rows, err := s.Strings(ctx, SQL("SHOW DATABASES"))
	var names []string
	for _, row := range rows {
		if !slices.Contains(systemDatabases, strings.ToLower(row[0])) {
			names = append(names, row[0])
		}
	}
	return names, err
}
