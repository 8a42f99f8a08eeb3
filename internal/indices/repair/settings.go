package repair

import (
	"slices"
	"strconv"
	"strings"
)

// Each name here also stands for the settings under it.
var (
	// portableSettings say what an index is and how it answers.
	portableSettings = []string{
		"analysis", "analyze", "auto_expand_replicas", "codec", "gc_deletes", "hidden", "highlight", "knn", "load_fixed_bitset_filters_eagerly",
		"mapping", "number_of_replicas", "number_of_routing_shards", "number_of_shards", "percolator", "query", "query_string",
		"refresh_interval", "routing_partition_size", "similarity", "sort",
	}
	// ownSettings are a server's notes on one copy of an index. Nobody misses them.
	ownSettings = []string{
		"creation_date", "creation_date_string", "history", "mapping.single_type", "provided_name", "replication.type", "resize",
		"routing.allocation.include._tier_preference", "routing.allocation.initial_recovery", "shrink", "uuid",
		"verified_before_close", "verified_read_only", "version",
	}
)

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+".") })
}

// takeSettings keeps what doesn't tie the index to its old cluster, as allocation,
// blocks, life cycles and pipelines do.
func (p *plan) takeSettings(path string, value *node) {
	if value.isObject() {
		for step, member := range value.all() {
			p.takeSettings(path+"."+step, member)
		}
		return
	}
	name := strings.TrimPrefix(path[1:], "index.")
	switch {
	case value == nil || under(name, ownSettings...):
	case !under(name, portableSettings...) && !strings.HasPrefix(name, "max_"),
		under(name, "knn") && !p.to.OpenSearch,
		under(name, "mapping.source") && p.from.OpenSearch != p.to.OpenSearch,
		name == "codec" && p.from.OpenSearch != p.to.OpenSearch && value.text() != "best_compression":
		p.lose("the setting index.%s (%s) is left out", name, value)
	default:
		p.settings.members[name] = value
	}
}

// newNames are for parts of analysis. All versions know the new names, and some no longer the old.
var newNames = map[string]string{"nGram": "ngram", "edgeNGram": "edge_ngram"}

// renewAnalysis says the same in the target's words, so that nothing is lost.
func (p *plan) renewAnalysis() {
	stricter := p.to.StrictAnalysis() && !p.from.StrictAnalysis()
	renew := func(n *node) *node {
		if name := newNames[n.text()]; name != "" && p.settings.get("analysis.filter."+n.text()+".type") == nil && p.settings.get("analysis.tokenizer."+n.text()+".type") == nil {
			return newText(name)
		} else if stricter && n.text() == "delimited_payload_filter" {
			return newText("delimited_payload")
		}
		return n
	}
	for name, value := range p.settings.all() {
		dot := strings.LastIndexByte(name, '.')
		if !under(name, "analysis") || !slices.Contains([]string{"type", "tokenizer", "filter"}, name[dot+1:]) {
			continue
		}
		if strings.HasSuffix(name, ".filter") {
			if value.scalar != nil {
				value = &node{items: texts(value.text())}
			}
			// The filter "standard" did nothing.
			value.items = slices.DeleteFunc(value.items, func(n *node) bool { return stricter && n.text() == "standard" })
			for i, item := range value.items {
				value.items[i] = renew(item)
			}
		}
		p.settings.members[name] = renew(value)
		if kind := renew(value).text(); stricter && kind == "ngram" {
			p.allow("max_ngram_diff", 1, p.number(name[:dot]+".max_gram", 2)-p.number(name[:dot]+".min_gram", 1))
		} else if stricter && kind == "shingle" { // the single words count too
			p.allow("max_shingle_diff", 3, p.number(name[:dot]+".max_shingle_size", 2)-p.number(name[:dot]+".min_shingle_size", 2)+1)
		}
	}
}

// texts splits a list that is written as one string.
func texts(list string) (items []*node) {
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		items = append(items, newText(strings.TrimSpace(text)))
	}
	return items
}

func (p *plan) number(setting string, otherwise int) int {
	if n, err := strconv.Atoi(p.settings.get(setting).text()); err == nil {
		return n
	}
	return otherwise
}

// allow raises a limit as far as is needed.
func (p *plan) allow(limit string, byDefault, needed int) {
	if needed > p.number(limit, byDefault) {
		p.settings.members[limit] = newText(strconv.Itoa(needed))
	}
}
