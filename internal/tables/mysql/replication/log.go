package replication

import (
	"context"
	"fmt"
	"strings"

	"syncpipe/internal/tables/mysql"
)

// LogOmissions says which changes a server keeps out of its binary log and what would mend that, or returns "".
func LogOmissions(ctx context.Context, server *mysql.Server) (string, error) {
	status, err := readLogStatus(ctx, server)
	if err != nil {
		return "", err
	}
	// Any filter counts, since a statement is judged by its session's database, whatever tables it names.
	if filters := status.filters(); len(filters) > 0 {
		return fmt.Sprintf("filters its binary log (%s); start it without that", strings.Join(filters, ", ")), nil
	}
	variables, err := showValues(ctx, server, "VARIABLES", "log_slave_updates", "log_replica_updates", "wsrep_on")
	if err != nil || variables["log_replica_updates"] == "ON" {
		return "", err
	}
	role, err := ReadRole(ctx, server)
	switch {
	case role.Replica || variables["wsrep_on"] == "ON":
		return "doesn't log what it replicates; start it with log_slave_updates", err
	case role.Doubt != "":
		return "may be a replica that doesn't log what it replicates; grant the account " + statusPrivilege(server), err
	}
	return "", err
}

// FeedDatabase is the default database of our own connections that read a binary log. It tells them from replicas, which have none.
const FeedDatabase = "information_schema"
