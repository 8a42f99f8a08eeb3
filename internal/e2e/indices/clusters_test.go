package indices

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/opensearch"
)

// A direction says which of the two shared clusters is the source.
type direction string

const (
	forward  direction = "forward" // from 2.19 to 3.5
	backward direction = "backward"
)

// A clusterPair is shared with other tests: keep to a prefix of your own.
type clusterPair struct{ source, target *opensearch.Server }

func clustersAreGiven() bool {
	return os.Getenv("SYNCPIPE_TEST_SOURCE_URL")+os.Getenv("SYNCPIPE_TEST_TARGET_URL") != ""
}

// bothDirections is only forward under -short.
func bothDirections() []direction {
	if testing.Short() {
		return []direction{forward}
	}
	return []direction{forward, backward}
}

// forEachDirection runs test in both directions, side by side.
func forEachDirection(t *testing.T, test func(*testing.T, clusterPair)) {
	for _, d := range bothDirections() {
		t.Run(string(d), func(t *testing.T) {
			t.Parallel()
			test(t, d.clusters(t))
		})
	}
}

// clusters starts them if they don't run yet.
func (d direction) clusters(t *testing.T) clusterPair {
	t.Helper()
	harness.SkipOn(t, probeClusters())
	pair, err := d.start()
	harness.Must(t, err)
	return pair
}

func probeClusters() error {
	if clustersAreGiven() {
		return nil
	}
	return cmp.Or(opensearch.V2.Installed(), opensearch.V3.Installed())
}

func (d direction) start() (clusterPair, error) {
	pair, err := startSharedClusters()
	if d == backward {
		pair.source, pair.target = pair.target, pair.source
	}
	return pair, err
}

// sharedClusters is empty until they are first needed.
var sharedClusters clusterPair

// startSharedSource is apart, since some tests need only one node.
var startSharedSource = sync.OnceValue(func() (err error) {
	sharedClusters.source, err = startCluster("SYNCPIPE_TEST_SOURCE_URL", opensearch.V2)
	return err
})

var startSharedClusters = sync.OnceValues(func() (clusterPair, error) {
	var sourceErr, targetErr error
	var both sync.WaitGroup
	both.Go(func() { sourceErr = startSharedSource() })
	both.Go(func() { sharedClusters.target, targetErr = startCluster("SYNCPIPE_TEST_TARGET_URL", opensearch.V3) })
	both.Wait()
	return sharedClusters, errors.Join(sourceErr, targetErr)
})

func startCluster(variable string, version opensearch.Version) (*opensearch.Server, error) {
	switch url := os.Getenv(variable); {
	case url != "":
		return opensearch.Existing(context.Background(), url)
	case clustersAreGiven():
		return nil, errors.New("set both SYNCPIPE_TEST_SOURCE_URL and SYNCPIPE_TEST_TARGET_URL, or neither")
	}
	return opensearch.Start(context.Background(), version, opensearch.Options{})
}

func (p *clusterPair) close() (err error) {
	for _, server := range []*opensearch.Server{p.source, p.target} {
		if server != nil {
			err = errors.Join(err, server.Close())
		}
	}
	return err
}

// newPrefix returns a start for the names of indices, which go when the test ends.
func (p clusterPair) newPrefix(t harness.Failer) string {
	t.Helper()
	prefix := harness.UniqueName()
	t.Cleanup(func() { harness.Must(t, p.remove(prefix)) })
	return prefix
}

func (p clusterPair) remove(prefix string) error {
	return errors.Join(p.source.Remove(context.Background(), prefix), p.target.Remove(context.Background(), prefix))
}

// environment returns the variables that lead commands to the clusters.
func (p clusterPair) environment() []string {
	return []string{"SOURCE=" + p.source.URL, "TARGET=" + p.target.URL, "SSL_CERT_FILE=" + os.Getenv("SSL_CERT_FILE")}
}

// useClusters gives the workspace's lines $SOURCE and $TARGET.
func useClusters(w *harness.Workspace, pair clusterPair) {
	w.Env = append(w.Env, pair.environment()...)
}
