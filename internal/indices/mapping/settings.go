package mapping

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/indices/jsontree"
)

// Each name here also stands for the settings under it.
var (
	// portableSettings say what an index is and how it answers.
	portableSettings = []string{
		"analysis", "analyze", "auto_expand_replicas", "codec", "gc_deletes", "hidden", "highlight", "knn", "load_fixed_bitset_filters_eagerly",
		"mapping", "number_of_replicas", "number_of_routing_shards", "number_of_shards", "percolator", "query", "query_string",
		"refresh_interval", "routing_partition_size", "similarity", "sort",
	}
	// internalSettings are a server's notes on one copy of an index. They are left out without a warning.
	internalSettings = []string{
		"creation_date", "creation_date_string", "history", "mapping.single_type", "provided_name", "replication.type", "resize",
		"routing.allocation.include._tier_preference", "routing.allocation.initial_recovery", "shrink", "uuid",
		"verified_before_close", "verified_read_only", "version",
	}
)

// under reports whether a setting is one of these, or stands below one.
func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+".") })
}

// FlatSettings returns settings under names such as "blocks.write", however they are nested.
func FlatSettings(settings *jsontree.Node) *jsontree.Node {
	flat := jsontree.NewObject()
	var add func(path string, value *jsontree.Node)
	add = func(path string, value *jsontree.Node) {
		if !value.IsObject() {
			flat.Set(strings.TrimPrefix(path, "index."), value)
		}
		for step, member := range value.SortedMembers() {
			add(path+"."+step, member)
		}
	}
	for name, value := range settings.SortedMembers() {
		add(name, value)
	}
	return flat
}

// copySettings takes the portable ones.
func (t *Translation) copySettings(settings *jsontree.Node) {
	for name, value := range FlatSettings(settings).SortedMembers() {
		switch {
		case value == nil || under(name, internalSettings...):
			continue
		case t.isPortable(name, value):
			t.settings.Set(name, value)
		default:
			t.leftOut.Set(name, value)
			t.noteLoss("%s", settingLoss(name, value))
		}
	}
}

func settingLoss(name string, value *jsontree.Node) string {
	return fmt.Sprintf("the setting index.%s (%s) is left out", name, value)
}

// isPortable is false for what only one vendor knows, and for what ties an index
// to its old cluster, as allocation, blocks, life cycles and pipelines do.
func (t *Translation) isPortable(name string, value *jsontree.Node) bool {
	sameVendor := t.from.OpenSearch == t.to.OpenSearch
	switch {
	case under(name, "knn"):
		return t.to.OpenSearch
	case under(name, "mapping.source"):
		return sameVendor
	case name == "codec":
		return sameVendor || value.Text() == "best_compression"
	}
	return under(name, portableSettings...) || strings.HasPrefix(name, "max_")
}

func (t *Translation) numberSetting(name string, byDefault int) int {
	n, err := strconv.Atoi(t.settings.Get(name).Text())
	if err != nil {
		return byDefault
	}
	return n
}
