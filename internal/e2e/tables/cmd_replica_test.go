package tables

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab/mysqld"
)

// A replicaPair is a source, and a target that replicates from it. It is asked with none of the product's code.
type replicaPair struct {
	source, target *mysqld.Server
	log            mysqld.Log
	// marks counts the calls of mark.
	marks int
}

func (p *replicaPair) onTarget(statements string) error {
	return execSQL(p.target, p.target.Flavour.Spell(statements))
}

// delay stops only the thread that applies, since stopping both would discard the relay log.
func (p *replicaPair) delay(seconds string) error {
	if p.target.Flavour == mysqld.MariaDB { // which needs both stopped
		return p.onTarget("STOP REPLICA; CHANGE REPLICATION SOURCE TO SOURCE_DELAY=" + seconds + "; START REPLICA")
	}
	return p.onTarget("STOP REPLICA SQL_THREAD FOR CHANNEL ''; CHANGE REPLICATION SOURCE TO SOURCE_DELAY=" + seconds + " FOR CHANNEL ''; START REPLICA FOR CHANNEL ''")
}

// targetReceives reports whether the target is connected again, and so gets what is written next at once.
func (p *replicaPair) targetReceives() bool {
	found, err := querySQL(p.target, "", "SELECT 1 FROM information_schema.PROCESSLIST WHERE state LIKE 'Waiting for % to send event'")
	return err == nil && found != ""
}

// targetHasReceived reports whether the target has read the source's log to its end, applied or not.
func (p *replicaPair) targetHasReceived() bool {
	end, sourceErr := querySQL(p.source, "", p.source.Flavour.Spell("SHOW BINARY LOG STATUS"))
	status, targetErr := querySQL(p.target, "", p.target.Flavour.Spell("SHOW REPLICA STATUS"))
	fileAndOffset := regexp.MustCompile(`^\S+ \d+ `).FindString(end)
	return sourceErr == nil && targetErr == nil && fileAndOffset != "" && strings.Contains(status, fileAndOffset)
}

// targetIsBehind reports whether the target admits to a lag, which it counts in whole seconds.
func (p *replicaPair) targetIsBehind() bool {
	db, err := p.target.Open("")
	if err != nil {
		return false
	}
	defer db.Close()
	rows, err := db.QueryContext(context.Background(), p.target.Flavour.Spell("SHOW REPLICA STATUS"))
	if err != nil {
		return false
	}
	defer rows.Close()
	names, err := rows.Columns()
	lag := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "Seconds_Behind_") })
	if err != nil || lag < 0 || !rows.Next() || rows.Err() != nil {
		return false
	}
	cells, err := scanCells[sql.NullString](rows)
	return err == nil && cells[lag].Valid && cells[lag].String != "0"
}

// mark writes to the source, and returns a test of whether that has reached the target.
func (p *replicaPair) mark() (hasArrived func() bool, err error) {
	p.marks++
	name := fmt.Sprintf("mark%d", p.marks)
	return func() bool {
		found, err := querySQL(p.target, "", "SHOW DATABASES LIKE '"+name+"'")
		return err == nil && found != ""
	}, execSQL(p.source, "CREATE DATABASE "+name)
}

// checkNothingErrant fails if the target's log has a transaction that started there.
func (p *replicaPair) checkNothingErrant() error {
	id, idErr := querySQL(p.target, "", "SELECT @@server_id")
	events, err := querySQL(p.target, "", "SHOW BINLOG EVENTS")
	own := regexp.MustCompile(`(?m)^\S+ \d+ (Gtid|Anonymous_Gtid|Query) ` + strings.TrimSpace(id) + ` .*`)
	if event := own.FindString(events); event != "" {
		return fmt.Errorf("the replica has logged a transaction of its own: %s", event)
	}
	return errors.Join(idErr, err)
}

func cmdReplica(ts *testscript.TestScript, args []string) {
	tables := tablesOf(ts)
	if len(args) == 0 {
		ts.Fatalf("usage: replica gtid|files [through] [FLAG...], once; then replica VERB")
	}
	if tables.replication == nil {
		tables.replication = startReplication(ts, args)
		return
	}
	switch p := tables.replication; args[0] {
	case "delay":
		ts.Check(p.delay(args[1]))
		scenario.Eventually(ts, p.targetReceives)
	case "stop", "start":
		ts.Check(p.onTarget(args[0] + " REPLICA"))
	case "received":
		scenario.Eventually(ts, p.targetHasReceived)
	case "behind":
		scenario.Eventually(ts, p.targetIsBehind)
	case "caught-up":
		p.awaitTarget(ts)
	case "clean":
		p.awaitTarget(ts)
		ts.Check(p.checkNothingErrant())
	case "leaf":
		leaf := p.startExtra(ts, "LEAF")
		ts.Check(leaf.Follow(context.Background(), p.target, mysqld.Replication{}))
		scenario.Eventually(ts, func() bool { return execSQL(leaf, "USE "+tables.database) == nil })
	case "other":
		ts.Check(p.target.Follow(context.Background(), p.startExtra(ts, "OTHER"), mysqld.Replication{Channel: "other"}))
	case "drift":
		_, err := querySQL(p.target, tables.database, "SET sql_log_bin=0;"+statementsOf(ts, args[1:]))
		ts.Check(err)
	default:
		ts.Fatalf("a replica cannot %q", args[0])
	}
}

func (p *replicaPair) awaitTarget(ts *testscript.TestScript) {
	hasArrived, err := p.mark()
	ts.Check(err)
	scenario.Eventually(ts, hasArrived)
}

func startReplication(ts *testscript.TestScript, args []string) *replicaPair {
	log, known := map[string]mysqld.Log{"gtid": mysqld.GTIDLog, "files": mysqld.PlainLog}[args[0]]
	if !known {
		ts.Fatalf("want gtid or files")
	}
	flags := args[1:]
	through := len(flags) > 0 && flags[0] == "through"
	if through {
		flags = flags[1:]
	}
	tables := tablesOf(ts)
	source, target := tables.sides["source"], tables.sides["target"]
	source.startPrivate(ts, log, nil)
	target.startPrivate(ts, log, flags)
	p := &replicaPair{source: source.server, target: target.server, log: log}
	// The target gets its database from the source, and starts with an empty log.
	reset := "RESET BINARY LOGS AND GTIDS"
	if p.target.Flavour == mysqld.MariaDB || p.target.Flavour == mysqld.MySQL57 {
		reset = "RESET MASTER"
	}
	ts.Check(execSQL(p.target, "DROP DATABASE "+tables.database+";"+reset))
	upstream := p.source
	if through {
		upstream = p.startExtra(ts, "MIDDLE")
		ts.Check(upstream.Follow(context.Background(), p.source, mysqld.Replication{}))
	}
	ts.Check(p.target.Follow(context.Background(), upstream, mysqld.Replication{}))
	scenario.Eventually(ts, func() bool { return execSQL(p.target, "USE "+tables.database) == nil })
	return p
}

// startExtra starts a further server, and puts its address in a variable.
func (p *replicaPair) startExtra(ts *testscript.TestScript, variable string) *mysqld.Server {
	server, err := mysqld.Start(context.Background(), p.target.Flavour, mysqld.Options{Log: p.log})
	ts.Check(err)
	ts.Defer(func() { ts.Check(server.Close()) })
	ts.Setenv(variable, server.Addr)
	return server
}
