package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/ddl"
)

// A table is a schema with the rules that tie its rows to others.
type table struct {
	*tables.Table
	id            tables.Name // as the server folds it
	transactional bool
	depth         int
	// parents are the foreign keys of this table, children those that refer to it.
	parents, children []link
	// watched are the columns of all unique indexes and foreign keys.
	watched []*tables.Column
}

// A link is a foreign key seen from one end.
type link struct {
	*tables.ForeignKey
	near []*tables.Column
	far  place
}

// A place is some columns of a table.
type place struct {
	table   tables.Name
	columns []*tables.Column
}

func (t *table) place(columns []*tables.Column) place { return place{t.id, columns} }

// link takes the far columns' types from the near ones, which they must match.
func (t *table) link(key *tables.ForeignKey, near []string, other tables.Name, far []string) (link, error) {
	l := link{ForeignKey: key, far: place{table: other}}
	for i, name := range near {
		column := t.Column(name)
		if column == nil {
			return l, fmt.Errorf("a foreign key from %s to %s names the column %s, which %s lacks", key.Child, key.Parent, name, t.Name)
		}
		twin := *column
		twin.Name = far[i]
		l.near, l.far.columns = append(l.near, column), append(l.far.columns, &twin)
	}
	t.watch(l.near)
	return l, nil
}

func (t *table) watch(columns []*tables.Column) {
	for _, c := range columns {
		if !slices.Contains(t.watched, c) {
			t.watched = append(t.watched, c)
		}
	}
}

// A catalog reads the target's schemas, each once.
type catalog struct {
	server      *tables.Server
	foreignKeys bool

	mu        sync.Mutex
	relations *tables.Relations
	known     map[tables.Name]*table // nil for one that is missing
	// planned holds the tables that a dry run would have created.
	planned map[tables.Name]*ddl.Definition
}

// maxKnown bounds the cache against input that names ever new tables.
const maxKnown = 10_000

func newCatalog(server *tables.Server, foreignKeys bool) *catalog {
	return &catalog{server: server, foreignKeys: foreignKeys, known: map[tables.Name]*table{}, planned: map[tables.Name]*ddl.Definition{}}
}

// forget is called when a table has been created, while no batch runs.
func (c *catalog) forget() {
	c.relations = nil
	clear(c.known)
}

// table returns nil if the target has no such table.
func (c *catalog) table(ctx context.Context, name tables.Name) (*table, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := c.server.Fold(name)
	if t, ok := c.known[id]; ok {
		return t, nil
	}
	t, err := c.read(ctx, name)
	if err == nil && t != nil {
		err = c.relate(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	if len(c.known) >= maxKnown {
		clear(c.known)
	}
	c.known[id] = t
	return t, nil
}

func (c *catalog) read(ctx context.Context, name tables.Name) (*table, error) {
	id := c.server.Fold(name)
	if definition := c.planned[id]; definition != nil {
		return &table{Table: definition.Table(name.Database), id: id, transactional: true}, nil
	}
	schema, err := c.server.Table(ctx, name)
	if schema == nil {
		return nil, err
	}
	engine, err := c.server.Strings(ctx, tables.SQL(`SELECT 1 FROM information_schema.TABLES t JOIN information_schema.ENGINES e
		ON e.ENGINE=t.ENGINE WHERE e.TRANSACTIONS='YES' AND t.TABLE_SCHEMA=`).Bind(id.Database).Add(" AND t.TABLE_NAME=").Bind(id.Table))
	return &table{Table: schema, id: id, transactional: len(engine) > 0}, err
}

func (c *catalog) relate(ctx context.Context, t *table) error {
	for _, index := range t.Unique {
		t.watch(index)
	}
	if !c.foreignKeys {
		return nil
	}
	if err := c.readRelations(ctx); err != nil {
		return err
	}
	t.depth = c.relations.Depth(t.id)
	for _, key := range c.relations.From[t.id] {
		l, err := t.link(key, key.ChildColumns, key.Parent, key.ParentColumns)
		if err != nil {
			return recordError{err}
		}
		t.parents = append(t.parents, l)
	}
	for _, key := range c.relations.To[t.id] {
		l, err := t.link(key, key.ParentColumns, key.Child, key.ChildColumns)
		if err != nil {
			return recordError{err}
		}
		t.children = append(t.children, l)
	}
	return nil
}

// readRelations asks about every database, for a child may be in any.
func (c *catalog) readRelations(ctx context.Context) error {
	if c.relations != nil {
		return nil
	}
	r, err := c.server.Relations(ctx, "")
	if err != nil {
		return err
	}
	for name, definition := range c.planned {
		for _, key := range definition.ForeignKeys(name.Database) {
			key.Child, key.Parent = name, c.server.Fold(key.Parent)
			r.From[key.Child], r.To[key.Parent] = append(r.From[key.Child], key), append(r.To[key.Parent], key)
		}
	}
	c.relations = r
	return nil
}

// descendants returns the tables that refer to t, directly or not.
func (c *catalog) descendants(t *table) map[tables.Name]bool {
	found := map[tables.Name]bool{}
	for queue := []tables.Name{t.id}; len(queue) > 0; queue = queue[1:] {
		for _, key := range c.relations.To[queue[0]] {
			if !found[key.Child] {
				found[key.Child], queue = true, append(queue, key.Child)
			}
		}
	}
	return found
}
