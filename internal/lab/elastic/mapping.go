package elastic

import (
	"maps"
	"slices"
	"strings"
)

const (
	rootParts vocabulary = `properties dynamic dynamic_templates dynamic_date_formats date_detection numeric_detection enabled
		_meta _source _routing _field_names _all@..7 _parent@..6 include_in_all@..6 $runtime@7.11 $subobjects@8.3`
	sourceParts vocabulary = "enabled includes excludes $mode@8.4"
	fieldTypes  vocabulary = `object nested text keyword long integer short byte double float half_float scaled_float
		date boolean binary ip geo_point geo_shape completion token_count percolator
		integer_range long_range float_range double_range date_range ip_range join@5.6 alias@6.4
		date_nanos@7 rank_feature@7 rank_features@7 search_as_you_type@7.2
		$dense_vector@7 $sparse_vector@7..8 $sparse_vector@8.11 $flattened@7.3 $histogram@7.6 $constant_keyword@7.7 $wildcard@7.9
		$unsigned_long@7.10 $version@7.10 $match_only_text@7.14 $semantic_text@8.15`
	fieldParams vocabulary = `type properties fields dynamic enabled include_in_parent include_in_root
		index store doc_values null_value copy_to ignore_above ignore_malformed coerce format locale scaling_factor
		analyzer search_analyzer search_quote_analyzer normalizer@5.2 norms index_options term_vector similarity
		fielddata position_increment_gap eager_global_ordinals relations@5.6 path@6.4 index_prefixes@6.3 index_phrases@6.4
		include_in_all@..6 boost@..8 meta@7.6 $dims@7 $value@7.7 $element_type@8.6 $time_series_dimension@7.16 $subobjects@8.3`
	builtInAnalyzers vocabulary = "default standard simple whitespace keyword stop pattern fingerprint english german french"
)

func badMapping(format string, args ...any) *failure {
	return refuse("mapper_parsing_exception", format, args...)
}

// addType checks a mapping, and keeps it as the server would show it.
func (x *index) addType(name string, mapping tree) *failure {
	v := x.madeBy
	if strings.HasPrefix(name, "_") && !v.knows("_default_@..7 _doc@6.2", name) || strings.ContainsAny(name, "#,") {
		return refuse("invalid_type_name_exception", "mapping type name [%s] can't start with '_', or hold '#' or ','", name)
	}
	single := v.Since("6") || x.settings["index.mapping.single_type"] == "true"
	if others := x.types(); single && len(others) > 0 && name != "_default_" {
		return illegal("Rejecting mapping update to [%s] as the final mapping would have more than 1 type: [%s, %s]", x.name, others[0], name)
	}
	if f := x.checkRoot(mapping); f != nil {
		return f
	}
	if mapping["_parent"] != nil {
		mapping["_routing"] = tree{"required": true}
	}
	x.mappings[name] = mapping
	return nil
}

func (x *index) types() []string {
	return slices.DeleteFunc(names(x.mappings), func(name string) bool { return name == "_default_" })
}

func (x *index) checkRoot(mapping tree) *failure {
	v := x.madeBy
	if name, found := stranger(v, rootParts, mapping); found {
		return badMapping("Root mapping definition has unsupported parameters:  [%s : %v]", name, mapping[name])
	}
	if name, found := stranger(v, sourceParts, branch(mapping, "_source")); found {
		return badMapping("unknown parameter [%s] on metadata field [_source]", name)
	}
	if v.Since("6") && text(branch(mapping, "_all")["enabled"]) == "true" {
		return illegal("Enabling [_all] is disabled in 6.0")
	}
	if v.Since("8") && branch(mapping, "_field_names")["enabled"] != nil {
		return badMapping("The `enabled` setting for the `_field_names` field has been removed")
	}
	return x.checkMembers(mapping)
}

func (x *index) checkMembers(parent tree) *failure {
	if dynamic := text(parent["dynamic"]); dynamic != "" && !x.madeBy.knows("true false strict $runtime@7.11", dynamic) {
		return illegal("Could not convert [dynamic] to boolean: [%s]", dynamic)
	}
	for _, members := range []tree{branch(parent, "properties"), branch(parent, "fields")} {
		for _, name := range names(members) {
			field, ok := members[name].(tree)
			if !ok {
				return badMapping("Expected map for property [fields] on field [%s]", name)
			}
			if f := x.checkField(name, field); f != nil {
				return f
			}
		}
	}
	return nil
}

func (x *index) checkField(name string, field tree) *failure {
	v := x.madeBy
	if field["type"] == "string" && !v.Since("6") {
		upgradeString(field)
	}
	kind := text(field["type"])
	if kind != "" && !v.knows(fieldTypes, kind) {
		return badMapping("No handler for type [%s] declared on field [%s]", kind, name)
	}
	params := fieldParams
	if kind == "dense_vector" {
		params = "type dims meta@7.6 index@8 similarity@8 index_options@8 element_type@8.6"
	}
	if param, found := stranger(v, params, field); found && v.Since("7.10") && field["properties"] == nil {
		return badMapping("unknown parameter [%s] on mapper [%s] of type [%s]", param, name, kind)
	} else if found {
		return badMapping("Mapping definition for [%s] has unsupported parameters:  [%s : %v]", name, param, field[param])
	}
	for _, flag := range []string{"index", "store", "doc_values", "norms", "fielddata"} {
		if value := text(field[flag]); value != "" && !v.knows("true false yes@..6 no@..6 analyzed@..6 not_analyzed@..6", value) {
			return badMapping("Could not convert [%s.%s] to boolean", name, flag)
		}
	}
	for param, kind := range map[string]string{"analyzer": "analyzer", "search_analyzer": "analyzer", "normalizer": "normalizer"} {
		if used := text(field[param]); used != "" && !v.knows(builtInAnalyzers, used) && !x.defines(kind, used) {
			return badMapping("%s [%s] not found for field [%s]", kind, used, name)
		}
	}
	return x.checkMembers(field)
}

// upgradeString does what release 5 does with the strings of release 2.
func upgradeString(field tree) {
	how := text(field["index"])
	delete(field, "index")
	maps.Copy(field, map[string]tree{
		"": {"type": "text"}, "analyzed": {"type": "text"},
		"not_analyzed": {"type": "keyword"}, "no": {"type": "keyword", "index": false},
	}[how])
}
