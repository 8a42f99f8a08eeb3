// Package login opens connections that are as secure as the server allows.
package login

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
)

// A Login opens connections to one server. The first finds out what TLS and
// authentication the server needs, and the later ones settle for no less.
type Login struct {
	// PasswordFrom, if not "", is named when the password is refused.
	PasswordFrom string

	asked             *mysql.Config
	mayNeedNoPassword bool
	// working is the config of the first connection that has succeeded.
	working atomic.Pointer[mysql.Config]
	warn    func(string)
}

// New takes over config. warn is told how connecting falls short of what was asked.
func New(config *mysql.Config, mayNeedNoPassword bool, warn func(string)) *Login {
	requiresTLS := config.TLS != nil && !config.AllowFallbackToPlaintext
	config.AllowCleartextPasswords = config.Net == "unix" || requiresTLS // nobody can listen in on those
	return &Login{asked: config, mayNeedNoPassword: mayNeedNoPassword, warn: warn}
}

// Connect opens a connection.
func (l *Login) Connect(ctx context.Context) (driver.Conn, error) {
	if config := l.working.Load(); config != nil {
		return dial(ctx, config)
	}
	config, warning := l.asked.Clone(), ""
	conn, err := dial(ctx, config)
	if isHandshakeFailure(err) {
		warning, err = lowerTLS(ctx, config, err)
		if err != nil {
			return nil, err
		}
		conn, err = dial(ctx, config)
	}
	if errors.Is(err, mysql.ErrCleartextPassword) {
		conn, err = dialWithCleartext(ctx, config)
	}
	if l.mayNeedNoPassword && config.Passwd != "" && isDenied(err) {
		conn, err = dialWithoutPassword(ctx, config, err)
	}
	if isDenied(err) && l.PasswordFrom != "" {
		return nil, fmt.Errorf("%w; the password is from %s", err, l.PasswordFrom)
	}
	if errors.Is(err, mysql.ErrUnknownPlugin) && strings.Contains(err.Error(), `"dialog"`) {
		return nil, fmt.Errorf("%w; for a PAM account, start the server with pam_use_cleartext_plugin", err)
	} else if err != nil {
		return nil, err
	}
	first := l.working.CompareAndSwap(nil, config)
	if first && warning != "" {
		l.warn(warning)
	}
	return conn, nil
}

// Working returns a copy of the config that has succeeded. One must have.
func (l *Login) Working() *mysql.Config { return l.working.Load().Clone() }

func dial(ctx context.Context, config *mysql.Config) (driver.Conn, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// The driver's own timeout ends once the server has picked up.
	ctx, cancel := context.WithTimeoutCause(ctx, 2*config.Timeout, errors.New("the server doesn't answer"))
	defer cancel()
	conn, err := connector.Connect(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return conn, err
}

// isDenied reports whether the server has refused the account or its password.
func isDenied(err error) bool {
	const accessDenied = 1045
	return errors.Is(err, &mysql.MySQLError{Number: accessDenied})
}

// dialWithoutPassword takes the password out of config. If that is denied too, the first denial says more.
func dialWithoutPassword(ctx context.Context, config *mysql.Config, denial error) (driver.Conn, error) {
	config.Passwd = ""
	conn, err := dial(ctx, config)
	if isDenied(err) {
		return nil, denial
	}
	return conn, err
}

// dialWithCleartext changes config so that the password itself may be sent, but only inside TLS.
func dialWithCleartext(ctx context.Context, config *mysql.Config) (driver.Conn, error) {
	errExposed := errors.New("the account needs its password sent as clear text (as for IAM, LDAP or PAM), and this connection has no TLS; " +
		"use TLS, with --ssl-ca or --ssl-mode, or the server's socket")
	if config.TLS == nil {
		return nil, errExposed
	}
	config.AllowCleartextPasswords, config.AllowFallbackToPlaintext = true, false
	conn, err := dial(ctx, config)
	if errors.Is(err, mysql.ErrNoTLS) {
		return nil, errExposed
	}
	return conn, err
}

// isHandshakeFailure reports whether the two ends found no TLS in common. The
// driver hides the network's errors behind its own, except in that handshake.
func isHandshakeFailure(err error) bool {
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if err == nil || distrusted {
		return false
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "dial"
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || strings.HasPrefix(err.Error(), "tls: ")
}

// lowerTLS changes config to the best that the server has and the mode allows, or else explains the failure.
func lowerTLS(ctx context.Context, config *mysql.Config, failure error) (warning string, err error) {
	if config.TLS == nil {
		return "", failure
	}
	if config.TLS.MinVersion != 0 {
		return "", fmt.Errorf("the TLS handshake failed (%w); the server may have none of the versions in tls-version", failure)
	}
	version, cipher := probeTLS(ctx, config)
	optional := config.AllowFallbackToPlaintext
	switch {
	case version == tls.VersionTLS12 && !slices.Contains(yaSSLCiphers, cipher):
		// Its TLS is not outdated. It may have refused our certificate, which the next try will tell.
		config.TLS.MaxVersion = version
		return "", nil
	case optional && version != 0:
		allowOldTLS(config.TLS, version)
		return "offers only outdated TLS; going on with " + tls.VersionName(version), nil
	case optional:
		config.TLS = nil
		return fmt.Sprintf("offers TLS, but the handshake failed (%v); going on without encryption", failure), nil
	case version != 0:
		return "", fmt.Errorf("the server offers only outdated TLS (%s); upgrade it, or allow that with tls-version=TLSv1.1,TLSv1.2 in my.cnf, or use --ssl-mode PREFERRED",
			tls.VersionName(version))
	}
	return "", fmt.Errorf("the TLS handshake failed (%w); the server may offer only TLS older than 1.2, or ciphers that we lack", failure)
}

// probeTLS returns what the server picks when outdated versions and their
// ciphers are on offer, or 0. It hangs up before any account is named.
func probeTLS(ctx context.Context, config *mysql.Config) (version, cipher uint16) {
	probe := config.Clone()
	probe.AllowFallbackToPlaintext = false
	probe.TLS = &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		version, cipher = state.Version, state.CipherSuite
		return errors.New("only the version was wanted")
	}}
	allowOldTLS(probe.TLS, tls.VersionTLS12)
	_, _ = dial(ctx, probe) // it always fails
	return version, cipher
}

func allowOldTLS(settings *tls.Config, newest uint16) {
	settings.MinVersion, settings.MaxVersion, settings.CipherSuites = tls.VersionTLS10, newest, OldCipherSuites()
}

// yaSSLCiphers are the only two that Go shares with the yaSSL of MySQL 5.7.
var yaSSLCiphers = []uint16{tls.TLS_RSA_WITH_AES_256_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA}

// OldCipherSuites are the usual ones, and those of yaSSL.
func OldCipherSuites() []uint16 {
	suites := slices.Clone(yaSSLCiphers)
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}
