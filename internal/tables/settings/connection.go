package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/cli"
	"syncpipe/internal/tables"
)

// A Terminal asks the user and warns them.
type Terminal struct {
	AskSecret func(ctx context.Context, prompt string) (string, error)
	Warn      func(message string)
}

// Settings are the flags with my.cnf read.
type Settings struct {
	flags    Flags
	client   clientGroup
	warned   map[string]bool
	terminal Terminal
	asked    map[string]string // by account, so that each is asked for once
}

// Load reads my.cnf.
func (f *Flags) Load(terminal Terminal) (*Settings, error) {
	s := &Settings{flags: *f, warned: map[string]bool{}, terminal: terminal, asked: map[string]string{}}
	home, _ := os.UserHomeDir()
	path := cmp.Or(f.DefaultsFile, filepath.Join("/", home, ".my.cnf"))
	options, err := myCNF.read(path)
	if _, missing := os.Stat(path); err != nil && (f.DefaultsFile != "" || missing == nil) {
		return nil, fmt.Errorf("cannot read the defaults file: %w", err)
	}
	for _, warning := range f.warnings {
		s.warn(warning)
	}
	s.client = readClientGroup(options, s.warn)
	if f.Charset != "" {
		s.checkCharset("--charset", f.Charset)
	} else if o, given := s.client["default-character-set"]; given {
		s.checkCharset(o.place+": "+o.name, o.value)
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

// Source returns the driver's settings for the source.
func (s *Settings) Source(ctx context.Context, address string) (*mysql.Config, error) {
	return s.config(ctx, address, s.user(), s.flags.Password, cli.EnvPassword("source"), s.flags.filed["password"], s.clientPassword())
}

// Target returns the driver's settings for the target.
func (s *Settings) Target(ctx context.Context, address string) (*mysql.Config, error) {
	own := []cli.Password{s.flags.TargetPassword, cli.EnvPassword("target"), s.flags.filed["target.password"]}
	if s.flags.TargetUser == "" {
		return s.config(ctx, address, s.user(),
			append(own, s.flags.Password, cli.EnvPassword("source"), s.flags.filed["password"], s.clientPassword())...)
	}
	if s.flags.TargetUser == s.client["user"].value {
		own = append(own, s.clientPassword())
	}
	return s.config(ctx, address, s.flags.TargetUser, own...)
}

func (s *Settings) user() string {
	name := cmp.Or(s.flags.User, s.client["user"].value)
	if me, err := user.Current(); name == "" && err == nil {
		return me.Username
	}
	return name
}

func (s *Settings) clientPassword() cli.Password {
	o, given := s.client["password"]
	return cli.Password{Text: o.value, Given: given, Ask: o.bare}
}

// config takes the first of the passwords that is given.
func (s *Settings) config(ctx context.Context, address, account string, passwords ...cli.Password) (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.ReadTimeout, config.WriteTimeout = time.Duration(s.flags.Timeout), time.Duration(s.flags.Timeout)
	var err error
	if config.Net, config.Addr, err = s.locate(address); err != nil {
		return nil, err
	}
	config.Logger = tables.Warner(s.terminal.Warn)
	if err := errors.Join(s.tune(config), s.secure(config)); err != nil {
		return nil, err
	}
	password := cmp.Or(passwords...)
	config.User, config.Passwd = account, password.Text
	if !password.Ask {
		return config, nil
	}
	// The target's own flag asks anew, even for an account of the same name.
	key := fmt.Sprint(account, len(s.asked) > 0 && passwords[0].Ask)
	if _, known := s.asked[key]; !known {
		if s.asked[key], err = s.terminal.AskSecret(ctx, "password for "+account+" at "+address); err != nil {
			return nil, err
		}
	}
	config.Passwd = s.asked[key]
	return config, nil
}

// locate reads host, host:port or a socket's path.
func (s *Settings) locate(address string) (network, where string, err error) {
	if strings.Contains(address, "@") && !strings.HasPrefix(address, "/") || strings.Contains(address, "://") {
		return "", "", errors.New("a server is host, host:port or a socket's path; give the account with -u and -p")
	}
	if strings.Contains(address, "/") {
		return "unix", address, nil
	}
	socket, protocol := s.client["socket"].value, s.client["protocol"]
	wantsTCP := strings.EqualFold(protocol.value, "tcp")
	if address == "localhost" && socket != "" && !wantsTCP {
		return "unix", socket, nil
	}
	if protocol.value != "" && !wantsTCP {
		s.warn(protocol.place + ": protocol is ignored for " + address + ", which is reached by TCP; for a socket, give its path as the server")
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), cmp.Or(s.client["port"].value, "3306")
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" {
		return "", "", fmt.Errorf("want a server as host, host:port or a socket's path, got %q with port %q", address, port)
	}
	return "tcp", net.JoinHostPort(host, port), nil
}
