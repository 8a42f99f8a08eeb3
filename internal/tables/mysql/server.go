// Package mysql is a client for one MySQL or MariaDB server.
//
// The packages below it hold the rest of the SQL: reader has the finder's, and writer the repair's.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/login"
	"syncpipe/internal/tables/mysql/pool"
)

// SessionVariables are set on every connection, whatever the server's own defaults:
// each of those could change a value, hide rows or keep a stale snapshot.
var SessionVariables = []string{
	"time_zone='+00:00'",
	"sql_mode='STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'",
	"sql_select_limit=18446744073709551615",
	"sql_auto_is_null=0", "sql_big_selects=1", "sql_safe_updates=0", "sql_quote_show_create=1",
	"autocommit=1", "unique_checks=1",
}

const (
	defaultConnectTimeout = 15 * time.Second
	// fewConnections is a limit so low that the idle connections of our stages could use it up.
	fewConnections = 32
)

// A Config says how to reach a server. Package settings makes one.
type Config struct {
	Driver *mysqldriver.Config
	// MayNeedNoPassword says that the password may be meant for another account, so a login without it is tried too.
	MayNeedNoPassword bool
	// PasswordFrom names the place of a password that the user may not know is in use, or is "".
	PasswordFrom string
	// Warn is told how connecting falls short of what was asked.
	Warn func(message string)
	// Unlogged keeps all that is written out of the binary log.
	Unlogged bool
}

// A Server is a pool of connections to one server.
//
// Its methods run each statement on whichever connection is free. Work that
// needs the same connection throughout holds a Session.
type Server struct {
	// Label names it in messages, as "target db2:3306".
	Label string
	// Role is "source" or "target".
	Role    string
	MariaDB bool
	// Version is as in a versioned comment: 80403 for 8.4.3.
	Version int
	// MaxPacket is its max_allowed_packet.
	MaxPacket int
	// Timeout is how long it may be silent, and how long it is waited for as a replica.
	Timeout time.Duration

	db    *sql.DB
	login *login.Login
	// foldsNames says that lower_case_table_names is on.
	foldsNames bool
	// address is its host name, port and data directory, as it gives them itself.
	address [3]string
}

// Connect opens a pool that keeps up to idle connections. role is "source" or "target".
// Where the server allows fewer connections than are asked for, statements wait their turn.
func Connect(ctx context.Context, role string, config Config, idle int) (*Server, error) {
	driver, err := driverConfig(config.Driver)
	if err != nil {
		return nil, err
	}
	if config.Unlogged {
		driver.Params["sql_log_bin"] = "0"
	}
	s := &Server{Role: role, Label: role + " " + driver.Addr, Timeout: driver.ReadTimeout}
	warn := func(message string) { config.Warn(s.Label + " " + message) }
	s.login = login.New(driver, config.MayNeedNoPassword, warn)
	s.login.PasswordFrom = config.PasswordFrom
	connections := pool.New(pool.Options{
		Connect: s.login.Connect, IsOverLimit: isOverLimit, Patience: driver.ReadTimeout, Warn: warn,
	})
	s.db = connections.DB()
	s.db.SetMaxIdleConns(idle)

	hasFewConnections, err := s.readVariables(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the %w", errors.Join(err, s.db.Close()))
	}
	if hasFewConnections {
		connections.Share()
	}
	return s, nil
}

// driverConfig adds what our statements rely on to a copy of the user's settings.
func driverConfig(given *mysqldriver.Config) (*mysqldriver.Config, error) {
	config := given.Clone()
	config.InterpolateParams = true
	config.MaxAllowedPacket = 0 // the driver then asks the server
	config.Timeout = cmp.Or(config.Timeout, defaultConnectTimeout)
	config.Logger = &mysqldriver.NopLogger{} // its log only repeats the errors that it returns
	config.Params = map[string]string{}
	for _, variable := range SessionVariables {
		name, value, _ := strings.Cut(variable, "=")
		config.Params[name] = value
	}
	// The driver joins these into one SET. Its own option for the character set would cost each login a round trip.
	config.Params["NAMES utf8mb4, autocommit"] = config.Params["autocommit"]
	delete(config.Params, "autocommit")
	return config, config.Apply(mysqldriver.TinyInt1IsBool(false))
}

// readVariables fills in what the server says of itself.
func (s *Server) readVariables(ctx context.Context) (hasFewConnections bool, err error) {
	rows, err := s.Strings(ctx, SQL("SELECT VERSION(), @@max_allowed_packet, @@lower_case_table_names, @@max_user_connections, @@max_connections, @@hostname, @@port, @@datadir"))
	if err != nil {
		return false, err
	}
	version, maxPacket, lowerCaseNames, connectionLimits := rows[0][0], rows[0][1], rows[0][2], rows[0][3:5]
	s.address = [3]string(rows[0][5:])
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // a proxy may say anything
	s.Version = major*10000 + minor*100 + patch
	s.MariaDB = strings.Contains(version, "MariaDB")
	s.MaxPacket, _ = strconv.Atoi(maxPacket)
	s.foldsNames = lowerCaseNames != "0"
	return slices.ContainsFunc(connectionLimits, func(text string) bool {
		limit, _ := strconv.Atoi(text)
		return limit > 0 && limit <= fewConnections
	}), nil
}

// Close ends the connections. Every transaction has told its own outcome by then, so there is no error to report.
func (s *Server) Close() { _ = s.db.Close() }

// LimitStatements has statements wait their turn while so many are running.
func (s *Server) LimitStatements(n int) { s.db.SetMaxOpenConns(n) }

// Login returns a copy of the settings with which the server has let us in, for a connection of another kind.
func (s *Server) Login() *mysqldriver.Config { return s.login.Working() }

// Fold returns a table's name as the server tells it from others.
func (s *Server) Fold(n tables.Name) tables.Name {
	if s.foldsNames {
		return tables.Name{Database: strings.ToLower(n.Database), Table: strings.ToLower(n.Table)}
	}
	return n
}

// SameRelease reports whether two servers are of one kind and version.
func (s *Server) SameRelease(other *Server) bool {
	return s.MariaDB == other.MariaDB && s.Version == other.Version
}

// AnyConnection returns a Link that runs each statement on whichever connection is free.
func (s *Server) AnyConnection() Link { return s.db }

// Prepare prepares a statement for use in any Session. It fails rather than wait for a connection.
func (s *Server) Prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	return s.db.PrepareContext(ctx, text)
}

// QueryOn is Statement.Query with errors that name the server.
func (s *Server) QueryOn(ctx context.Context, link Link, st *Statement, each func(cells [][]byte) error) error {
	return s.explain(ctx, st.Query(ctx, link, each))
}

// Strings returns a small result, with "" for NULL.
func (s *Server) Strings(ctx context.Context, st *Statement) ([][]string, error) {
	return s.StringsOn(ctx, s.db, st)
}

// StringsOn is Strings on a given Link.
func (s *Server) StringsOn(ctx context.Context, link Link, st *Statement) ([][]string, error) {
	var rows [][]string
	err := s.QueryOn(ctx, link, st, func(cells [][]byte) error {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// explain is Wrap, but for a cancelled statement it tells why that was cancelled.
func (s *Server) explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.Wrap(err)
}

// Wrap puts the server's name before an error, unless that is nil.
func (s *Server) Wrap(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, mysqldriver.ErrInvalidConn) {
		return fmt.Errorf("%s: the connection was lost, or silent for longer than --timeout: %w", s.Label, err)
	}
	return fmt.Errorf("%s: %w", s.Label, s.explainReadOnly(err))
}
