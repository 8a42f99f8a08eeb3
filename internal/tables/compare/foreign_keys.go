package compare

import (
	"context"
	"slices"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// foreignKeys are those along which a cascade could reach a table of the run. The zero value has none.
type foreignKeys struct {
	// The tables' names are as the target folds them.
	byChild, byParent map[tables.Name][]*tables.ForeignKey
	// someHidden says that the account may not see them all.
	someHidden bool
}

// readForeignKeys reads the target's keys, which are the ones that act, and adds the planned ones.
// It starts with the databases of the named tables, and goes on to those of their parents.
func readForeignKeys(ctx context.Context, target *mysql.Server, coverage *coverage, names []tables.Name, planned []*tables.ForeignKey) (*foreignKeys, error) {
	keys := &foreignKeys{byChild: map[tables.Name][]*tables.ForeignKey{}, byParent: map[tables.Name][]*tables.ForeignKey{}}
	var databases []string
	includeDatabaseOf := func(table tables.Name) {
		if !slices.Contains(databases, table.Database) {
			databases = append(databases, table.Database)
		}
	}
	add := func(key *tables.ForeignKey) {
		keys.byChild[key.Child] = append(keys.byChild[key.Child], key)
		keys.byParent[key.Parent] = append(keys.byParent[key.Parent], key)
		includeDatabaseOf(key.Parent)
	}
	for _, key := range planned {
		add(key)
	}
	for _, name := range names {
		includeDatabaseOf(name)
	}
	for i := 0; i < len(databases); i++ { // add may make the list longer
		relations, err := target.Relations(ctx, databases[i])
		if err != nil {
			return nil, err
		}
		for _, key := range relations.All {
			add(key)
		}
		seesAll, err := coverage.seesAll(ctx, target, databases[i])
		if err != nil {
			return nil, err
		}
		keys.someHidden = keys.someHidden || !seesAll
	}
	return keys, nil
}

// keysOfNewTables returns the foreign keys of the tables that the target lacks, as it will have them after apply --create.
func keysOfNewTables(ctx context.Context, servers Servers, plans []*plan) ([]*tables.ForeignKey, error) {
	var keys []*tables.ForeignKey
	byDatabase := map[string]*tables.Relations{}
	for _, p := range plans {
		if !p.isNew() {
			continue
		}
		inSource := servers.Source.Fold(p.source.selection.Table.Name)
		if byDatabase[inSource.Database] == nil {
			relations, err := servers.Source.Relations(ctx, inSource.Database)
			if err != nil {
				return nil, err
			}
			byDatabase[inSource.Database] = relations
		}
		for _, key := range byDatabase[inSource.Database].From[inSource] {
			// A definition names a parent in its own database without that database, so it follows the table.
			parent := key.Parent
			if parent.Database == inSource.Database {
				parent.Database = p.id.Database
			}
			keys = append(keys, &tables.ForeignKey{
				Child: p.id, ChildColumns: key.ChildColumns,
				Parent: servers.Target.Fold(parent), ParentColumns: key.ParentColumns,
			})
		}
	}
	return keys, nil
}

// ancestors returns the tables from which a cascade can reach one of these. Except in a cycle, children come before their parents.
func (k *foreignKeys) ancestors(children ...tables.Name) []tables.Name {
	var parentsFirst []tables.Name
	seen := map[tables.Name]bool{}
	var visitParents func(tables.Name)
	visitParents = func(child tables.Name) {
		for _, key := range k.byChild[child] {
			if !seen[key.Parent] {
				seen[key.Parent] = true
				visitParents(key.Parent)
				parentsFirst = append(parentsFirst, key.Parent)
			}
		}
	}
	for _, child := range children {
		visitParents(child)
	}
	slices.Reverse(parentsFirst)
	return parentsFirst
}

func (k *foreignKeys) isInCycle(table tables.Name) bool {
	return slices.Contains(k.ancestors(table), table)
}

// touch reports whether a table is at either end of a key.
func (k *foreignKeys) touch(table tables.Name) bool {
	return len(k.byChild[table]) > 0 || len(k.byParent[table]) > 0
}
