package tables

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
)

// statementsOf reads `-f FILE`, or words of SQL.
func statementsOf(ts *testscript.TestScript, args []string) string {
	text := strings.Join(args, " ")
	if len(args) == 2 && args[0] == "-f" {
		text = ts.ReadFile(args[1])
	}
	database := tablesOf(ts).database
	return expandSeq(strings.NewReplacer("${DB}", database, "$DB", database).Replace(strings.TrimSpace(text)))
}

func cmdSQL(ts *testscript.TestScript, neg bool, args []string) {
	for _, s := range sidesOf(ts, args) {
		printed, err := querySQL(s.server, tablesOf(ts).database, statementsOf(ts, args[1:]))
		switch {
		case err != nil && neg:
			_, err = fmt.Fprintln(ts.Stderr(), err)
		case err != nil:
			ts.Fatalf("%s: %v", s.role, err)
		case neg:
			ts.Fatalf("the %s accepted the statements", s.role)
		default:
			_, err = io.WriteString(ts.Stdout(), printed)
		}
		ts.Check(err)
	}
}

func cmdAwait(ts *testscript.TestScript, args []string) {
	for _, s := range sidesOf(ts, args) {
		scenario.Eventually(ts, func() bool {
			printed, err := querySQL(s.server, tablesOf(ts).database, statementsOf(ts, args[1:]))
			ts.Check(err)
			return !slices.Contains([]string{"", "0\n", "NULL\n"}, printed)
		})
	}
}

func cmdAccount(ts *testscript.TestScript, args []string) {
	if len(args) < 3 {
		ts.Fatalf("usage: account SIDE VARIABLE PASSWORD [PRIVILEGES]")
	}
	s := scenario.Of(ts)
	name, privileges := tablesOf(ts).database+strings.ToLower(args[1]), "ALL"
	if len(args) > 3 {
		privileges = strings.Join(args[3:], " ")
	}
	ts.Setenv(args[1], name)
	password := strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(args[2])
	for _, side := range sidesOf(ts, args) {
		server := side.server
		ts.Check(execSQL(server, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'; GRANT %s ON %s.* TO %[1]s", name, password, privileges, tablesOf(ts).database)))
		if !side.private {
			ts.Defer(func() {
				if err := execSQL(server, "DROP USER "+name); err != nil {
					s.T.Fatal(err)
				}
			})
		}
	}
}

// A session is a connection that lasts from one line of a script to another.
type session struct {
	run     func(statements string) (string, error)
	close   func()
	pending chan error // the outcome of statements that were started with -start
}

func openSession(ts *testscript.TestScript, s *side) *session {
	db, err := s.server.Open(tablesOf(ts).database)
	ts.Check(err)
	ctx, cancel := context.WithTimeout(context.Background(), harness.Hung)
	ts.Defer(cancel)
	conn, err := db.Conn(ctx)
	ts.Check(err)
	run := func(statements string) (string, error) { return printRows(conn.QueryContext(ctx, statements)) }
	id, err := run("SELECT CONNECTION_ID()")
	ts.Check(err)
	server := s.server
	return &session{run: run, close: func() {
		// A server doesn't notice that the client of a waiting statement has gone.
		// Each of these fails if the connection was lost already.
		_ = execSQL(server, "KILL "+id)
		_, _ = conn.Close(), db.Close()
	}}
}

func cmdSession(ts *testscript.TestScript, args []string) {
	if len(args) < 3 || args[0] == "both" {
		ts.Fatalf("usage: session source|target NAME [-start] SQL... | -wait | -end")
	}
	sessions, name := tablesOf(ts).sessions, args[0]+" "+args[1]
	if sessions[name] == nil {
		sessions[name] = openSession(ts, sidesOf(ts, args)[0])
		ts.Defer(sessions[name].close)
	}
	switch s := sessions[name]; {
	case args[2] == "-end":
		s.close()
		delete(sessions, name)
	case (args[2] == "-wait") != (s.pending != nil):
		ts.Fatalf("-wait or -end must follow -start")
	case args[2] == "-wait":
		ts.Check(<-s.pending)
		s.pending = nil
	case args[2] == "-start":
		statements, pending := statementsOf(ts, args[3:]), make(chan error, 1)
		s.pending = pending
		go func() {
			_, err := s.run(statements)
			pending <- err
		}()
	default:
		printed, err := s.run(statementsOf(ts, args[2:]))
		ts.Check(err)
		_, err = io.WriteString(ts.Stdout(), printed)
		ts.Check(err)
	}
}
