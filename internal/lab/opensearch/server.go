// Package opensearch starts throwaway OpenSearch nodes, each a cluster of its
// own, without security.
package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"syncpipe/internal/lab"
)

// Options are what sets a node apart.
type Options struct {
	// FullSpeed leaves the JVM as it ships, with 1 GB of heap, for benchmarks.
	// Otherwise it is set to start quickly in little memory.
	FullSpeed bool
	Settings  []string // each as "name=value"
}

// A Server is a running node.
type Server struct {
	URL string // without a trailing slash

	process *lab.Server
	home    string
}

// Start starts a node, which lives until Close or the end of ctx.
func Start(ctx context.Context, version Version, options Options) (*Server, error) {
	if err := version.Installed(); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "opensearch-")
	if err != nil {
		return nil, err
	}
	s := &Server{home: home}
	if err := s.start(ctx, version, options); err != nil {
		return nil, errors.Join(fmt.Errorf("OpenSearch %s: %w", version, err), s.Close())
	}
	return s, nil
}

// Existing describes a cluster that someone else runs, Elasticsearch or
// OpenSearch. The URL may hold an account. It cannot be stopped.
func Existing(ctx context.Context, url string) (*Server, error) {
	s := &Server{URL: strings.TrimRight(url, "/")}
	_, err := s.Release(ctx)
	return s, err
}

var settings = []string{
	"discovery.type=single-node", "network.host=" + lab.Loopback, "transport.port=0",
	"cluster.routing.allocation.disk.threshold_enabled=false",
	"search.keep_alive_interval=1s", // or an expired scroll lives on for up to a minute
}

// quickJVM spares a short-lived node the optimising compiler, the checking of its own classes, and a log of collections.
const quickJVM = "-Xms512m -Xmx512m -Xmn192m -XX:-AlwaysPreTouch -XX:-UseG1GC -XX:+UseSerialGC -XX:TieredStopAtLevel=1" +
	" -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Xlog:disable"

func (s *Server) start(ctx context.Context, version Version, options Options) error {
	account, err := lab.Ordinary()
	if err != nil {
		return err
	}
	if err := errors.Join(version.makeHome(s.home), account.Own(s.home)); err != nil {
		return err
	}
	jvm := quickJVM
	if options.FullSpeed {
		jvm = ""
	}
	argv := account.Argv("env", "-i", "PATH="+os.Getenv("PATH"), "OPENSEARCH_JAVA_OPTS="+jvm,
		"OPENSEARCH_JAVA_HOME="+filepath.Join(s.home, "jvm"), "OPENSEARCH_TMPDIR="+filepath.Join(s.home, "tmp"),
		"JDK_JAVA_OPTIONS=-XX:-UsePerfData", // or each JVM leaves a folder in /tmp
		filepath.Join(s.home, "bin", "opensearch"))
	if account != lab.Self() {
		// A change of account would free the node to outlive us.
		argv = slices.Insert(argv, 1, "--pdeathsig", "keep")
	}
	for _, setting := range slices.Concat(settings, options.Settings) {
		argv = append(argv, "-E"+setting)
	}
	s.process, err = lab.Serve(ctx, filepath.Join(s.home, "log"), func(port string) []string {
		return append(slices.Clip(argv), "-Ehttp.port="+port)
	})
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("http://%s:%d", lab.Loopback, s.process.Port)
	return s.awaitHealth(ctx)
}

// awaitHealth is needed because a node listens before it has opened its indices.
func (s *Server) awaitHealth(ctx context.Context) error {
	if _, err := s.Do(ctx, http.MethodGet, "/_cluster/health?wait_for_status=yellow&timeout=2m", ""); err != nil {
		said, readErr := os.ReadFile(s.process.Log)
		return errors.Join(fmt.Errorf("%w: %s", err, said), readErr)
	}
	return nil
}

// Stop kills the node, as a crash would. What it acknowledged stays for Restart.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.Kill()
	}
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

// Close stops the node and removes its files.
func (s *Server) Close() error {
	s.Stop()
	return os.RemoveAll(s.home)
}
