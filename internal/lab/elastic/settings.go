package elastic

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"time"
)

// What a server adds by itself (uuid, version.created, creation_date, provided_name) is not here.
// One that lacks tiers takes _tier_preference for a node's attribute, and may assign no shard.
const settingNames vocabulary = `number_of_shards number_of_replicas auto_expand_replicas refresh_interval codec priority
	max_result_window max_rescore_window max_slices_per_scroll routing_partition_size@5.3 number_of_routing_shards@6.1
	max_inner_result_window@6.1 max_ngram_diff@6.1 max_shingle_diff@6.1 max_terms_count@6.2 max_regex_length@6.3
	analysis.* similarity.* sort.*@6 blocks.* translog.* merge.* search.slowlog.* indexing.slowlog.* query.default_field
	mapping.total_fields.limit mapping.depth.limit mapping.nested_fields.limit mapping.nested_objects.limit@7
	mapping.ignore_malformed mapping.coerce mapping.single_type@..6 mapper.dynamic@..6
	default_pipeline@6.5 final_pipeline@7.5 soft_deletes.*@6.5 hidden@7.7 search.idle.after@7
	$lifecycle.*@6.6 $routing.allocation.include._tier_preference@7.10
	$mode@8.1 $mapping.source.mode@8.16 $mapping.exclude_source_vectors@9.2`

// configure checks the settings of a new index, and adds the server's own.
func (x *index) configure(given tree) *failure {
	v, flat := x.madeBy, tree{}
	flatten(flat, "", given)
	if name, found := stranger(v, settingNames, flat); found {
		return illegal("unknown setting [index.%s] please check that any required plugins are installed", name)
	}
	if v.Since("8") && flat["soft_deletes.enabled"] == "false" {
		return illegal("Creating indices with soft-deletes disabled is no longer supported")
	}
	x.settings = tree{
		"index.number_of_shards": "5", "index.number_of_replicas": "1", "index.provided_name": x.name, "index.uuid": rand.Text(),
		"index.creation_date": text(time.Now().UnixMilli()), "index.version.created": fmt.Sprintf("%d0099", rank(string(v))),
	}
	if v.Since("7") {
		x.settings["index.number_of_shards"] = "1"
	}
	if tier := "routing.allocation.include._tier_preference"; v.knows(settingNames, tier) {
		x.settings["index."+tier] = "data_content"
	}
	for name, value := range flat {
		x.settings["index."+name] = value
	}
	if x.shards() < 1 {
		return illegal("Failed to parse value for setting [index.number_of_shards] must be >= 1")
	}
	return nil
}

// flatten drops "index." from the names, and turns all but lists into strings.
func flatten(flat tree, prefix string, nested tree) {
	for name, value := range nested {
		switch value := value.(type) {
		case tree:
			flatten(flat, prefix+name+".", value)
		case []any:
			flat[strings.TrimPrefix(prefix+name, "index.")] = value
		default:
			flat[strings.TrimPrefix(prefix+name, "index.")] = text(value)
		}
	}
}

func (x *index) showSettings(r request) tree {
	flat := maps.Clone(x.settings)
	maps.DeleteFunc(flat, func(name string, _ any) bool { return !matches(cmp.Or(r.name, "*"), name) })
	if r.params.Get("flat_settings") == "true" {
		return flat
	}
	nested := tree{}
	for name, value := range flat {
		at, steps := nested, strings.Split(name, ".")
		for _, step := range steps[:len(steps)-1] {
			if branch(at, step) == nil {
				at[step] = tree{}
			}
			at = branch(at, step)
		}
		at[steps[len(steps)-1]] = value
	}
	return nested
}

// defines reports whether the analysis settings have a thing of that kind and name.
func (x *index) defines(kind, name string) bool {
	for setting := range x.settings {
		if strings.HasPrefix(setting, "index.analysis."+kind+"."+name+".") {
			return true
		}
	}
	return false
}
