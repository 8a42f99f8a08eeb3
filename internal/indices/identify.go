package indices

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json"
)

const identifyTries = 3

var errNotACluster = errors.New("what answers is not Elasticsearch or OpenSearch; the name of an index takes no slash after it")

// identify learns the cluster's version and, if the account may see it, its uuid.
// GET / tells both, but it takes the privilege "monitor", and some builds lack it.
func (c *Cluster) identify(ctx context.Context) error {
	server, err := c.askRoot(ctx)
	if closedToUs(err) {
		var found bool
		if server, found = c.askElsewhere(ctx); found {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	if c.Dialect, err = ParseDialect(server); err != nil {
		return fmt.Errorf("%s: %w", c.Label, err)
	}
	return nil
}

// closedToUs reports a refusal that holds for one path, so that another may be worth a try.
func closedToUs(err error) bool {
	switch Status(err) {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone:
		return true
	}
	return false
}

// askRoot returns the server as ParseDialect reads it, and sets the uuid.
func (c *Cluster) askRoot(ctx context.Context) (string, error) {
	body, err := c.retry(ctx, func() esapi.Request { return esapi.InfoRequest{} }, identifyTries, worthRepeating)
	if err != nil {
		return "", err
	}
	defer body.Close()
	var info struct {
		UUID    string `json:"cluster_uuid"`
		Tagline string `json:"tagline"`
		Version struct {
			Number       string `json:"number"`
			Distribution string `json:"distribution"`
			Flavor       string `json:"build_flavor"`
		} `json:"version"`
	}
	if err := json.UnmarshalRead(body.Open(), &info); err != nil || info.Version.Number == "" {
		return "", fmt.Errorf("%s: %w", c.Label, errNotACluster)
	}
	c.UUID = info.UUID
	switch version := info.Version; {
	case version.Distribution != "":
		return version.Distribution + " " + version.Number, nil
	case strings.Contains(info.Tagline, "OpenSearch"):
		// In compatibility mode it names no distribution, and gives its version as 7.10.2.
		return "opensearch " + version.Number + compatibilitySuffix, nil
	case version.Flavor == "serverless":
		return "elasticsearch " + version.Number + serverlessSuffix, nil
	default:
		return "elasticsearch " + version.Number, nil
	}
}

// askElsewhere is askRoot for a cluster that has refused that.
func (c *Cluster) askElsewhere(ctx context.Context) (server string, found bool) {
	type nodes struct {
		Nodes map[string]struct {
			Version string `json:"version"`
		} `json:"nodes"`
	}
	answer, _ := Decode[nodes](ctx, c, func() esapi.Request { return getRequest("/_nodes/_local/process") })
	probed, found := c.probeVersion(ctx)
	if !found {
		return "", false
	}
	for _, node := range answer.Nodes {
		// A node tells its exact version, but not whose it is.
		kind, _, _ := strings.Cut(probed, " ")
		c.UUID = c.askUUID(ctx)
		return kind + " " + node.Version, true
	}
	return probed, true
}

// askUUID returns "" if the cluster doesn't tell.
func (c *Cluster) askUUID(ctx context.Context) string {
	type state struct {
		UUID string `json:"cluster_uuid"`
	}
	answer, _ := Decode[state](ctx, c, func() esapi.Request { return getRequest("/_cluster/state/version") })
	return answer.UUID
}
