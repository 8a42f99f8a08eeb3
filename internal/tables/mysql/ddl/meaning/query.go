package meaning

import (
	"slices"
	"strconv"
)

// resolveSortKeys puts the selected expression for each position or alias in a GROUP BY or an ORDER BY.
// MariaDB keeps a position, and MySQL replaces it. Both print a table's column with its table, so a lone name is an alias.
func resolveSortKeys(query []node) []node {
	var out []node
	var first, latest, inScope [][]node // select lists
	for i, n := range query {
		switch {
		case n.is("select"):
			latest, inScope = selectList(query[i+1:]), nil
			if first == nil {
				first = latest
			}
		case n.is("group"):
			inScope = latest
		case n.is("order"): // that of a UNION names the columns of its first SELECT
			inScope = first
		case n.is("having", "limit", "window"):
			inScope = nil
		}
		standsAlone := at(query, i-1).is("by", ",") && (i+1 == len(query) || endsTest(query[i+1]) || query[i+1].is("asc", "desc"))
		if expression := selected(inScope, n); standsAlone && expression != nil {
			out = append(out, expression...)
		} else {
			out = append(out, n)
		}
	}
	return out
}

// selectList takes what follows SELECT. Each item is an expression, AS and a name.
func selectList(nodes []node) [][]node {
	var items [][]node
	start := 0
	if at(nodes, 0).is("distinct") {
		start++
	}
	for i, n := range nodes {
		if n.is("from", "union") {
			break
		} else if n.is("as") && i >= start && i+1 < len(nodes) {
			items, start = append(items, nodes[start:i+2]), i+3
		}
	}
	return items
}

// selected returns the expression that a position or an alias stands for, or nil.
func selected(items [][]node, key node) []node {
	place := slices.IndexFunc(items, func(item []node) bool { return item[len(item)-1].is(key.text) })
	if position, err := strconv.Atoi(key.text); err == nil {
		place = position - 1
	}
	if place < 0 || place >= len(items) {
		return nil
	}
	return items[place][:len(items[place])-2]
}
