package mysqlflags

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"syncpipe/internal/cli"
	"syncpipe/internal/lab"
	"syncpipe/internal/tables/mysql/settings"
)

// These have the flags of tblhash, and those of apply mysql that a file may set.
type (
	finderGrammar struct {
		Compare
		Connect Connect `embed:""`
		Only    []string
		cli.Common
	}
	applyGrammar struct {
		Jobs    cli.Count
		MaxLag  cli.Duration
		Connect Connect `embed:""`
		cli.Common
	}
)

// effect returns all that a stage makes of the two files, its warnings and errors included.
func effect(t *testing.T, stage, ini, cnf string) string {
	t.Helper()
	inFolder(t, map[string]string{"dbsync.ini": ini, ".my.cnf": "[client]\n" + cnf})
	finder, apply := &finderGrammar{}, &applyGrammar{}
	parser, flags := kong.Must(finder), &finder.Connect
	if stage == "apply" {
		parser, flags = kong.Must(apply), &apply.Connect
	}
	if _, err := parser.Parse(nil); err != nil {
		return err.Error()
	}
	if stage == "apply" {
		flags = flags.TargetAlone("")
	}
	seen := fmt.Sprint(finder.Options(nil), finder.Only, finder.Common, apply.Jobs, apply.MaxLag, apply.Common)
	s, err := flags.Load(settings.Terminal{Warn: func(message string) { seen += message }})
	if err != nil {
		return err.Error()
	}
	target, err := s.Target(t.Context(), "localhost") // nothing is connected to
	if err != nil {
		return err.Error()
	}
	config := target.Driver
	seen += fmt.Sprint(config.FormatDSN(), config.AllowFallbackToPlaintext)
	if tls := config.TLS; tls != nil {
		seen += fmt.Sprint(tls.InsecureSkipVerify, tls.MinVersion, tls.RootCAs != nil, len(tls.Certificates))
	}
	return seen
}

// passedOver returns the keys in one row of the manual's table.
func passedOver(t *testing.T, row string) []string {
	t.Helper()
	manual, err := os.ReadFile("../../../docs/tables.md")
	if err != nil {
		t.Fatal(err)
	}
	line := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(row) + `.*? \|(.*)\|$`).FindSubmatch(manual)
	if line == nil {
		t.Fatalf("the manual has no row %q", row)
	}
	return strings.FieldsFunc(string(line[1]), func(r rune) bool { return strings.ContainsRune("`, ", r) })
}

// sampleLines returns a function that sets a key to something other than its default.
func sampleLines(t *testing.T) func(key string) string {
	t.Helper()
	tls := t.TempDir()
	if err := lab.WriteCertificates(tls); err != nil {
		t.Fatal(err)
	}
	samples := map[string]string{
		"ssl": "0", "ssl-mode": "REQUIRED", "ssl-ca": tls + "/ca.pem", "tls-version": "TLSv1.3", "protocol": "socket",
		"hash": "md5", "max-load": "Threads_running=9", "only": "create", "timeout": "7s",
		"target.ssl-mode": "REQUIRED", "target.ssl-ca": tls + "/ca.pem", "port": "3307", "socket": "/s",
	}
	return func(key string) string { return key + "=" + cmp.Or(samples[key], "1") }
}

func TestNoKeyOfTheConfigFileIsIgnoredInSilence(t *testing.T) {
	finderOnly, sample := passedOver(t, "`dbsync.ini`, by `apply mysql`"), sampleLines(t)
	keys := slices.Concat(iniKeys, finderOnly)
	for _, flag := range kong.Must(&finderGrammar{}).Model.Flags {
		keys = append(keys, flag.Name)
	}
	for _, stage := range []string{"finder", "apply"} {
		without := effect(t, stage, "", "")
		for _, key := range keys {
			ignored := effect(t, stage, sample(key), "") == without
			if listed := stage == "apply" && slices.Contains(finderOnly, key); ignored != listed {
				t.Errorf("%s, %s: ignored is %t, and listed in the manual is %t", stage, key, ignored, listed)
			}
		}
	}
}

