package schema

import (
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/mapping"
)

// removeServersNotes takes out what a server adds to a definition: dates, and defaults that only some versions know.
func removeServersNotes(t Type, definition *jsontree.Node) {
	for _, key := range []string{"created_date", "created_date_millis", "modified_date", "modified_date_millis"} {
		definition.Remove(key)
	}
	switch t {
	case Script:
		if code := definition.Get("code"); code != nil { // as it was called before 5.6
			definition.Set("source", code)
			definition.Remove("code")
		}
		if options := definition.Get("options"); strings.HasPrefix(options.Get("content_type").Text(), "application/json") {
			options.Remove("content_type")
		}
		removeEmpty(definition, "options")
	case IndexTemplate:
		stream := definition.Get("data_stream")
		removeDefault(stream, "hidden", "false")
		removeDefault(stream, "allow_custom_routing", "false")
		removeDefault(stream, "failure_store", "false")
		removeDefault(stream, "timestamp_field", `{"name":"@timestamp"}`)
		removeEmpty(definition, "composed_of", "ignore_missing_component_templates")
	case ISMPolicy:
		for _, key := range []string{"policy_id", "last_updated_time", "schema_version", "user"} {
			definition.Remove(key)
		}
		for _, template := range definition.Get("ism_template").List() {
			template.Remove("last_updated_time")
		}
		removeEmpty(definition, "error_notification", "ism_template")
	default:
	}
	removeEmpty(TemplateBody(t, definition), "settings", "mappings", "aliases")
}

func removeEmpty(object *jsontree.Node, keys ...string) {
	for _, key := range keys {
		if object.Get(key).IsEmpty() {
			object.Remove(key)
		}
	}
}

func removeDefault(object *jsontree.Node, key, byDefault string) {
	if object.Get(key).String() == byDefault {
		object.Remove(key)
	}
}

// TemplateBody returns the object that holds a template's settings, mappings and aliases, or nil.
func TemplateBody(t Type, definition *jsontree.Node) *jsontree.Node {
	switch t {
	case LegacyTemplate:
		return definition
	case IndexTemplate, ComponentTemplate:
		return definition.Get("template")
	default:
		return nil
	}
}

// Patterns returns the wildcards for the names of the indices that an index template or a legacy one is for.
func Patterns(definition *jsontree.Node) []string {
	if pattern := definition.Get("template").Text(); pattern != "" { // Elasticsearch 5
		return []string{pattern}
	}
	return definition.Get("index_patterns").Texts()
}

// Translate returns a definition as another server would give it back, and what is lost on the way.
func Translate(t Type, definition *jsontree.Node, from, to indices.Dialect) (*jsontree.Node, []string, error) {
	definition = definition.Clone()
	body := TemplateBody(t, definition)
	if !body.IsObject() {
		return definition, nil, nil
	}
	losses, err := mapping.TranslateTemplate(body, from, to)
	removeEmpty(body, "mappings")
	if t == LegacyTemplate {
		respellPatterns(definition, to)
	}
	return definition, losses, err
}

// respellPatterns knows that Elasticsearch 5 has one pattern, under "template". It refuses a list of several.
func respellPatterns(definition *jsontree.Node, to indices.Dialect) {
	patterns := definition.Get("index_patterns").List()
	switch {
	case to.ManyTypes() && len(patterns) == 1:
		definition.Set("template", patterns[0])
		definition.Remove("index_patterns")
	case !to.ManyTypes() && definition.Has("template"):
		definition.Set("index_patterns", &jsontree.Node{Items: []*jsontree.Node{definition.Get("template")}})
		definition.Remove("template")
	}
}

// Body is that of the request that makes a standalone object.
func Body(t Type, definition *jsontree.Node) string {
	switch t {
	case Script:
		return `{"script":` + definition.String() + "}"
	case ILMPolicy, ISMPolicy:
		return `{"policy":` + definition.String() + "}"
	default:
		return definition.String()
	}
}
