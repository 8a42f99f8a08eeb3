package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/mysqld"
)

// The zones differ from each other and from UTC, and not by whole hours.
var timeZones = map[string]string{"source": "+05:30", "target": "-08:00"}

// forEachPairing runs test on the four main pairings, side by side.
func forEachPairing(t *testing.T, test func(*testing.T, serverPair)) {
	for _, p := range pairingsFor(t, "main") {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			test(t, p.servers(t))
		})
	}
}

// A serverPair is shared with other tests: keep to a database of your own.
type serverPair struct{ source, target *mysqld.Server }

func (p pairing) servers(t *testing.T) serverPair {
	t.Helper()
	harness.SkipOn(t, p.probe())
	pair, err := p.start()
	harness.Must(t, err)
	return pair
}

// probe says which of the servers is not installed, or returns nil.
func (p pairing) probe() error {
	if p == givenPairing {
		return nil
	}
	source, target, _ := strings.Cut(string(p), "-")
	_, sourceErr := mysqld.Flavour(source).Program()
	_, targetErr := mysqld.Flavour(target).Program()
	return cmp.Or(sourceErr, targetErr)
}

// start starts those of the servers that don't run yet.
func (p pairing) start() (serverPair, error) {
	source, target, _ := strings.Cut(string(p), "-")
	var pair serverPair
	var sourceErr, targetErr error
	var both sync.WaitGroup
	both.Go(func() { pair.source, sourceErr = sharedServers.get("source", source) })
	both.Go(func() { pair.target, targetErr = sharedServers.get("target", target) })
	both.Wait()
	return pair, errors.Join(sourceErr, targetErr)
}

// newDatabase creates an empty database on both servers until the test ends.
func (p serverPair) newDatabase(t harness.Failer) string {
	t.Helper()
	name := harness.UniqueName()
	for _, server := range []*mysqld.Server{p.source, p.target} {
		harness.Must(t, execSQL(server, "CREATE DATABASE "+name))
		t.Cleanup(func() { harness.Must(t, dropDatabases(server, name)) })
	}
	return name
}

// dropDatabases drops those whose names start with the prefix.
func dropDatabases(server *mysqld.Server, prefix string) error {
	names, err := querySQL(server, "", "SHOW DATABASES LIKE '"+prefix+"%'")
	for name := range strings.Lines(names) {
		err = errors.Join(err, execSQL(server, "SET foreign_key_checks=0; DROP DATABASE "+backticked(strings.TrimSuffix(name, "\n"))))
	}
	return err
}

// environment writes home/.my.cnf, and returns the variables that lead commands to the servers.
func (p serverPair) environment(home string) ([]string, error) {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(p.source.Password)
	text := fmt.Appendf(nil, "[client]\nuser=%s\npassword=\"%s\"\n", p.source.User, quoted)
	env := []string{"HOME=" + home, "SOURCE=" + p.source.Addr, "TARGET=" + p.target.Addr}
	return env, errors.Join(os.MkdirAll(home, 0o755), os.WriteFile(filepath.Join(home, ".my.cnf"), text, 0o600))
}

// useServers gives the workspace's lines $SOURCE, $TARGET and an account on both.
func useServers(t harness.Failer, w *harness.Workspace, pair serverPair) {
	t.Helper()
	env, err := pair.environment(w.At(".home"))
	harness.Must(t, errors.Join(err, w.Account.Own(w.At(".home"))))
	w.Env = append(w.Env, env...)
}

// A serverPool starts each server when it is first asked for.
type serverPool struct {
	mu      sync.Mutex
	servers map[string]func() (*mysqld.Server, error)
}

var sharedServers = serverPool{servers: map[string]func() (*mysqld.Server, error){}}

func (p *serverPool) get(side, flavour string) (*mysqld.Server, error) {
	p.mu.Lock()
	start, known := p.servers[side+flavour]
	if !known {
		start = sync.OnceValues(func() (*mysqld.Server, error) { return startShared(side, flavour) })
		p.servers[side+flavour] = start
	}
	p.mu.Unlock()
	return start()
}

func startShared(side, flavour string) (*mysqld.Server, error) {
	if os.Getenv("SYNCPIPE_TEST_SOURCE") == "" {
		return mysqld.Start(context.Background(), mysqld.Flavour(flavour), mysqld.Options{TimeZone: timeZones[side]})
	}
	addr := os.Getenv("SYNCPIPE_TEST_" + strings.ToUpper(side))
	if addr == "" {
		return nil, errors.New("SYNCPIPE_TEST_SOURCE needs SYNCPIPE_TEST_TARGET beside it")
	}
	return mysqld.Existing(context.Background(), addr, cmp.Or(os.Getenv("SYNCPIPE_TEST_USER"), "root"), os.Getenv("SYNCPIPE_TEST_PASSWORD"))
}

func (p *serverPool) close() error {
	var errs []error
	for _, start := range p.servers {
		if server, err := start(); err == nil {
			errs = append(errs, server.Close())
		}
	}
	return errors.Join(errs...)
}
