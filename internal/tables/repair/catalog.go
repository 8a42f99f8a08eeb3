package repair

import (
	"context"
	"fmt"
	"sync"
	"time"

	"syncpipe/internal/tables"
)

// A catalog is the target's schemas and foreign keys, each read when it is first needed.
type catalog struct {
	store       Store
	foreignKeys bool
	// frozen keeps every table, so that decoding a record for the second time asks the server nothing.
	frozen bool

	mu          sync.Mutex
	relations   *tables.Relations
	known       map[tables.Name]*tables.LinkedTable
	readingTime time.Duration
}

// maxKnown bounds the memory for input that names ever new tables.
const maxKnown = 10_000

func newCatalog(store Store, foreignKeys bool) *catalog {
	return &catalog{store: store, foreignKeys: foreignKeys, known: map[tables.Name]*tables.LinkedTable{}}
}

// table returns an Invalid error if the target has no such table.
func (c *catalog) table(ctx context.Context, name tables.Name) (*tables.LinkedTable, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := c.store.FoldName(name)
	if table := c.known[id]; table != nil {
		return table, nil
	}
	start := time.Now()
	table, err := c.read(ctx, name, id)
	c.readingTime += time.Since(start)
	if err != nil {
		return nil, err
	}
	if len(c.known) >= maxKnown && !c.frozen {
		clear(c.known)
	}
	c.known[id] = table
	return table, nil
}

func (c *catalog) read(ctx context.Context, name, id tables.Name) (*tables.LinkedTable, error) {
	schema, err := c.store.Table(ctx, name)
	if err != nil {
		return nil, err
	} else if schema == nil {
		return nil, tables.WithCause(tables.Invalid, fmt.Errorf("the target has no table %s", name))
	}
	if c.relations == nil && c.foreignKeys {
		if c.relations, err = c.store.Relations(ctx); err != nil {
			return nil, err
		}
	} else if c.relations == nil {
		c.relations = tables.NewRelations(nil)
	}
	table, err := tables.LinkTable(schema, id, c.relations)
	return table, tables.WithCause(tables.Invalid, err)
}

// forget has a table read again.
func (c *catalog) forget(id tables.Name) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, id)
}

// A catalog lasts this long at least, and this many times what it took to read.
const (
	minCatalogLife    = 2 * time.Second
	catalogLifeFactor = 50
)

func (c *catalog) lifetime() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(minCatalogLife, catalogLifeFactor*c.readingTime)
}

// A catalogCache shares a catalog between batches, for a short while: the
// target may get new columns and foreign keys during a run.
type catalogCache struct {
	store       Store
	foreignKeys bool

	mu      sync.Mutex
	catalog *catalog
	made    time.Time
}

func (c *catalogCache) current() *catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.catalog == nil || time.Since(c.made) > c.catalog.lifetime() {
		c.catalog, c.made = newCatalog(c.store, c.foreignKeys), time.Now()
	}
	return c.catalog
}

func (c *catalogCache) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catalog = nil
}

// frozen returns a new catalog that is not shared, and does not change.
func (c *catalogCache) frozen() *catalog {
	fresh := newCatalog(c.store, c.foreignKeys)
	fresh.frozen = true
	return fresh
}
