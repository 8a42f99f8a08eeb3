package mysqlflags

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/go-sql-driver/mysql"

	"syncpipe/internal/tables/mysql/settings"
)

// A setup is what a user may have put in each place.
type setup struct{ args, env, ini, cnf string }

// grammar stands for a command, with one flag of each shape.
type grammar struct {
	Connect
	BlockSize int
	Columns   []string
	Verbose   bool
}

// inFolder moves the test to a new folder with these files, which is also its home.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("MYSQL_GROUP_SUFFIX", "")
	t.Setenv("MYSQL_TEST_LOGIN_FILE", "")
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// load answers the nth prompt with "typedN".
func (u setup) load(t *testing.T) (*grammar, *settings.Settings, error) {
	t.Helper()
	inFolder(t, map[string]string{"dbsync.ini": u.ini, ".my.cnf": "[mysqld]\nuser=mysql\n[client]\n" + u.cnf})
	for _, side := range []string{"SOURCE", "TARGET"} {
		name := "SYNCPIPE_" + side + "_PASSWORD"
		if t.Setenv(name, "env"); side != u.env {
			_ = os.Unsetenv(name) // Setenv has shown that the name is valid
		}
	}
	g := &grammar{}
	if _, err := kong.Must(g).Parse(strings.Fields(u.args)); err != nil {
		return nil, nil, err
	}
	prompts := 0
	s, err := g.Load(settings.Terminal{Warn: func(string) {}, AskSecret: func(context.Context, string) (string, error) {
		prompts++
		return fmt.Sprint("typed", prompts), nil
	}})
	return g, s, err
}

// configs works out the settings for both sides, and connects to neither.
func (u setup) configs(t *testing.T, address string) (source, target *mysql.Config, err error) {
	t.Helper()
	_, s, err := u.load(t)
	if err != nil {
		return nil, nil, err
	}
	from, err := s.Source(t.Context(), address)
	if err != nil {
		return nil, nil, err
	}
	to, err := s.Target(t.Context(), address)
	return from.Driver, to.Driver, err
}

func TestAccounts(t *testing.T) {
	t.Setenv("MYSQL_PWD", "")
	const ini, cnf = "user=ini\npassword=ini", "user=cnf\npassword=cnf"
	for u, want := range map[setup]string{
		{cnf: cnf}:                                        "cnf:cnf cnf:cnf",
		{ini: ini, cnf: cnf}:                              "ini:ini ini:ini",
		{env: "SOURCE", ini: ini, cnf: cnf}:               "ini:env ini:env",
		{env: "TARGET", ini: ini}:                         "ini:ini ini:env",
		{args: "-u a -p flag", env: "SOURCE", ini: ini}:   "a:flag a:flag",
		{args: "-u a -pflag"}:                             "a:flag a:flag",
		{args: "--target.user b", ini: ini, cnf: cnf}:     "ini:ini b:",
		{args: "-u a -p x --target.user cnf", cnf: cnf}:   "a:x cnf:cnf",
		{ini: ini + "\ntarget.user=b\ntarget.password=c"}: "ini:ini b:c",
		{args: "-p -u a"}:                                 "a:typed1 a:typed1",
		{args: "-u a -p --target.password"}:               "a:typed1 a:typed2",
		{cnf: "user=a\npassword"}:                         "a:typed1 a:typed1",
		{ini: "password=", cnf: cnf}:                      "cnf: cnf:",
	} {
		source, target, err := u.configs(t, "127.0.0.1")
		if err != nil {
			t.Errorf("%+v: %v", u, err)
		} else if got := source.User + ":" + source.Passwd + " " + target.User + ":" + target.Passwd; got != want {
			t.Errorf("%+v: got %s, want %s", u, got, want)
		}
	}
}

