package elastic

import (
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// checkSource refuses what a mapping can't index. Values are not held to their fields' types.
func (x *index) checkSource(d *document) *failure {
	var fields tree
	if !jsontext.Value(d.source).IsValid(jsontext.AllowDuplicateNames(!x.madeBy.Since("6"))) || decode(d.source, &fields) != nil {
		return badMapping("failed to parse")
	}
	mapping := x.mappings[d.docType]
	if d.parent != "" && mapping["_parent"] == nil {
		return illegal("can't specify parent if no parent field has been configured")
	}
	for _, name := range names(fields) {
		field := branch(branch(mapping, "properties"), name)
		switch {
		case x.madeBy.knows("_id _index _routing _source _type@..8 _parent@..7 _uid@..7", name):
			return badMapping("Field [%s] is a metadata field and cannot be added inside a document", name)
		case field == nil && mapping["dynamic"] == "strict":
			return refuse("strict_dynamic_mapping_exception", "mapping set to strict, dynamic introduction of [%s] is not allowed", name)
		case field["type"] == "join" && branch(fields, name)["parent"] != nil && d.routing == "":
			return badMapping("[routing] is missing for join field [%s]", name)
		}
	}
	return nil
}

// A fetch says how much of a source is wanted.
type fetch struct{ none, vectors, unrouted bool }

func fetchIn(r request) fetch {
	return fetch{none: r.params.Get("_source") == "false", vectors: r.params.Get("_source_exclude_vectors") == "false"}
}

// readFetch reads a body's "_source", in which only the given options may stand.
func (s *Server) readFetch(value any, options vocabulary, otherwise fetch) (fetch, *failure) {
	switch value := value.(type) {
	case nil:
		return otherwise, nil
	case bool:
		return fetch{none: !value}, nil
	case tree:
		if name, found := stranger(s.version, options, value); found {
			return fetch{}, refuse("parse_exception", "source definition may not contain [%s]", name)
		}
		return fetch{vectors: value["exclude_vectors"] == false}, nil
	}
	return fetch{}, illegal("the stand-in filters no source")
}

// address starts the answer about a document.
func (s *Server) address(index, docType, id string) raw {
	if s.version.Since("8") {
		return object("_index", index, "_id", id)
	}
	return object("_index", index, "_type", docType, "_id", id)
}

// content ends it. The members in between stand before the source.
func (x *index) content(answer raw, d *document, want fetch, between ...any) raw {
	if d.routing != "" && !want.unrouted {
		answer = answer.with("_routing", d.routing)
	}
	if d.parent != "" {
		answer = answer.with("_parent", d.parent)
	}
	answer = answer.with(between...)
	mapping := x.mappings[d.docType]
	if want.none || text(branch(mapping, "_source")["enabled"]) == "false" {
		return answer
	}
	if x.madeBy.Since("9.2") && !want.vectors && x.settings["index.mapping.exclude_source_vectors"] != "false" {
		return answer.with("_source", withoutVectors(d.source, mapping))
	}
	return answer.with("_source", d.source)
}

func withoutVectors(source raw, mapping tree) raw {
	var fields map[string]json.RawMessage
	if !strings.Contains(text(mapping), "_vector") || decode(source, &fields) != nil {
		return source
	}
	rest := object()
	for _, name := range names(fields) {
		if field := branch(branch(mapping, "properties"), name); !strings.HasSuffix(text(field["type"]), "_vector") {
			rest = rest.with(name, withoutVectors(raw(fields[name]), field))
		}
	}
	return rest
}
