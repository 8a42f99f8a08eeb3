package indices

import (
	"context"
	"errors"
	"sync"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/opensearch"
)

// A nodeName tells a shared node from the others: by its version, or as somebody's existing cluster.
type nodeName struct {
	version opensearch.Version
	second  bool // the target, where the source has the same version
	secure  bool // asks for accounts
	url     string
}

func (n nodeName) installed() error {
	if n.version == "" {
		return nil
	}
	return n.version.Installed()
}

func (n nodeName) start() (*opensearch.Server, error) {
	if n.url != "" {
		return opensearch.Existing(context.Background(), n.url)
	}
	return opensearch.Start(context.Background(), n.version, opensearch.Options{Secure: n.secure})
}

// A nodePool starts each node when it is first asked for, and keeps it until the tests end.
type nodePool struct {
	mu     sync.Mutex
	starts map[nodeName]func() (*opensearch.Server, error)
}

var sharedNodes = nodePool{starts: map[nodeName]func() (*opensearch.Server, error){}}

func (p *nodePool) get(name nodeName) (*opensearch.Server, error) {
	p.mu.Lock()
	start, known := p.starts[name]
	if !known {
		start = sync.OnceValues(name.start)
		p.starts[name] = start
	}
	p.mu.Unlock()
	return start()
}

func (p *nodePool) close() (err error) {
	for _, start := range p.starts {
		if server, failed := start(); failed == nil {
			err = errors.Join(err, server.Close())
		}
	}
	return err
}

// sharedNode returns a node that other tests use too: don't stop it, and keep to a prefix of your own.
func sharedNode(t *testing.T, version opensearch.Version) *opensearch.Server {
	t.Helper()
	harness.SkipOn(t, version.Installed())
	node, err := sharedNodes.get(nodeName{version: version})
	harness.Must(t, err)
	return node
}
