package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/finder"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/compare/cascades"
	"syncpipe/internal/tables/compare/condition"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl"
)

// loggedEngines change a table only through statements that name it, unlike MERGE, FEDERATED or MEMORY.
var loggedEngines = []string{"innodb", "myisam", "aria", "rocksdb", "tokudb", "archive"}

// readCascades follows each side's foreign keys from the job's tables up to all their ancestors.
func (l *layout) readCascades(ctx context.Context, servers Servers) error {
	var unseen [2]map[cascades.Table]string
	for _, side := range bothSides {
		var err error
		if unseen[side], err = l.readKeysOf(ctx, side, servers.both()[side]); err != nil {
			return err
		}
	}
	l.cascades.Trace(l.isSearchable, l.continuesChain)
	for _, side := range bothSides {
		for table, why := range unseen[side] {
			for _, unit := range l.cascades.Reach(table) {
				l.blind[side][unit] = fmt.Sprintf("%s, so %s is compared repeatedly", why, unit)
			}
		}
	}
	return nil
}

// readKeysOf returns the tables that can change in ways that the side's log doesn't explain, each with the reason.
func (l *layout) readKeysOf(ctx context.Context, side finder.Side, server *mysql.Server) (map[cascades.Table]string, error) {
	known, unseen := l.known[side], map[cascades.Table]string{}
	for names := slices.Collect(maps.Keys(known)); len(names) > 0; names = names[1:] {
		name, table := names[0], known[names[0]]
		definition, err := server.Definition(ctx, name)
		if mysql.IsMissingTable(err) {
			continue
		} else if mysql.IsTransient(err) {
			return nil, err
		}
		var engine string
		var keys []*tables.ForeignKey
		if err == nil {
			engine, keys, err = ddl.EngineAndKeys(name, definition)
		}
		switch {
		case err != nil:
			unseen[table] = fmt.Sprintf("the foreign keys of the %s's %s can't be read (%v), which takes SELECT on the whole table", side, name, err)
		case engine == "":
			unseen[table] = fmt.Sprintf("the %s's %s is a view, whose changes the log has under other names", side, name)
		case !slices.Contains(loggedEngines, engine):
			unseen[table] = fmt.Sprintf("the %s's %s has the engine %s, and can change without a trace in the log", side, name, engine)
		}
		for _, key := range keys {
			parent := server.Fold(key.Parent)
			if _, found := known[parent]; !found {
				if key.OnDelete.Restricts() && key.OnUpdate.Restricts() {
					continue
				}
				known[parent], names = cascades.Table{Side: int(side), Name: parent}, append(names, parent)
			}
			l.cascades.Add(int(side), known[parent], table, key)
		}
	}
	return unseen, nil
}

// isSearchable reports whether every child that a link's cascade makes differ has, on one side, a value that the parent has had.
func (l *layout) isSearchable(link *cascades.Link) bool {
	child := l.byUnit[link.Child.Unit]
	if child == nil || !hasAll(child.source.selection.Compared, link.ChildColumns) || l.mayNullIdentity(link, child) {
		return false
	}
	// A child 'A' may refer to a parent 'a' on one side, and not be found by that value on the other.
	matchesOtherwise := func(p tables.Pair) bool {
		return isNamed(link.ChildColumns, p.Own) && collationOf(p.Own) != collationOf(p.Other)
	}
	if slices.ContainsFunc(child.source.selection.Compared, matchesOtherwise) {
		return false
	}
	// SET NULL could bring a row into the condition that the target has never had.
	for _, side := range bothSides {
		selection := child.side(side).selection
		decides := func(c *tables.Column) bool {
			return (c.Generated || isNamed(link.ChildColumns, c)) && condition.Mentions(selection.Where, c.Name)
		}
		if selection.Where != "" && slices.ContainsFunc(selection.Table.Columns, decides) {
			return false
		}
	}
	return true
}

// collationOf evens out the two names of one character set.
func collationOf(c *tables.Column) string {
	return strings.Replace(c.Collation, "utf8mb3_", "utf8_", 1)
}

// mayNullIdentity reports whether a link can put a NULL among the values that name a child,
// as in a table without a key. That makes it another row, to which no value of the parent leads.
func (l *layout) mayNullIdentity(link *cascades.Link, child *plan) bool {
	parent := l.byUnit[link.Parent.Unit]
	for _, side := range bothSides {
		passesNull := parent == nil || tables.AnyNullable(columnsNamed(parent.side(side).selection.Table, link.ParentColumns))
		takesNull := func(c *tables.Column) bool { return c.Nullable && isNamed(link.ChildColumns, c) }
		if (link.Clears || link.Copies && passesNull) && slices.ContainsFunc(child.identity(side).columns, takesNull) {
			return true
		}
	}
	return false
}

// continuesChain reports whether the value of a parent that a cascade has taken from one side can be learnt from the other.
func (l *layout) continuesChain(link *cascades.Link) bool {
	parent, child := l.byUnit[link.Parent.Unit], l.byUnit[link.Child.Unit]
	if parent == nil || parent.isKeyless() || parent.isNarrowed() || !hasAll(parent.source.selection.Compared, link.ParentColumns) {
		return false
	}
	// Without the foreign key, a side may have the child but not its parent. Then only the parent's key is known.
	bothEnforceIt := link.OnSide[finder.Source] && (link.OnSide[finder.Target] || child.isNew())
	return bothEnforceIt || hasAll(parent.source.selection.Key, link.ParentColumns)
}

func hasAll(pairs tables.Pairs, names []string) bool {
	return columnsNamed(&tables.Table{Columns: pairs.Own()}, names) != nil
}
