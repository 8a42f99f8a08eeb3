// Package schemas remembers the definitions of the target's tables.
package schemas

import (
	"context"
	"fmt"
	"sync"
	"time"

	"syncpipe/internal/tables"
)

// A Store is the server that the definitions are read from. Its errors have a tables.Cause.
type Store interface {
	// FoldName spells alike all the names that the server takes for one table.
	FoldName(name tables.Name) tables.Name
	// Table returns nil if there is no such table.
	Table(ctx context.Context, name tables.Name) (*tables.Table, error)
	// Relations returns all the foreign keys that the account can see.
	Relations(ctx context.Context) (*tables.Relations, error)
	// ReadRules fills in the ON DELETE and ON UPDATE rules of those keys.
	ReadRules(ctx context.Context, relations *tables.Relations) error
}

// A Catalog is the target's tables with their foreign keys. Each is read when it is first needed.
type Catalog struct {
	store           Store
	withForeignKeys bool
	// keepsAll lifts maxKnown.
	keepsAll bool

	mu          sync.Mutex
	relations   *tables.Relations
	hasRules    bool
	known       map[tables.Name]*tables.LinkedTable
	readingTime time.Duration
}

// maxKnown bounds the memory that is taken when the input names a great many tables.
const maxKnown = 10_000

func newCatalog(store Store, withForeignKeys bool) *Catalog {
	return &Catalog{store: store, withForeignKeys: withForeignKeys, known: map[tables.Name]*tables.LinkedTable{}}
}

// HasForeignKeys is false for a catalog that treats every table as having none.
func (c *Catalog) HasForeignKeys() bool { return c.withForeignKeys }

// Relations returns the foreign keys. It is nil until Table has found a table.
func (c *Catalog) Relations() *tables.Relations {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.relations
}

// ReadRules fills in the ON DELETE and ON UPDATE rules of Relations, unless it has done so before.
func (c *Catalog) ReadRules(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hasRules {
		return nil
	}
	err := c.store.ReadRules(ctx, c.relations)
	c.hasRules = err == nil
	return err
}

// Table returns an Invalid error if the target has no such table.
func (c *Catalog) Table(ctx context.Context, name tables.Name) (*tables.LinkedTable, error) {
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
	if len(c.known) >= maxKnown && !c.keepsAll {
		clear(c.known)
	}
	c.known[id] = table
	return table, nil
}

func (c *Catalog) read(ctx context.Context, name, id tables.Name) (*tables.LinkedTable, error) {
	schema, err := c.store.Table(ctx, name)
	if err != nil {
		return nil, err
	} else if schema == nil {
		return nil, tables.WithCause(tables.Invalid, fmt.Errorf("the target has no table %s", name))
	}
	if c.relations == nil && c.withForeignKeys {
		if c.relations, err = c.store.Relations(ctx); err != nil {
			return nil, err
		}
	} else if c.relations == nil {
		c.relations = tables.NewRelations(nil)
	}
	table, err := tables.LinkTable(schema, id, c.relations)
	return table, tables.WithCause(tables.Invalid, err)
}

// Forget drops a table, so that Table reads it again.
func (c *Catalog) Forget(id tables.Name) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, id)
}

// A shared catalog is kept for minCatalogLife, or for catalogLifeFactor times as long
// as it took to read if that is longer. So a slow server is asked less often.
const (
	minCatalogLife    = 2 * time.Second
	catalogLifeFactor = 50
)

func (c *Catalog) lifetime() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(minCatalogLife, catalogLifeFactor*c.readingTime)
}

// A Cache shares a catalog between batches. It keeps each only for a short while,
// because the target may get new columns and foreign keys during a run.
type Cache struct {
	store           Store
	withForeignKeys bool

	mu      sync.Mutex
	catalog *Catalog
	made    time.Time
}

// NewCache returns an empty Cache. Without withForeignKeys, its catalogs ignore foreign keys.
func NewCache(store Store, withForeignKeys bool) *Cache {
	return &Cache{store: store, withForeignKeys: withForeignKeys}
}

// Current returns the shared catalog, which it replaces first if that is too old.
func (c *Cache) Current() *Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.catalog == nil || time.Since(c.made) > c.catalog.lifetime() {
		c.catalog, c.made = newCatalog(c.store, c.withForeignKeys), time.Now()
	}
	return c.catalog
}

// Expire makes the next call of Current start a new catalog.
func (c *Cache) Expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catalog = nil
}

// Frozen returns a new catalog that is not shared, and never drops a table. Decoding a
// record with it for a second time asks the server nothing, so that is safe inside a transaction.
func (c *Cache) Frozen() *Catalog {
	fresh := newCatalog(c.store, c.withForeignKeys)
	fresh.keepsAll = true
	return fresh
}
