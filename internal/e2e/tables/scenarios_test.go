package tables

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/mysqld"
	"syncpipe/internal/lab/proxy"
)

var tableCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"account":  scenario.Positive(cmdAccount),
	"await":    scenario.Positive(cmdAwait),
	"changed":  scenario.Positive(cmdChanged),
	"equal":    cmdEqual,
	"mysqld":   scenario.Positive(cmdMysqld),
	"pairings": scenario.Positive(func(*testscript.TestScript, []string) {}), // read by pairingsOf
	"proxy":    scenario.Positive(cmdProxy),
	"repair":   scenario.Positive(cmdRepair),
	"replica":  scenario.Positive(cmdReplica),
	"rows":     scenario.Positive(cmdRows),
	"session":  scenario.Positive(cmdSession),
	"sql":      cmdSQL,
}

func runTableScenarios(t *testing.T, files []string) {
	byPairing := map[pairing][]string{}
	for _, file := range files {
		for _, p := range pairingsOf(t, file) {
			byPairing[p] = append(byPairing[p], file)
		}
	}
	for _, p := range slices.Sorted(maps.Keys(byPairing)) {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			harness.SkipOn(t, p.probe())
			scenario.Run(t, testscript.Params{
				Files:     byPairing[p],
				Setup:     p.setUpScenario,
				Condition: p.condition,
				Cmds:      tableCommands,
			})
		})
	}
}

// condition knows [given], [source:FLAVOUR] and [target:FLAVOUR].
func (p pairing) condition(name string) (bool, error) {
	if name == string(givenPairing) {
		return p == givenPairing, nil
	}
	pair, err := p.start()
	if err != nil {
		return false, err
	}
	role, flavour, _ := strings.Cut(name, ":")
	server := map[string]*mysqld.Server{"source": pair.source, "target": pair.target}[role]
	if server == nil || flavour != "mysql" && !pairingName.MatchString(flavour+"-"+flavour) {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return string(server.Flavour) == flavour || flavour == "mysql" && server.Flavour != mysqld.MariaDB, nil
}

// A tableScenario is what the table commands of one script share.
type tableScenario struct {
	database string
	sides    map[string]*side
	sessions map[string]*session
	// replication is nil until the replica command has set it up.
	replication *replicaPair
}

// A side is a scenario's source or target.
type side struct {
	role    string
	server  *mysqld.Server
	private bool // the server is this scenario's alone
	proxy   *proxy.Proxy
}

func (p pairing) setUpScenario(env *testscript.Env) error {
	pair, err := p.start()
	if err != nil {
		return err
	}
	state, err := scenario.SetUp(env)
	if err != nil {
		return err
	}
	tables := &tableScenario{database: harness.UniqueName(), sessions: map[string]*session{}, sides: map[string]*side{
		"source": {role: "source", server: pair.source},
		"target": {role: "target", server: pair.target},
	}}
	env.Values[tablesKey{}] = tables
	state.StandIns = tables.standIns
	home := filepath.Join(env.WorkDir, ".home")
	variables, err := pair.environment(home)
	if err != nil {
		return err
	}
	env.Vars = append(env.Vars, variables...)
	env.Setenv("PATH", home+":"+env.Getenv("PATH"))
	env.Setenv("DB", tables.database)
	env.Setenv("DB_USER", pair.source.User)
	env.Setenv("DB_PASSWORD", pair.source.Password)
	for _, s := range tables.sides {
		shared := s.server
		env.Defer(func() {
			if err := dropDatabases(shared, tables.database); err != nil {
				env.T().Fatal(err)
			}
		})
		err = errors.Join(err, s.open(tables.database, home, env.Setenv))
	}
	return err
}

const clientScript = `#!/bin/sh
MYSQL_PWD=$DB_PASSWORD exec '%s' --no-defaults --protocol=tcp -h '%s' -P %s -u "$DB_USER" -D "$DB" "$@"
`

const dumpScript = `#!/bin/sh
MYSQL_PWD=$DB_PASSWORD exec '%s' --no-defaults --protocol=tcp -h '%s' -P %s -u "$DB_USER" "$@" --databases "$DB"
`

// open creates the scenario's database, and tells the script how to reach it.
func (s *side) open(database, home string, setenv func(name, value string)) error {
	setenv(strings.ToUpper(s.role), s.server.Addr)
	setenv(strings.ToUpper(s.role)+"_SOCKET", s.server.Socket)
	host, port, err := net.SplitHostPort(s.server.Addr)
	if err != nil {
		return err
	}
	client, err := s.server.Flavour.Client()
	if err != nil {
		return err
	}
	setenv(strings.ToUpper(s.role)+"_CLIENT", client)
	dump := filepath.Join(filepath.Dir(client), "mysqldump")
	return errors.Join(
		lab.WriteProgram(filepath.Join(home, "mysqldump-"+s.role), fmt.Sprintf(dumpScript, dump, host, port)),
		lab.WriteProgram(filepath.Join(home, "mysql-"+s.role), fmt.Sprintf(clientScript, client, host, port)),
		execSQL(s.server, "CREATE DATABASE "+database),
	)
}

// sidesOf reads the word source, target or both, with which a command's arguments start.
func sidesOf(ts *testscript.TestScript, args []string) []*side {
	sides := tablesOf(ts).sides
	if len(args) > 0 && args[0] == "both" {
		return []*side{sides["source"], sides["target"]}
	}
	if len(args) == 0 || sides[args[0]] == nil {
		ts.Fatalf("want source, target or both")
	}
	return []*side{sides[args[0]]}
}

type tablesKey struct{}

func tablesOf(ts *testscript.TestScript) *tableScenario {
	return ts.Value(tablesKey{}).(*tableScenario)
}

// standIns pairs the servers and names that the manual speaks of with the scenario's own.
func (s *tableScenario) standIns(ts *testscript.TestScript) []string {
	return []string{"db1", ts.Getenv("SOURCE"), "db2", ts.Getenv("TARGET"), "shop.", s.database + "."}
}
