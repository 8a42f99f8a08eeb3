package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/tables/mysql"
)

// A Role is what replication means for one who writes to a server. The zero Role is that of a server that is no replica.
type Role struct {
	Replica bool
	// Doubt says why a server that doesn't count as a replica may be one, or is "".
	Doubt string
	// Trouble says why one of its channels doesn't run, or is "".
	Trouble string
	// Logs says that the replica has a binary log, in which a write would be a transaction that its source lacks.
	Logs bool
	// StopsIfLogged says that such a transaction would stop replication.
	StopsIfLogged bool
	// HasReplicas says that others read its log. It is false if the account can't tell, and then MayHaveReplicas is true.
	HasReplicas, MayHaveReplicas bool
}

// ReadRole asks a server for its Role.
func ReadRole(ctx context.Context, server *mysql.Server) (Role, error) {
	channels, visible, err := readChannels(ctx, server)
	role := Role{Replica: len(channels) > 0}
	if err == nil && !visible {
		role.Replica, err = seemsToReplicate(ctx, server)
	}
	if err == nil && !visible && !role.Replica {
		return readDoubt(ctx, server)
	}
	if err != nil || !role.Replica {
		return Role{}, err
	}
	for _, c := range channels {
		role.Trouble = cmp.Or(role.Trouble, c.trouble())
	}
	variables, err := readVariables(ctx, server)
	role.Logs = variables["log_bin"] == "ON"
	if err != nil || !role.Logs {
		return role, err
	}
	// MariaDB would give our transaction the number that the source gives its next, and then refuse to log that one.
	if variables["gtid_strict_mode"] == "ON" && variables["log_replica_updates"] == "ON" {
		replicated, err := readReplicated(ctx, server)
		if err != nil {
			return role, err
		}
		role.StopsIfLogged = len(replicated) == 0 || replicated.hasDomain(variables["gtid_domain_id"])
	}
	replicas, listed, err := readReplicas(ctx, server)
	if err != nil {
		return role, err
	}
	readers, err := logReaders(ctx, server)
	role.HasReplicas = len(replicas)+len(readers) > 0
	role.MayHaveReplicas = !listed && !role.HasReplicas
	return role, err
}

// readDoubt doesn't take others' transactions for proof. A promoted replica has them too, and must log its writes.
func readDoubt(ctx context.Context, server *mysql.Server) (Role, error) {
	replicated, err := readReplicated(ctx, server)
	if err != nil || len(replicated) == 0 {
		return Role{}, err
	}
	return Role{Doubt: fmt.Sprintf("%s has transactions of another server, and the account needs %s to see if it is a replica", server.Label, statusPrivilege(server))}, nil
}

// ApplyReceived returns once a replica has applied all that it has received by now, and fails at its timeout.
// It passes over the channels that the account may not see, and those that an error has stopped, which a write may be meant to mend.
func ApplyReceived(ctx context.Context, server *mysql.Server) error {
	received := map[string]LogPosition{}
	isBehind := func(c channel) bool {
		wanted := received[c.name()]
		return c.fields["last_sql_error"] == "" && wanted.File != "" && !c.applied().Reaches(wanted)
	}
	err := poll(ctx, server.Timeout, pollInterval, func() (bool, error) {
		channels, _, err := readChannels(ctx, server)
		for _, c := range channels {
			if _, known := received[c.name()]; !known {
				received[c.name()] = c.received()
			}
			if isBehind(c) && !c.isApplying() {
				return false, fmt.Errorf("%s: %s, with changes left to apply that a write could collide with; get it running first", server.Label, c.trouble())
			}
		}
		return !slices.ContainsFunc(channels, isBehind), err
	})
	if errors.Is(err, errTimeout) {
		return fmt.Errorf("%s has not applied what it has received within %s; let it catch up, or raise --timeout", server.Label, server.Timeout)
	}
	return err
}
