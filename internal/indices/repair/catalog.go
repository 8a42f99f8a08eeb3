package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
)

// shardWait is how long an index that has just been made or opened gets to start its primary shards.
const shardWait = 5 * time.Second

// A catalog remembers, for one round, what each name stands for in the target.
type catalog struct {
	cluster *indices.Cluster
	log     *slog.Logger
	// named is the index in TARGET, or "". It is taken at its word, even if it backs a data stream.
	named string

	mu      sync.Mutex
	lookups map[string]lookup
	// uuids has the uuid of each plain index, as it was when it was looked up.
	uuids map[string]string
	// aliases has, for each plain index, the other names that have led to it.
	aliases map[string][]string
	// written has the indices and data streams that need a refresh.
	written map[string]bool

	// following says that a finder follows, and so will compare again what has lost its name.
	following atomic.Bool

	// These two outlast a round.
	warnedOfPipeline map[string]bool
	dryRunIndices    map[string]*destination // which the cluster will never show
}

type lookup struct {
	to  *destination
	err error
}

func newCatalog(cluster *indices.Cluster, named string, log *slog.Logger) *catalog {
	c := &catalog{cluster: cluster, named: named, log: log, warnedOfPipeline: map[string]bool{}, dryRunIndices: map[string]*destination{}}
	c.reset()
	return c
}

// reset forgets all that was read from the cluster.
func (c *catalog) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lookups = map[string]lookup{}
	c.uuids = map[string]string{}
	c.aliases = map[string][]string{}
	c.written = map[string]bool{}
}

// lookUp returns nil if there is no such name. It remembers errors too, unless they are transient.
func (c *catalog) lookUp(ctx context.Context, name string) (*destination, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if to := c.dryRunIndices[name]; to != nil {
		return to, nil
	}
	if known, ok := c.lookups[name]; ok {
		return known.to, known.err
	}
	to, err := c.resolve(ctx, name)
	if !indices.Transient(err) {
		c.lookups[name] = lookup{to, err}
	}
	return to, err
}

func (c *catalog) resolve(ctx context.Context, name string) (*destination, error) {
	found, err := c.cluster.Resolve(ctx, name)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	to, err := newDestination(c.cluster.Dialect, name, found)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.cluster.Label, err)
	}
	if pipeline := to.index.FinalPipeline(); pipeline != "" && !c.warnedOfPipeline[name] {
		c.warnedOfPipeline[name] = true
		c.log.Warn(fmt.Sprintf("%s has the final pipeline %s, which can't be skipped: documents may not arrive as they are sent", name, pipeline))
	}
	if !to.isStream {
		c.uuids[to.writeTo] = to.index.UUID()
	}
	if !to.isStream && name != to.writeTo {
		c.aliases[to.writeTo] = append(c.aliases[to.writeTo], name)
	}
	return to, c.checkHealth(ctx, to.writeTo)
}

// checkHealth refuses a red index, where each write to a lost shard would wait
// for a minute before it fails. An account that may not ask goes on without knowing.
func (c *catalog) checkHealth(ctx context.Context, name string) error {
	body, err := c.cluster.Do(ctx, func() esapi.Request {
		return esapi.ClusterHealthRequest{Index: indices.Path(name), WaitForStatus: "yellow", Timeout: shardWait}
	})
	switch {
	case err == nil:
		body.Close()
	case indices.Status(err) == http.StatusRequestTimeout:
		return fmt.Errorf("%s: index %s is red or closed: a primary shard is not available", c.cluster.Label, name)
	case indices.Transient(err):
		return err
	}
	return nil
}

func (c *catalog) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.lookups, name)
}

// addDryRunIndex has find show an index that a dry run has only pretended to make.
func (c *catalog) addDryRunIndex(name string, to *destination) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dryRunIndices[name] = to
}

func (c *catalog) markWritten(to *destination) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.written[to.writeTo] = true
}

// refreshWritten goes on after an error, and returns the first. A second call
// takes only the indices that have failed.
func (c *catalog) refreshWritten(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var first error
	for _, name := range slices.Sorted(maps.Keys(c.written)) {
		err := c.finish(ctx, name)
		lostItsName := indices.Status(err) == http.StatusNotFound || errors.Is(err, errCompareAgain)
		if lostItsName && c.following.Load() {
			c.log.Warn(fmt.Sprintf("%s was deleted, or lost its alias, during a round; the finder compares it again", name))
		} else if err != nil {
			first = cmp.Or(first, fmt.Errorf("cannot finish %s: %w", name, err))
			continue
		}
		delete(c.written, name)
	}
	return first
}

// finish refreshes an index, and checks that the records have gone where they were meant to.
func (c *catalog) finish(ctx context.Context, index string) error {
	err := c.cluster.Refresh(ctx, index)
	switch {
	case indices.Status(err) == http.StatusForbidden:
		c.log.Warn(fmt.Sprintf("a refresh of %s is not permitted, so searches may not see the changes yet: %v", index, err))
	case err != nil:
		return err
	}
	if err := c.checkNotRecreated(ctx, index); err != nil {
		return err
	}
	return c.checkAliasesUnmoved(ctx, index)
}

// checkNotRecreated notices an index that was deleted meanwhile. No write fails
// for that, since the server makes a missing index anew without being asked.
func (c *catalog) checkNotRecreated(ctx context.Context, index string) error {
	uuid, isPlainIndex := c.uuids[index]
	if !isPlainIndex {
		return nil
	}
	found, err := c.cluster.Resolve(ctx, index)
	if err != nil {
		return err
	}
	if len(found) != 1 || found[0].UUID() != uuid {
		return fmt.Errorf("%s: it was deleted during the run, with what had been written; the index that now has its name may have guessed mappings", c.cluster.Label)
	}
	return nil
}

var errCompareAgain = errors.New("compare again")

// checkAliasesUnmoved notices an alias that has left an index since it was looked up.
func (c *catalog) checkAliasesUnmoved(ctx context.Context, index string) error {
	for _, name := range c.aliases[index] {
		found, err := c.cluster.Resolve(ctx, name)
		if err != nil {
			return err
		}
		if len(found) != 1 || found[0].Name != index {
			return fmt.Errorf("%s: the alias %s was moved during the run, and the records went to %s; %w", c.cluster.Label, name, index, errCompareAgain)
		}
	}
	return nil
}
