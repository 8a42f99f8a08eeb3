// Package mysqlflags holds the flags of the commands that talk to MySQL.
package mysqlflags

import (
	"cmp"
	"time"

	"syncpipe/internal/cli"
	"syncpipe/internal/tables/mysql/settings"
)

// Connect has the flags that tblhash and apply mysql share. A command that embeds it also reads dbsync.ini.
type Connect struct {
	User            string       `short:"u" group:"Connecting:" placeholder:"USER" help:"The account (default: from the files, or your login name)."`
	Password        cli.Password `short:"p" group:"Connecting:" help:"Its password. With no word after it, ask."`
	TargetUser      string       `name:"target.user" group:"Connecting:" placeholder:"USER" help:"The account on the target, if another. It doesn't inherit the password."`
	TargetPassword  cli.Password `name:"target.password" group:"Connecting:" placeholder:"PASSWORD" help:"The password on the target. With no word after it, ask."`
	ConfigFile      string       `name:"config" aliases:"config-file" short:"f" group:"Connecting:" placeholder:"FILE" help:"Read long options from this file (default: dbsync.ini, if there is one). Also spelled --config-file."`
	DefaultsFile    string       `group:"Connecting:" placeholder:"FILE" help:"Read [client] from this file, not from ~/.my.cnf."`
	GroupSuffix     string       `name:"defaults-group-suffix" group:"Connecting:" placeholder:"SUFFIX" help:"Also read [clientSUFFIX]."`
	LoginPath       string       `group:"Connecting:" placeholder:"NAME" help:"Also read this login path, made with mysql_config_editor."`
	TargetLoginPath string       `name:"target.login-path" group:"Connecting:" placeholder:"NAME" help:"The login path for the target, if another."`
	Charset         string       `group:"Connecting:" placeholder:"NAME" help:"Accepted for db-sync's sake. Text always travels as utf8mb4, which loses nothing."`
	SSLMode         string       `name:"ssl-mode" group:"Connecting:" placeholder:"MODE" help:"DISABLED, PREFERRED (default), REQUIRED, VERIFY_CA (default with --ssl-ca) or VERIFY_IDENTITY."`
	SSLCA           string       `name:"ssl-ca" group:"Connecting:" placeholder:"FILE" help:"The authority that signed the servers' certificates."`
	SSLCert         string       `name:"ssl-cert" group:"Connecting:" placeholder:"FILE" help:"Our certificate."`
	SSLKey          string       `name:"ssl-key" group:"Connecting:" placeholder:"FILE" help:"Its key."`
	TargetSSLMode   string       `name:"target.ssl-mode" group:"Connecting:" placeholder:"MODE" help:"As --ssl-mode, for the target alone."`
	TargetSSLCA     string       `name:"target.ssl-ca" group:"Connecting:" placeholder:"FILE" help:"As --ssl-ca, for the target alone."`
	TargetSSLCert   string       `name:"target.ssl-cert" group:"Connecting:" placeholder:"FILE" help:"As --ssl-cert, for the target alone."`
	TargetSSLKey    string       `name:"target.ssl-key" group:"Connecting:" placeholder:"FILE" help:"As --ssl-key, for the target alone."`
	Timeout         cli.Duration `group:"Connecting:" default:"5m" placeholder:"TIME" help:"Give up on a server that is silent for this long (default: ${default})."`

	// dbsync.ini's passwords are kept apart from the flags, since they rank below the environment.
	iniPassword, iniTargetPassword cli.Password
	// iniWarnings wait for Load, since dbsync.ini is read before there is a log.
	iniWarnings []string
	// These say whether -u and --target.user stand on the command line.
	typedUser, typedTargetUser bool
}

// TargetAlone is for a command that has no source. There -u and -p can only
// mean the target, and so beat the file's target.user and target.password.
// sourceUser stands in where nothing names the target's account.
func (c Connect) TargetAlone(sourceUser string) *Connect {
	if c.typedUser && !c.typedTargetUser {
		iniNamesOtherAccount := c.TargetUser != "" && c.TargetUser != c.User
		if iniNamesOtherAccount {
			c.iniTargetPassword = cli.Password{}
		}
		c.TargetUser = ""
		if c.TargetLoginPath != "" { // whose user would else come first
			c.TargetUser = c.User
		}
	}
	c.User = cmp.Or(sourceUser, c.User)
	if !c.typedTargetUser {
		c.TargetPassword = cmp.Or(c.TargetPassword, c.Password)
	}
	return &c
}

// OverruledRules is for a command that has no source. It names the flags that their target. spelling leaves without effect.
func (c *Connect) OverruledRules() []cli.Rule {
	return []cli.Rule{
		{Flags: "login-path", When: c.TargetLoginPath != "", Why: "target.login-path is given too"},
		{Flags: "ssl-mode", When: c.TargetSSLMode != "", Why: "target.ssl-mode is given too"},
		{Flags: "ssl-ca", When: c.TargetSSLCA != "", Why: "target.ssl-ca is given too"},
		{Flags: "ssl-cert ssl-key", When: c.TargetSSLCert != "", Why: "target.ssl-cert is given too"},
	}
}

// Load joins the flags with the environment and the option files.
func (c *Connect) Load(terminal settings.Terminal) (*settings.Settings, error) {
	for _, warning := range c.iniWarnings {
		terminal.Warn(warning)
	}
	return settings.Load(settings.Options{
		User:            c.User,
		Password:        firstGiven(c.Password, cli.EnvPassword("source"), c.iniPassword),
		TargetUser:      c.TargetUser,
		TargetPassword:  firstGiven(c.TargetPassword, cli.EnvPassword("target"), c.iniTargetPassword),
		DefaultsFile:    c.DefaultsFile,
		Charset:         c.Charset,
		GroupSuffix:     c.GroupSuffix,
		LoginPath:       c.LoginPath,
		TargetLoginPath: c.TargetLoginPath,
		TLS:             settings.TLS{Mode: c.SSLMode, CA: c.SSLCA, Cert: c.SSLCert, Key: c.SSLKey},
		TargetTLS:       settings.TLS{Mode: c.TargetSSLMode, CA: c.TargetSSLCA, Cert: c.TargetSSLCert, Key: c.TargetSSLKey},
		Timeout:         time.Duration(c.Timeout),
		AskTargetAnew:   c.TargetPassword.Ask,
	}, terminal)
}

func firstGiven(passwords ...cli.Password) settings.Password {
	return settings.Password(cmp.Or(passwords...))
}

// Counterparts answer the flags for Elasticsearch that tblhash and apply mysql lack.
var Counterparts = cli.Counterparts{
	"--insecure":        "--ssl-mode=REQUIRED",
	"--target.insecure": "--target.ssl-mode=REQUIRED",
}