// clientOptions are those of the MySQL 8.4 and MariaDB 10.11 clients that bear on a connection, and one that neither has.
const clientOptions = `bind-address character-sets-dir compress compression-algorithms connect-expired-password connect-timeout
	database default-auth default-character-set dns-srv-name enable-cleartext-plugin get-server-public-key host init-command
	local-infile max-allowed-packet net-buffer-length network-namespace password password1 password2 password3 plugin-dir port
	protocol reconnect secure-auth server-public-key-path socket ssl skip-ssl disable-ssl loose-skip-ssl ssl-ca ssl-capath ssl-cert
	ssl-cipher ssl-crl ssl-crlpath ssl-fips-mode ssl-key ssl-mode ssl-session-data ssl-verify-server-cert tls-ciphersuites
	tls-sni-servername tls-version user zstd-compression-level skip-password skip-get-server-public-key pasword`

func TestNoKeyOfTheClientGroupIsIgnoredInSilence(t *testing.T) {
	listed := slices.Concat(passedOver(t, "`[client]`: for the interactive"), passedOver(t, "`[client]`: always on"))
	sample := sampleLines(t)
	for _, stage := range []string{"finder", "apply"} {
		without := effect(t, stage, "", "")
		for _, key := range slices.Concat(strings.Fields(clientOptions), listed) {
			if ignored := effect(t, stage, "", sample(key)) == without; ignored != slices.Contains(listed, key) {
				t.Errorf("%s, %s: ignored is %t, against the manual", stage, key, ignored)
			}
		}
	}
}

func TestSettingsThatWouldHaveNoEffectAreNamed(t *testing.T) {
	for u, want := range map[setup]string{
		{ini: "where="}:                                    "dbsync.ini:1: where is empty",
		{ini: "where=' '"}:                                 "where is empty",
		{ini: "where"}:                                     "where needs a value",
		{ini: "target.where="}:                             "target.where is empty",
		{ini: "target.table="}:                             "target.table is empty",
		{ini: "columns[]=a\ncolumns[]="}:                   "dbsync.ini:2: columns is empty",
		{ini: "columns=a,,b"}:                              "columns is empty",
		{ini: "where=a\n[other]\nWHERE=b"}:                 "dbsync.ini:3: where is given twice",
		{ini: "target.table=a.b\ntarget.table=a.c"}:        "target.table is given twice",
		{ini: "ssl-ca="}:                                   "dbsync.ini:1: ssl-ca is ignored, since it is empty",
		{ini: "ssl-mode="}:                                 "ssl-mode is ignored, since it is empty",
		{ini: "defaults-file="}:                            "defaults-file is ignored, since it is empty",
		{ini: "ssl-mode=REQUIRED\nssl-mode=DISABLED"}:      "dbsync.ini:1: ssl-mode is ignored",
		{ini: "user="}:                                     "dbsync.ini:1: user is ignored, since it is empty",
		{cnf: "ssl-ca="}:                                   "ssl-ca is empty",
		{cnf: "user="}:                                     "user is empty",
		{cnf: "ssl-mode=REQUIRED\nssl-mode=DISABLED"}:      "ssl-mode is ignored, since",
		{cnf: "ssl\nskip-ssl"}:                             "ssl is ignored, since",
		{cnf: "[client-mariadb]\nssl-verify-server-cert"}:  "since it is in [client-mariadb]",
		{ini: "jobs=x\njobs=2"}:                            "dbsync.ini:1",
		{ini: "quiet=maybe"}:                               "quiet is on or off",
		{ini: "user=a\nuser=b"}:                            "dbsync.ini:1: user is ignored",
		{ini: "password=a\npassword=b"}:                    "dbsync.ini:1: password is ignored",
		{ini: "ssl-mode=DISABLED\nssl-ca=ca.pem"}:          "--ssl-ca is ignored",
		{cnf: "ssl-mode=DISABLED\nssl-cert=a.pem"}:         "ssl-cert is ignored",
		{cnf: "ssl-mode=REQUIRED\nskip-ssl"}:               "ssl is ignored",
		{cnf: "ssl-mode=REQUIRED\nssl-verify-server-cert"}: "ssl-verify-server-cert is ignored",
		{cnf: "tls-version=SSLv3"}:                         "tls-version is ignored",
		{cnf: "user"}:                                      "user is ignored",
	} {
		if got := effect(t, "finder", u.ini, u.cnf); !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %q", u, got, want)
		}
	}
}
