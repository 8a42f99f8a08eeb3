// Package opensearch starts throwaway nodes of OpenSearch and of Elasticsearch,
// from which it was forked. Each is a cluster of its own.
package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"syncpipe/internal/lab"
)

// Options are what sets a node apart.
type Options struct {
	// FullSpeed leaves the JVM as it ships, with 1 GB of heap, for benchmarks.
	// Otherwise it is set to start quickly in little memory.
	FullSpeed bool
	// Secure has Elasticsearch 7 or later ask for accounts. URL then holds a superuser's.
	Secure   bool
	Settings []string // each as "name=value"
}

// A Server is a running node.
type Server struct {
	URL string // without a trailing slash

	release Release
	process *lab.Server
	home    string
}

// Start starts a node, which lives until Close or the end of ctx.
func Start(ctx context.Context, version Version, options Options) (*Server, error) {
	if err := version.Installed(); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "node-")
	if err != nil {
		return nil, err
	}
	s := &Server{home: home}
	if err := s.start(ctx, version, options); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", version, err), s.Close())
	}
	return s, nil
}

// Existing describes a cluster that someone else runs, Elasticsearch or
// OpenSearch. The URL may hold an account. It cannot be stopped.
func Existing(ctx context.Context, url string) (*Server, error) {
	s := &Server{URL: strings.TrimRight(url, "/")}
	var err error
	s.release, err = s.askRelease(ctx)
	return s, err
}

func (s *Server) start(ctx context.Context, version Version, options Options) error {
	account, err := lab.Ordinary()
	if err != nil {
		return err
	}
	if err := errors.Join(version.makeHome(s.home, options.Secure), account.Own(s.home)); err != nil {
		return err
	}
	argv := account.Argv(version.command(s.home, options)...)
	if account != lab.Self() {
		// A change of account would free the node to outlive us.
		argv = slices.Insert(argv, 1, "--pdeathsig", "keep")
	}
	s.process, err = lab.Serve(ctx, filepath.Join(s.home, "log"), func(port string) []string {
		return append(slices.Clip(argv), "-Ehttp.port="+port)
	})
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("http://%s:%d", lab.Loopback, s.process.Port)
	if options.Secure {
		s.URL = strings.Replace(s.URL, "//", "//"+superuserAccount()+"@", 1)
	}
	if err := s.awaitHealth(ctx); err != nil {
		return err
	}
	s.release, err = s.askRelease(ctx)
	return err
}

// awaitHealth is needed because a node listens before it has opened its indices.
// An old one even listens before it has elected itself, and may turn the question away.
func (s *Server) awaitHealth(ctx context.Context) (err error) {
	for range 3 {
		if _, err = s.Do(ctx, http.MethodGet, "/_cluster/health?wait_for_status=yellow&timeout=2m", ""); err == nil {
			return nil
		}
		time.Sleep(time.Second)
	}
	said, readErr := os.ReadFile(s.process.Log)
	return errors.Join(fmt.Errorf("%w: %s", err, said), readErr)
}

// Stop kills the node, as a crash would. What it acknowledged stays for Restart.
func (s *Server) Stop() {
	if s.process == nil {
		return
	}
	s.killBehindLauncher()
	s.process.Kill()
}

// killBehindLauncher is for Elasticsearch 8 and later, where the process that we
// started is only a launcher. It ends once the node has, and the data is unlocked.
func (s *Server) killBehindLauncher() {
	file := filepath.Join(s.home, pidFile)
	text, _ := os.ReadFile(file) // other versions have none
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || s.process.HasExited() {
		return
	}
	if syscall.Kill(pid, syscall.SIGKILL) == nil {
		s.process.Stop()
	}
	_ = os.Remove(file) // a restart writes it anew
}

// Restart stops the node if it runs, and starts it on the same port and data.
func (s *Server) Restart(ctx context.Context) error {
	if s.process == nil {
		return errors.New("an existing cluster is not ours to restart")
	}
	s.Stop()
	if err := s.process.Restart(ctx); err != nil {
		return err
	}
	return s.awaitHealth(ctx)
}

// Upgrade stops the node, and starts a later version on its data. URL changes.
func (s *Server) Upgrade(ctx context.Context, version Version) error {
	s.Stop()
	home, err := os.MkdirTemp("", "node-")
	if err != nil {
		return err
	}
	old := s.home
	s.home = home
	if err := errors.Join(os.Rename(filepath.Join(old, "data"), filepath.Join(home, "data")), os.RemoveAll(old)); err != nil {
		return err
	}
	return s.start(ctx, version, Options{})
}

// Close stops the node and removes its files.
func (s *Server) Close() error {
	s.Stop()
	return os.RemoveAll(s.home)
}