func TestGroupsAndMYSQLPWD(t *testing.T) {
	const cnf = "user=cnf\n[client_eu]\npassword=eu"
	t.Setenv("MYSQL_PWD", "pwd")
	for u, want := range map[setup]string{
		{cnf: cnf}:                 "cnf:pwd cnf:pwd",
		{cnf: "user=a\npassword="}: "a: a:",
		{env: "SOURCE", cnf: cnf}:  "cnf:env cnf:env",
		{args: "--defaults-group-suffix _EU", cnf: cnf}: "cnf:eu cnf:eu",
	} {
		source, target, err := u.configs(t, "127.0.0.1:1")
		if err != nil {
			t.Errorf("%+v: %v", u, err)
		} else if got := source.User + ":" + source.Passwd + " " + target.User + ":" + target.Passwd; got != want {
			t.Errorf("%+v: got %s, want %s", u, got, want)
		}
	}
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ address, cnf, want string }{
		{"127.0.0.1", "", "tcp 127.0.0.1:3306"},
		{"127.0.0.1", "port=3307\nsocket=/s", "tcp 127.0.0.1:3307"},
		{"127.0.0.1:3308", "port=3307", "tcp 127.0.0.1:3308"},
		{"::1", "", "tcp [::1]:3306"},
		{"[::1]:3308", "", "tcp [::1]:3308"},
		{"localhost", "socket=/s", "unix /s"},
		{"./my.sock", "", "unix ./my.sock"},
	} {
		if got, _, err := (setup{cnf: c.cnf}).configs(t, c.address); err != nil || got.Net+" "+got.Addr != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
	for _, address := range []string{"", ":3306", "127.0.0.1:x", "127.0.0.1:70000", "a:secret@127.0.0.1", "mysql://a:secret@127.0.0.1"} {
		if _, _, err := (setup{}).configs(t, address); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: error %v", address, err)
		}
	}
}

func TestFlagsBeatTheConfigFile(t *testing.T) {
	const ini = "block-size=8\ncolumns[]=a\ncolumns[]='b'\nverbose=on\nhash=md5"
	if g, _, err := (setup{ini: ini}).load(t); err != nil || g.BlockSize != 8 || !slices.Equal(g.Columns, []string{"a", "b"}) || !g.Verbose {
		t.Errorf("got %+v, %v", g, err)
	}
	if g, _, err := (setup{args: "--block-size 9 --columns c", ini: ini}).load(t); err != nil || g.BlockSize != 9 || !slices.Equal(g.Columns, []string{"c"}) {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestBadSettings(t *testing.T) {
	for u, want := range map[setup]string{
		{ini: "execute=1"}:                   "pass --execute",
		{ini: "delete"}:                      "pass --delete",
		{ini: "usr=a"}:                       `dbsync.ini:1: unknown option "usr"`,
		{ini: "password=\nsecret"}:           "dbsync.ini:2: want name=value",
		{ini: "\nblock-size=many"}:           "dbsync.ini:2",
		{args: "--defaults-group-suffix _x"}: "[client_x]",
		{args: "--target.ssl-mode x"}:        "unknown --target.ssl-mode",
		{args: "-f absent"}:                  "cannot read the config file",
		{args: "--defaults-file absent"}:     "cannot read the defaults file",
		{cnf: `password="secret`}:            ".my.cnf:4",
		{args: "--ssl-mode sometimes"}:       "VERIFY_IDENTITY",
		{args: "--ssl-ca absent-authority"}:  "absent-authority",
	} {
		if _, _, err := u.configs(t, "127.0.0.1"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: error %v, want %q", u, err, want)
		}
	}
}

func TestOnlyTheDefaultModeOfTLSFallsBack(t *testing.T) {
	type demands struct{ offered, required, chain, name bool }
	for u, want := range map[setup]demands{
		{}:                            {offered: true},
		{args: "--ssl-mode disabled"}: {},
		{cnf: "skip-ssl"}:             {},
		{cnf: "ssl=0"}:                {},
		{cnf: "skip_ssl\nssl"}:        {offered: true},
		{cnf: "ssl-verify-server-cert\ndisable-ssl-verify-server-cert"}: {offered: true},
		{args: "--ssl-mode REQUIRED", cnf: "skip-ssl"}:                  {offered: true, required: true},
		{cnf: "ssl_mode=REQUIRED"}:                                      {offered: true, required: true},
		{ini: "ssl-mode=VERIFY_CA"}:                                     {offered: true, required: true, chain: true},
		{args: "--ssl-mode VERIFY_IDENTITY"}:                            {true, true, true, true},
		{cnf: "ssl-verify-server-cert"}:                                 {true, true, true, true},
		{cnf: "ssl-verify-server-cert=true"}:                            {true, true, true, true},
		{cnf: "ssl-verify-server-cert=false"}:                           {offered: true},
	} {
		config, _, err := u.configs(t, "127.0.0.1")
		if err != nil {
			t.Fatalf("%+v: %v", u, err)
		}
		var got demands
		if tls := config.TLS; tls != nil {
			got = demands{true, !config.AllowFallbackToPlaintext, !tls.InsecureSkipVerify || tls.VerifyConnection != nil, !tls.InsecureSkipVerify}
		}
		if got != want {
			t.Errorf("%+v: got %+v, want %+v", u, got, want)
		}
	}
}
