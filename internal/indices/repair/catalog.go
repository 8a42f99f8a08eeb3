package repair

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncpipe/internal/indices"
)

// redPatience is how long an index that has just been made or opened gets to find its shards.
const redPatience = 5 * time.Second

// A catalog remembers what each name stands for, and which indices were written.
type catalog struct {
	cluster *indices.Cluster
	log     *slog.Logger

	mu     sync.Mutex
	known  map[string]finding
	warned map[string]bool
	// uuids has the uuid of each plain index, and written the intakes to refresh.
	uuids   map[string]string
	written map[string]bool
}

type finding struct {
	to  *destination
	err error
}

func newCatalog(config Config) *catalog {
	return &catalog{
		cluster: config.Cluster, log: config.Log,
		known: map[string]finding{}, warned: map[string]bool{}, uuids: map[string]string{}, written: map[string]bool{},
	}
}

// find returns nil if there is no such index.
func (c *catalog) find(ctx context.Context, name string) (*destination, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f, ok := c.known[name]
	if !ok {
		if f.to, f.err = c.look(ctx, name); !transient(f.err) {
			c.known[name] = f
		}
	}
	return f.to, f.err
}

func (c *catalog) look(ctx context.Context, name string) (*destination, error) {
	found, err := c.cluster.Resolve(ctx, name)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	to, err := newDestination(c.cluster.Dialect, name, found)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.cluster.Label, err)
	}
	newest := found[len(found)-1]
	if pipeline := newest.FinalPipeline(); pipeline != "" && !c.warned[name] {
		c.warned[name] = true
		c.log.Warn(fmt.Sprintf("%s has the final pipeline %s, which can't be skipped: documents may not arrive as they are sent", name, pipeline))
	}
	if !to.stream {
		c.uuids[to.intake] = newest.Setting("index.uuid")
	}
	return to, c.checkHealth(ctx, to.intake)
}

// checkHealth spares each write to a lost shard its minute of waiting. An
// account that may not ask goes on without knowing.
func (c *catalog) checkHealth(ctx context.Context, name string) error {
	body, err := c.cluster.Ask(ctx, func() esapi.Request {
		return esapi.ClusterHealthRequest{Index: indices.Path(name), WaitForStatus: "yellow", Timeout: redPatience}
	})
	switch {
	case err == nil:
		body.Close()
	case indices.Status(err) == http.StatusRequestTimeout:
		return fmt.Errorf("%s: index %s is red or closed: a primary shard is not available", c.cluster.Label, name)
	case transient(err):
		return err
	}
	return nil
}

func (c *catalog) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, name)
}

// imagine stands in, in a dry run, for making an index.
func (c *catalog) imagine(name string, to *destination) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known[name] = finding{to: to}
}

func (c *catalog) touch(to *destination) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.written[to.intake] = true
}

// refresh goes on after an error, and returns the first.
func (c *catalog) refresh(ctx context.Context) (first error) {
	for _, name := range slices.Sorted(maps.Keys(c.written)) {
		err := c.cluster.Refresh(ctx, name)
		if indices.Status(err) == http.StatusForbidden {
			c.log.Warn(fmt.Sprintf("a refresh of %s is not permitted, so searches may not see the changes yet: %v", name, err))
			err = nil
		}
		if err == nil {
			err = c.checkSame(ctx, name)
		}
		if err == nil {
			err = c.checkAliases(ctx, name)
		}
		if err == nil {
			delete(c.written, name)
		} else if first == nil {
			first = fmt.Errorf("cannot finish %s: %w", name, err)
		}
	}
	return first
}

// checkSame notices an index that was deleted meanwhile: the next write makes it anew, unasked.
func (c *catalog) checkSame(ctx context.Context, name string) error {
	uuid, ok := c.uuids[name]
	if !ok {
		return nil
	}
	found, err := c.cluster.Resolve(ctx, name)
	if err == nil && (len(found) != 1 || found[0].Setting("index.uuid") != uuid) {
		return fmt.Errorf("%s: it was deleted during the run, with what had been written; the index that now has its name may have guessed mappings", c.cluster.Label)
	}
	return err
}

// checkAliases notices an alias that has left an index since it was looked up.
func (c *catalog) checkAliases(ctx context.Context, index string) error {
	for name, f := range c.known {
		if name == index || f.to == nil || f.to.stream || f.to.intake != index {
			continue
		}
		found, err := c.cluster.Resolve(ctx, name)
		if err != nil {
			return err
		}
		if len(found) != 1 || found[0].Name != index {
			return fmt.Errorf("%s: the alias %s was moved during the run, and the records went to %s; compare again", c.cluster.Label, name, index)
		}
	}
	return nil
}
