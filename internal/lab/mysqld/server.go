// Package mysqld starts throwaway MariaDB and MySQL servers.
package mysqld

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/lab"
)

// User may do anything on a server that Start started.
const User = "lab"

// Password is User's on every server of this process. It is drawn anew each
// time, since anyone on the machine can reach the port.
var Password = sync.OnceValue(rand.Text)

// Options are what sets a server apart.
type Options struct {
	TimeZone string // an offset, as "+05:30"; the system's if empty
	// Certificates is a folder filled by lab.WriteCertificates. Without it
	// MariaDB and 5.7 offer no TLS, and later MySQLs a certificate of their own.
	Certificates string
	Log          Log
	Flags        []string // for mysqld; they override ours
}

// A Server is a running server and an account with all privileges on it.
type Server struct {
	Flavour        Flavour
	Addr           string // host:port
	Socket         string // empty for an existing server
	User, Password string

	process *lab.Server
	dir     string
	log     Log
}

// Start starts a server, which lives until Close or the end of ctx.
func Start(ctx context.Context, flavour Flavour, options Options) (*Server, error) {
	program, err := flavour.Program()
	if err != nil {
		return nil, err
	}
	// A folder of the caller's could be too deep for a socket's path.
	dir, err := os.MkdirTemp("", "mysqld-")
	if err != nil {
		return nil, err
	}
	s := &Server{Flavour: flavour, Socket: filepath.Join(dir, "socket"), User: User, Password: Password(), dir: dir, log: options.Log}
	if err := s.start(ctx, program, options); err != nil {
		return nil, errors.Join(fmt.Errorf("server %s: %w", flavour, err), s.Close())
	}
	return s, nil
}

// MySQL initialises root without a password.
// Each server makes its own accounts, so they stay out of its log.
const accounts = `SET sql_log_bin=0;
CREATE USER IF NOT EXISTS '%[1]s'@'%%' IDENTIFIED BY '%[2]s';
GRANT ALL ON *.* TO '%[1]s'@'%%' WITH GRANT OPTION;
DROP USER IF EXISTS 'root'@'localhost';
`

func (s *Server) start(ctx context.Context, program string, options Options) error {
	data, initFile := filepath.Join(s.dir, "data"), filepath.Join(s.dir, "init.sql")
	if err := s.Flavour.makeDataDir(ctx, program, data); err != nil {
		return err
	}
	if err := os.WriteFile(initFile, fmt.Appendf(nil, accounts, s.User, s.Password), 0o600); err != nil {
		return err
	}
	flags := append(s.Flavour.flags(data), "--bind-address="+lab.Loopback, "--socket="+s.Socket, "--tmpdir="+s.dir,
		"--init-file="+initFile, "--secure-file-priv="+s.dir, "--character-set-server=utf8mb4", "--max-connections=500")
	if options.Log != NoLog {
		flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == "--skip-log-bin" })
		flags = append(flags, options.Log.flags(s.Flavour)...)
	}
	if options.TimeZone != "" {
		flags = append(flags, "--default-time-zone="+options.TimeZone)
	}
	if options.Certificates != "" {
		tls, err := s.Flavour.tlsFlags(options.Certificates)
		if err != nil {
			return err
		}
		flags = append(flags, tls...)
	}
	var err error
	s.process, err = lab.Serve(ctx, filepath.Join(s.dir, "log"), func(port string) []string {
		return slices.Concat([]string{program}, flags, options.Flags, []string{"--port=" + port})
	})
	if err != nil {
		return err
	}
	s.Addr = net.JoinHostPort(lab.Loopback, strconv.Itoa(s.process.Port))
	return s.awaitLogin(ctx)
}

// awaitLogin is needed because a server listens before it has finished starting.
func (s *Server) awaitLogin(ctx context.Context) error {
	if _, err := s.version(ctx); err != nil {
		said, readErr := os.ReadFile(s.process.Log)
		return errors.Join(fmt.Errorf("%w: %s", err, said), readErr)
	}
	return nil
}

// Existing describes a server that someone else runs. It cannot be stopped.
func Existing(ctx context.Context, addr, user, password string) (*Server, error) {
	s := &Server{Flavour: MariaDB, Addr: addr, User: user, Password: password}
	version, err := s.version(ctx)
	if err != nil {
		return nil, fmt.Errorf("server %s: %w", addr, err)
	}
	if parts := strings.Split(version, "."); !strings.Contains(version, "MariaDB") && len(parts) > 1 {
		s.Flavour = Flavour(parts[0] + "." + parts[1])
	}
	return s, nil
}

func (s *Server) version(ctx context.Context) (version string, err error) {
	db, err := s.open("tcp", s.Addr, "") // the socket appears later than the port
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, "SELECT VERSION()").Scan(&version)
	return version, err
}

// Open returns a pool whose connections use the database, if one is named. They
// run at UTC, take several statements at once, and store id 0 and zero dates.
func (s *Server) Open(database string) (*sql.DB, error) {
	if s.Socket != "" {
		return s.open("unix", s.Socket, database)
	}
	return s.open("tcp", s.Addr, database)
}

func (s *Server) open(network, addr, database string) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName = network, addr, database
	if network == "tcp" && s.Flavour != MySQL57 { // whose TLS may be too old for the driver
		config.TLSConfig = "preferred"
	}
	config.User, config.Passwd = s.User, s.Password
	config.MultiStatements, config.Logger = true, &mysql.NopLogger{}
	config.Params = map[string]string{
		"time_zone": "'+00:00'",
		"sql_mode":  "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
	}
	if err := config.Apply(mysql.Charset("utf8mb4", ""), mysql.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// Stop kills the server, as a crash would. What was committed stays for Restart.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.Kill()
	}
}

// Restart stops the server if it runs, and starts it on the same port and data.
func (s *Server) Restart(ctx context.Context) error {
	if s.process == nil {
		return fmt.Errorf("server %s is not ours to restart", s.Addr)
	}
	s.Stop()
	if err := s.process.Restart(ctx); err != nil {
		return err
	}
	return s.awaitLogin(ctx)
}

// Close stops the server and removes its files.
func (s *Server) Close() error {
	s.Stop()
	return os.RemoveAll(s.dir)
}
