// Package replication finds out which server replicates from which, and waits for replicas.
//
// It only reads. Where the account may not ask, it goes by what any account can see.
package replication

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"syncpipe/internal/tables/mysql"
)

// The releases of MySQL that have respelled the statements.
const (
	saysReplica   = 80022
	saysBinaryLog = 80200
)

// A fields is a row of a SHOW statement, under names in lower case that say "source" and "replica".
type fields map[string]string

var newWords = strings.NewReplacer("master", "source", "slave", "replica")

func respell(name string) string { return newWords.Replace(strings.ToLower(name)) }

func (f fields) number(name string) uint64 {
	n, _ := strconv.ParseUint(f[name], 10, 64) // a missing field counts as 0
	return n
}

// show returns visible=false if the account may not run the statement, or a proxy doesn't know it.
func show(ctx context.Context, server *mysql.Server, statement string) (rows []fields, visible bool, err error) {
	named, err := server.NamedRows(ctx, statement)
	if isRefused(err) {
		return nil, false, nil
	}
	for _, row := range named {
		respelled := fields{}
		for name, value := range row {
			respelled[respell(name)] = value
		}
		rows = append(rows, respelled)
	}
	return rows, err == nil, err
}

// isRefused leaves out errors such as a shutdown, which must not pass for "no replica".
func isRefused(err error) bool { return err != nil && !mysql.IsTransient(err) }

// showValues returns what SHOW GLOBAL VARIABLES or STATUS has of some names. It lacks those that the server doesn't know.
func showValues(ctx context.Context, server *mysql.Server, kind string, names ...string) (fields, error) {
	rows, _, err := show(ctx, server, "SHOW GLOBAL "+kind+" WHERE Variable_name IN ('"+strings.Join(names, "','")+"')")
	values := fields{}
	for _, row := range rows {
		values[respell(row["variable_name"])] = row["value"]
	}
	return values, err
}

func readVariables(ctx context.Context, server *mysql.Server) (fields, error) {
	return showValues(ctx, server, "VARIABLES", "server_id", "server_uuid", "port", "read_only", "log_bin", "log_slave_updates",
		"gtid_mode", "gtid_strict_mode", "gtid_domain_id")
}

// statusPrivilege names what an account needs to see a replica's channels.
func statusPrivilege(server *mysql.Server) string {
	if server.MariaDB && server.Version >= 100509 {
		return "SLAVE MONITOR"
	}
	return "REPLICATION CLIENT"
}

// A channel is a replica's connection to one upstream server.
type channel struct{ fields }

func readChannels(ctx context.Context, server *mysql.Server) (channels []channel, visible bool, err error) {
	statement := "SHOW REPLICA STATUS"
	if server.MariaDB {
		statement = "SHOW ALL SLAVES STATUS"
	} else if server.Version < saysReplica {
		statement = "SHOW SLAVE STATUS"
	}
	rows, visible, err := show(ctx, server, statement)
	for _, row := range rows {
		// Group replication has channels too, but its members are no replicas: each must log its writes.
		c := channel{row}
		if !strings.HasPrefix(c.name(), "group_replication_") {
			channels = append(channels, c)
		}
	}
	return channels, visible, err
}

func (c channel) name() string { return c.fields["channel_name"] + c.fields["connection_name"] }

func (c channel) upstream() string {
	return net.JoinHostPort(c.fields["source_host"], c.fields["source_port"])
}

// received is how far the replica has fetched the upstream log, and applied how far it has carried it out.
func (c channel) received() LogPosition {
	return LogPosition{File: c.fields["source_log_file"], Offset: c.number("read_source_log_pos")}
}

func (c channel) applied() LogPosition {
	return LogPosition{File: c.fields["relay_source_log_file"], Offset: c.number("exec_source_log_pos")}
}

func (c channel) isApplying() bool { return c.fields["replica_sql_running"] == "Yes" }

// isStopped is false for a channel that is trying to connect.
func (c channel) isStopped() bool { return !c.isApplying() || c.fields["replica_io_running"] == "No" }

// trouble says why the channel is not running, or is "".
func (c channel) trouble() string {
	from := "replication from " + c.upstream()
	switch sqlError, ioError := c.fields["last_sql_error"], c.fields["last_io_error"]; {
	case sqlError != "" && !c.isApplying():
		return fmt.Sprintf("%s is broken (error %s: %s)", from, c.fields["last_sql_errno"], sqlError)
	case ioError != "" && c.fields["replica_io_running"] != "Yes":
		return fmt.Sprintf("%s is broken (error %s: %s)", from, c.fields["last_io_errno"], ioError)
	case c.isStopped():
		return from + " is stopped"
	}
	return ""
}

// filters lists the rules by which the channel leaves out or redirects changes.
func (c channel) filters() []string {
	var rules []string
	for name := range strings.FieldsSeq(`do_db ignore_db do_table ignore_table wild_do_table wild_ignore_table
		rewrite_db ignore_server_ids do_domain_ids ignore_domain_ids`) {
		if value := c.fields["replicate_"+name]; value != "" {
			rules = append(rules, "replicate_"+name+"="+value)
		}
	}
	return rules
}

// seemsToReplicate is for an account that may not see the channels. MySQL tells such
// an account nothing outright, so there it goes by traces, and can miss a replica.
func seemsToReplicate(ctx context.Context, server *mysql.Server) (bool, error) {
	status, err := showValues(ctx, server, "STATUS", "Slaves_running", "Slave_running",
		"Com_slave_start", "Com_slave_stop", "Com_replica_start", "Com_replica_stop")
	if err != nil || server.MariaDB {
		return status.number("replicas_running") > 0 || status["replica_running"] == "ON", err
	}
	if status.number("com_replica_start") > status.number("com_replica_stop") {
		return true, nil
	}
	variables, err := readVariables(ctx, server)
	if err != nil || variables["read_only"] != "ON" {
		return false, err
	}
	replicated, err := readReplicated(ctx, server)
	return len(replicated) > 0, err
}

// readReplicated returns the transactions that a server has from others, by replication or with a dump. Any account may see them.
func readReplicated(ctx context.Context, server *mysql.Server) (gtidSet, error) {
	if server.MariaDB {
		return readSet(ctx, server, "@@global.gtid_slave_pos")
	}
	applied, err := readApplied(ctx, server)
	if err != nil || len(applied) == 0 {
		return nil, err
	}
	variables, err := readVariables(ctx, server)
	delete(applied, variables["server_uuid"])
	return applied, err
}

// readReplicas lists the replicas that are connected to a server.
func readReplicas(ctx context.Context, server *mysql.Server) (replicas []fields, visible bool, err error) {
	if server.MariaDB || server.Version < saysReplica {
		return show(ctx, server, "SHOW SLAVE HOSTS")
	}
	return show(ctx, server, "SHOW REPLICAS")
}

// pollInterval is short because the sooner a row is read after the wait, the likelier it is to be as the source had it.
const pollInterval = 25 * time.Millisecond

var errTimeout = errors.New("--timeout has passed")

// poll calls isDone until that says yes or fails. It returns errTimeout once the timeout has passed, unless that is 0.
func poll(ctx context.Context, timeout, interval time.Duration, isDone func() (bool, error)) error {
	for start := time.Now(); ; {
		done, err := isDone()
		if done || err != nil {
			return err
		}
		if timeout > 0 && time.Since(start) >= timeout {
			return errTimeout
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
