package schema

import (
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

// shippedNames are wildcards for the objects that servers and their own tools install without marking them.
var shippedNames = map[Type][]string{
	Pipeline: {"xpack_monitoring_*"},
	LegacyTemplate: {
		"ilm-history", "slm-history", "security_audit_log", "security-index-template", "logstash-index-template",
		"kibana_index_template*", "opensearch_dashboards_index_template*", "tenant_template",
	},
	IndexTemplate: {"query_insights_top_queries_template", "tenant_template"},
	ILMPolicy: {
		"ilm-history-ilm-policy", "slm-history-ilm-policy", "watch-history-ilm-policy*", "ml-size-based-ilm-policy",
		"kibana-event-log-policy", "kibana-reporting",
	},
}

// Managed reports whether an object is one that a server ships, or that a tool of its vendor looks after.
// Each cluster has its own version of these, and puts back one that is changed.
func Managed(t Type, name string, definition *jsontree.Node) bool {
	patterns := Patterns(definition)
	onlyForDotIndices := len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return !strings.HasPrefix(pattern, ".") })
	return strings.HasPrefix(name, ".") || onlyForDotIndices || definition.Get("_meta").Get("managed").Text() == "true" || MatchesAny(shippedNames[t], name)
}

// MatchesAny reports whether a name fits one of some wildcards.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return indices.Matches(pattern, name) })
}
