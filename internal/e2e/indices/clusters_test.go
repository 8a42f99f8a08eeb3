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

// A direction says which of the shared clusters are the source and the target. Besides
// these two, it may be a pairing of versions, as "elasticsearch-5.6,elasticsearch-7.17".
type direction string

const (
	forward  direction = "forward" // from OpenSearch 2.19 to 3.5, unless the environment names others
	backward direction = "backward"
)

func between(source, target opensearch.Version) direction { return direction(source + "," + target) }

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
	harness.SkipOn(t, d.installed())
	pair, err := d.start()
	harness.Must(t, err)
	return pair
}

// nodes names the source and the target.
func (d direction) nodes() (source, target nodeName, err error) {
	pairing := string(d)
	switch {
	case d == backward:
		target, source, err = forward.nodes()
		return source, target, err
	case d == forward && clustersAreGiven():
		source.url, target.url = os.Getenv("SYNCPIPE_TEST_SOURCE_URL"), os.Getenv("SYNCPIPE_TEST_TARGET_URL")
		if source.url == "" || target.url == "" {
			err = errors.New("set both SYNCPIPE_TEST_SOURCE_URL and SYNCPIPE_TEST_TARGET_URL, or neither")
		}
		return source, target, err
	case d == forward:
		pairing = cmp.Or(os.Getenv("SYNCPIPE_TEST_CLUSTERS"), string(between(opensearch.V2, opensearch.V3)))
	}
	source.version, target.version, err = opensearch.ParsePairing(pairing)
	target.second = source.version == target.version
	return source, target, err
}

// installed says which server is missing. A mistake in the environment is left for start to fail on.
func (d direction) installed() error {
	source, target, _ := d.nodes()
	return cmp.Or(source.installed(), target.installed())
}

func (d direction) start() (pair clusterPair, err error) {
	source, target, err := d.nodes()
	if err != nil {
		return pair, err
	}
	var sourceErr, targetErr error
	var both sync.WaitGroup
	both.Go(func() { pair.source, sourceErr = sharedNodes.get(source) })
	both.Go(func() { pair.target, targetErr = sharedNodes.get(target) })
	both.Wait()
	return pair, errors.Join(sourceErr, targetErr)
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
