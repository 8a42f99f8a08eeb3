package config

import (
	"fmt"
	"slices"
	"strings"
)

// blank reports a value that says nothing: null, "", [] or a list of such.
func (n node) blank() bool {
	return n.shape != mapping && strings.TrimSpace(n.text) == "" &&
		!slices.ContainsFunc(n.children, func(item node) bool { return !item.blank() })
}

// checkEmptyKeys looks for keys that are there to narrow a task and don't, as
// when a template's variable was not set. It takes the task's mapping.
func (t *Task) checkEmptyKeys(n node) {
	if ids, given := n.find("ids"); given && len(t.scan.IDs) == 0 {
		t.warn(ids, "ids is empty, so it leaves no document out")
	}
	if query, given := n.find("query"); given && query.blank() {
		t.warn(query, "query is empty, so it leaves no document out")
		if t.Action == repairAction {
			t.emptyQuery = fmt.Errorf(`%s: query is empty, and task %s would delete in the whole index; leave the key out, or write '{"match_all":{}}'`, query.at, t.Name)
		}
	}
	if pairs, given := n.find("index_pairs"); given && pairs.blank() {
		t.warn(pairs, "index_pairs is empty, so each index that index_pattern matches goes to its namesake")
	}
	if patterns, given := n.find("index_pattern"); given && (patterns.blank() || slices.ContainsFunc(patterns.children, node.blank)) {
		t.warn(patterns, "index_pattern has an empty pattern, which matches no index")
	}
}

func (t *Task) warn(n node, message string) {
	t.Warnings = append(t.Warnings, n.at+": "+message)
}
