package compare

import (
	"fmt"
	"strings"
	"sync"

	"syncpipe/internal/tables"
)

// columnNames works out which of the columns that the user has named are for which table.
type columnNames struct {
	options ColumnOptions
	// fold is the source's, whose names for tables count.
	fold func(tables.Name) tables.Name

	// mu is held by forTable, since tables are planned side by side.
	mu sync.Mutex
	// found has the names, as typed, that stand for a column of some table.
	found map[string]bool
	// tables are those that forTable was asked about.
	tables []tables.Name
}

func newColumnNames(options ColumnOptions, fold func(tables.Name) tables.Name) *columnNames {
	return &columnNames{options: options, fold: fold, found: map[string]bool{}}
}

// forTable returns the options as if they had been given for this table alone.
func (n *columnNames) forTable(source, target *tables.Table) ColumnOptions {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.tables = append(n.tables, source.Name)
	hasColumn := func(name string) bool { return source.Column(name) != nil || target.Column(name) != nil }
	resolve := func(typedNames []string) (names []string) {
		for _, typed := range typedNames {
			name := strings.TrimSpace(typed)
			// A column's own name may hold a dot.
			if table, column, qualified := tables.CutColumn(name); qualified && !hasColumn(name) {
				if !table.Matches(source.Name, n.fold) {
					continue
				}
				name = column
			}
			n.found[typed] = n.found[typed] || hasColumn(name)
			names = append(names, name)
		}
		return names
	}
	o := n.options
	o.Synced, o.Ignored, o.Compared, o.NotCompared = resolve(o.Synced), resolve(o.Ignored), resolve(o.Compared), resolve(o.NotCompared)
	return o
}

// checkAllFound refuses a name that none of the tables has, as a likely typo.
func (n *columnNames) checkAllFound() error {
	place := "any of the tables"
	if len(n.tables) == 1 {
		place = n.tables[0].String()
	}
	for _, flag := range []struct {
		name    string
		columns []string
	}{
		{"--columns", n.options.Synced},
		{"--ignore-columns", n.options.Ignored},
		{"--comparison", n.options.Compared},
		{"--ignore-comparison", n.options.NotCompared},
	} {
		for _, column := range flag.columns {
			if !n.found[column] {
				return fmt.Errorf("%s: there is no column %q in %s", flag.name, column, place)
			}
		}
	}
	return nil
}
