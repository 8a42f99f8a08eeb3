// Package settings works out how to connect to a server.
// What the command was given ranks above .mylogin.cnf, that above my.cnf, and MYSQL_PWD comes last.
package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"

	"syncpipe/internal/tables/mysql"
)

// A Terminal asks the user and warns them.
type Terminal struct {
	AskSecret func(ctx context.Context, prompt string) (string, error)
	Warn      func(message string)
}

// A Password is given as text, or is to be asked for. The zero Password is not given.
type Password struct {
	Text       string
	Given, Ask bool
}

// Options are what a command was given. my.cnf fills in those that are empty.
type Options struct {
	User     string
	Password Password
	// TargetUser is the account on the target, if another. It doesn't inherit Password.
	TargetUser     string
	TargetPassword Password
	// AskTargetAnew asks for the target's password even if the source's account has the same name.
	AskTargetAnew bool

	// DefaultsFile is read in place of ~/.my.cnf.
	DefaultsFile string
	// GroupSuffix has [clientSUFFIX] read too.
	GroupSuffix string
	// LoginPath has .mylogin.cnf read, and names one more group there. TargetLoginPath, if set, replaces it for the target.
	LoginPath, TargetLoginPath string
	// Charset only draws a warning if it is not UTF-8.
	Charset string
	// TLS holds for both sides, except where TargetTLS says otherwise.
	TLS, TargetTLS TLS
	// Timeout is how long a server may be silent.
	Timeout time.Duration
}

// Settings are the Options together with my.cnf.
type Settings struct {
	options        Options
	source, target side
	terminal       Terminal
	warned         map[string]bool
	// typedPasswords holds the answers by account, so that each is asked for once.
	typedPasswords map[string]string
}

// Load reads my.cnf and .mylogin.cnf.
func Load(options Options, terminal Terminal) (*Settings, error) {
	s := &Settings{options: options, terminal: terminal, warned: map[string]bool{}, typedPasswords: map[string]string{}}
	files, err := readOptionFiles(options, s.warn)
	if err != nil {
		return nil, err
	}
	newSide := func(loginPath string, own TLS) side {
		return side{client: files.settingsFor(loginPath, s.warn), loginGroups: files.groups(loginPath), shared: options.TLS, own: own, warn: s.warn}
	}
	s.source, s.target = newSide(options.LoginPath, TLS{}), newSide(cmp.Or(options.TargetLoginPath, options.LoginPath), options.TargetTLS)
	if options.Charset != "" {
		s.checkCharset("--charset", options.Charset)
	} else if o, given := s.source.client["default-character-set"]; given {
		s.checkCharset(o.Place+": "+o.Name, o.Value)
	}
	return s, nil
}

// warn says a thing once, though it may hold for both servers.
func (s *Settings) warn(message string) {
	if !s.warned[message] {
		s.warned[message] = true
		s.terminal.Warn(message)
	}
}

func (s *Settings) checkCharset(setting, charset string) {
	if !strings.HasPrefix(strings.ToLower(charset), "utf8") {
		s.warn(setting + " " + charset + " is ignored: text travels as utf8mb4, and each column keeps its own character set")
	}
}

// Source returns how to connect to the source.
func (s *Settings) Source(ctx context.Context, address string) (mysql.Config, error) {
	return s.config(ctx, s.source, address, s.user(s.source), cmp.Or(s.options.Password, s.source.client.password()))
}

// Target returns how to connect to the target.
func (s *Settings) Target(ctx context.Context, address string) (mysql.Config, error) {
	account, password := s.options.TargetUser, s.options.TargetPassword
	inFiles, hasOwnLogin := s.target.client, s.options.TargetLoginPath != ""
	if account == "" && hasOwnLogin && s.target.fromLoginPath("user") {
		account = inFiles["user"].Value
	}
	if hasOwnLogin && s.target.fromLoginPath("password") {
		password = cmp.Or(password, inFiles.password())
	}
	switch account {
	case "":
		account, password = s.user(s.target), cmp.Or(password, s.options.Password, inFiles.password())
	case inFiles["user"].Value:
		password = cmp.Or(password, inFiles.password())
	}
	if s.options.AskTargetAnew {
		delete(s.typedPasswords, account)
		s.options.AskTargetAnew = false // the target's replicas take the same password
	}
	return s.config(ctx, s.target, address, account, password)
}

// user falls back on the login name, as the mysql client does.
func (s *Settings) user(of side) string {
	if name := cmp.Or(s.options.User, of.client["user"].Value); name != "" {
		return name
	}
	me, err := user.Current()
	if err != nil {
		return ""
	}
	return me.Username
}

func (g clientGroup) password() Password {
	o, given := g["password"]
	return Password{Text: o.Value, Given: given, Ask: o.Bare}
}

func (s *Settings) config(ctx context.Context, of side, address, account string, password Password) (mysql.Config, error) {
	network, where, err := of.locate(address)
	if err != nil {
		return mysql.Config{}, err
	}
	config := mysqldriver.NewConfig()
	config.Net, config.Addr = network, where
	config.ReadTimeout, config.WriteTimeout = s.options.Timeout, s.options.Timeout
	if err := errors.Join(of.tune(config), of.secure(config)); err != nil {
		return mysql.Config{}, err
	}
	of.warnOfOverruledLogin(account, where)
	isGuess := password == Password{}
	if isGuess {
		password.Text = os.Getenv("MYSQL_PWD")
	}
	from := ""
	switch {
	case password.Text == "":
	case isGuess:
		from = "MYSQL_PWD"
	case password == of.client.password():
		from = of.client["password"].Place
	}
	config.User, config.Passwd = account, password.Text
	if password.Ask {
		config.Passwd, err = s.askPassword(ctx, account, address)
	}
	return mysql.Config{Driver: config, MayNeedNoPassword: isGuess, PasswordFrom: from, Warn: s.terminal.Warn}, err
}

func (s *Settings) askPassword(ctx context.Context, account, address string) (string, error) {
	if typed, known := s.typedPasswords[account]; known {
		return typed, nil
	}
	typed, err := s.terminal.AskSecret(ctx, "password for "+account+" at "+address)
	if err != nil {
		return "", err
	}
	s.typedPasswords[account] = typed
	return typed, nil
}

// locate reads host, host:port or a socket's path.
func (s side) locate(address string) (network, where string, err error) {
	namesAccount := strings.Contains(address, "@") && !strings.HasPrefix(address, "/")
	if namesAccount || strings.Contains(address, "://") {
		return "", "", errors.New("a server is host, host:port or a socket's path; give the account with -u and -p")
	}
	if strings.Contains(address, "/") {
		return "unix", address, nil
	}
	socket, protocol := s.client["socket"].Value, s.client["protocol"]
	wantsTCP := strings.EqualFold(protocol.Value, "tcp")
	if address == "localhost" && socket != "" && !wantsTCP {
		return "unix", socket, nil
	}
	if protocol.Value != "" && !wantsTCP {
		s.warn(protocol.Place + ": protocol is ignored for " + address + ", which is reached by TCP; for a socket, give its path as the server")
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), cmp.Or(s.client["port"].Value, "3306")
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" {
		return "", "", fmt.Errorf("want a server as host, host:port or a socket's path, got %q with port %q", address, port)
	}
	return "tcp", net.JoinHostPort(host, port), nil
}
