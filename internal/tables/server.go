package tables

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Session is what a connection sets, whatever the server's own defaults: each
// of those could change a value, hide rows or keep a stale snapshot.
var Session = []string{
	"time_zone='+00:00'",
	"sql_mode='STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'",
	"sql_select_limit=18446744073709551615",
	"sql_auto_is_null=0", "sql_big_selects=1", "sql_safe_updates=0", "sql_quote_show_create=1",
	"autocommit=1", "unique_checks=1",
}

// A Server is a pool of connections to one server.
type Server struct {
	DB *sql.DB
	// Label names it in messages, as "target db2:3306".
	Label   string
	MariaDB bool
	// Version is as in a versioned comment: 80403 for 8.4.3.
	Version   int
	MaxPacket int
	caseBlind bool // about the names of tables
}

// A Warner is set as a config's Logger, and is told how connecting falls short of what was asked.
type Warner func(message string)

// Print drops the driver's own log, which only repeats the errors that it returns.
func (Warner) Print(...any) {}

const defaultConnectTimeout = 15 * time.Second

// Connect opens a pool that keeps up to idle connections. settings add to Session.
//
// Where the server allows fewer connections than are asked for, statements wait
// their turn. There may be only one, so whoever holds a connection must not query the pool.
func Connect(ctx context.Context, role string, config *mysql.Config, idle int, settings ...string) (*Server, error) {
	config.InterpolateParams, config.MaxAllowedPacket = true, 0 // ask the server
	warn, listening := config.Logger.(Warner)
	if !listening {
		warn = func(string) {}
	}
	config.Timeout, config.Logger = cmp.Or(config.Timeout, defaultConnectTimeout), warn
	config.Params = map[string]string{}
	for _, setting := range append(settings, Session...) {
		name, value, _ := strings.Cut(setting, "=")
		config.Params[name] = value
	}
	s := &Server{Label: role + " " + config.Addr}
	if err := config.Apply(mysql.Charset("utf8mb4", ""), mysql.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	warnOfServer := func(message string) { warn(s.Label + " " + message) }
	connections := newPool(newLogin(config, warnOfServer).connect, config.ReadTimeout, warnOfServer)
	s.DB = connections.db
	s.DB.SetMaxIdleConns(idle)

	facts, err := s.Strings(ctx, SQL("SELECT VERSION(), @@max_allowed_packet, @@lower_case_table_names, @@max_user_connections, @@max_connections"))
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the %w", errors.Join(err, s.DB.Close()))
	}
	var major, minor, patch int
	_, _ = fmt.Sscanf(facts[0][0], "%d.%d.%d", &major, &minor, &patch) // a proxy may say anything
	s.Version, s.MariaDB = major*10000+minor*100+patch, strings.Contains(facts[0][0], "MariaDB")
	s.MaxPacket, _ = strconv.Atoi(facts[0][1])
	s.caseBlind = facts[0][2] != "0"
	for _, text := range facts[0][3:] {
		limit, _ := strconv.Atoi(text)
		if limit > 0 && limit <= fewConnections {
			connections.share()
		}
	}
	return s, nil
}

// Wrap puts the server's name before an error.
func (s *Server) Wrap(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, mysql.ErrInvalidConn) {
		return fmt.Errorf("%s: the connection was lost, or silent for longer than --timeout: %w", s.Label, err)
	}
	return fmt.Errorf("%s: %w", s.Label, err)
}

// Fold returns a table's name as the server tells it from others.
func (s *Server) Fold(n Name) Name {
	if s.caseBlind {
		return Name{strings.ToLower(n.Database), strings.ToLower(n.Table)}
	}
	return n
}

// A Link is a pool or one connection of it.
type Link interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// signature shows a DBA whose statement it is.
const signature = "/* syncpipe */ "

// Exec runs a statement.
func (s *Statement) Exec(ctx context.Context, link Link) error {
	_, err := link.ExecContext(ctx, signature+string(s.sql), s.args...)
	return err
}

// Query runs a statement and calls each for every row. A NULL cell is nil, and
// cells are valid only during the call, which must not wait for anything.
func (s *Statement) Query(ctx context.Context, link Link, each func(cells []sql.RawBytes) error) error {
	rows, err := link.QueryContext(ctx, signature+string(s.sql), s.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	cells, into := make([]sql.RawBytes, len(names)), make([]any, len(names))
	for i := range cells {
		into[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := each(cells); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Query runs a statement on any connection.
func (s *Server) Query(ctx context.Context, st *Statement, each func(cells []sql.RawBytes) error) error {
	err := st.Query(ctx, s.DB, each)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.Wrap(err)
}

// Strings returns a small result, with "" for NULL.
func (s *Server) Strings(ctx context.Context, st *Statement) ([][]string, error) {
	var rows [][]string
	err := s.Query(ctx, st, func(cells []sql.RawBytes) error {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// ErrorNumber returns the number of a server's error, or 0 for any other.
func ErrorNumber(err error) int {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return int(refusal.Number)
	}
	return 0
}
