package mapping

import (
	"slices"
	"strings"
)

// A field is one definition in a mapping or a dynamic template.
type field struct {
	parameters *node
	// label names it in messages.
	label string
	// name is its key in siblings, the object that holds it. The top of a dynamic template has neither.
	name     string
	siblings *node
	// isMultiField marks an entry under "fields": a second way to index its parent.
	isMultiField bool
}

func (f field) fieldType() string { return f.parameters.get("type").text() }

// eachField visits a field before those in it, and may change it.
func (t *Translation) eachField(visit func(field)) {
	for _, mapping := range t.types.sortedMembers() {
		eachFieldIn(mapping, "field ", visit)
		// Each item of dynamic_templates is an object with one member, the template under its name.
		for _, item := range mapping.get("dynamic_templates").list() {
			for name, template := range item.sortedMembers() {
				parameters := template.get("mapping")
				if !parameters.isObject() {
					continue
				}
				label := "dynamic template " + name
				visit(field{parameters: parameters, label: label})
				eachFieldIn(parameters, label+": field ", visit)
			}
		}
	}
}

func eachFieldIn(parent *node, labelPrefix string, visit func(field)) {
	for _, key := range []string{"properties", "fields"} {
		siblings := parent.get(key)
		for name, parameters := range siblings.sortedMembers() {
			if !parameters.isObject() {
				continue
			}
			label := labelPrefix + name
			visit(field{parameters: parameters, label: label, name: name, siblings: siblings, isMultiField: key == "fields"})
			eachFieldIn(parameters, label+".", visit)
		}
	}
}

func (t *Translation) translateField(f field) {
	for key := range f.parameters.sortedMembers() {
		if !t.to.TakesInMapping(key) {
			t.dropParameter(f, key)
		}
	}
	switch fieldType := f.fieldType(); {
	case fieldType == "string":
		t.translateString(f)
	case fieldType == "flattened" && t.to.OpenSearch:
		t.changeType(f, "flat_object")
	case fieldType == "flat_object" && !t.to.OpenSearch:
		t.changeType(f, "flattened")
	case strings.HasPrefix(fieldType, "date") && f.parameters.has("format"):
		format := t.translateDateFormat(f.label, f.parameters.get("format").text())
		f.parameters.set("format", newText(format))
	}
	t.translateDynamic(f.label, f.parameters)
}

func (t *Translation) dropParameter(f field, key string) {
	f.parameters.remove(key)
	t.noteLoss("%s of %s is left out", key, f.label)
}

// translateString turns the type string into text or keyword. It is found in
// indices that Elasticsearch 5 took over from 2.
func (t *Translation) translateString(f field) {
	parameters := f.parameters
	howIndexed := parameters.get("index").text()
	parameters.remove("index")
	switch howIndexed {
	case "no":
		parameters.set("type", newText("keyword"))
		parameters.set("index", newFalse())
		parameters.set("doc_values", newFalse())
	case "not_analyzed":
		parameters.set("type", newText("keyword"))
	default:
		parameters.set("type", newText("text"))
	}
	// Elasticsearch 2 had objects for these two, where later versions have booleans. A keyword has no fielddata at all.
	if parameters.get("fielddata").isObject() || (parameters.has("fielddata") && f.fieldType() == "keyword") {
		t.dropParameter(f, "fielddata")
	}
	if parameters.get("norms").isObject() {
		t.dropParameter(f, "norms")
	}
}

// nearestTypes replace types that a server may lack. Each accepts all the values of the type that it replaces.
var nearestTypes = map[string]string{
	"constant_keyword": "keyword", "counted_keyword": "keyword", "icu_collation_keyword": "keyword", "unsigned_long": "keyword",
	"version": "keyword", "wildcard": "keyword", "date_nanos": "date",
	"annotated_text": "text", "match_only_text": "text", "search_as_you_type": "text", "semantic_text": "text",
}

// keptParameters, by the new type, are those that keep their meaning when a type is replaced.
var keptParameters = map[string][]string{
	"keyword": {"copy_to", "fields", "ignore_above"},
	"text":    {"copy_to", "fields", "analyzer", "search_analyzer"},
	"date":    {"copy_to", "fields", "format", "ignore_malformed"},
}

// changeType gives a field another type, in place of one that the target lacks.
func (t *Translation) changeType(f field, newType string) {
	t.noteLoss("%s becomes %s: the target has no type %s", f.label, newType, f.fieldType())
	var dropped []string
	for key := range f.parameters.sortedMembers() {
		if key != "type" && !slices.Contains(keptParameters[newType], key) {
			f.parameters.remove(key)
			dropped = append(dropped, key)
		}
	}
	f.parameters.set("type", newText(newType))
	if len(dropped) > 0 {
		t.noteLoss("%s of %s is left out", strings.Join(dropped, ", "), f.label)
	}
}

// stopIndexing is for a field whose type has no replacement. Its values are kept in
// _source alone: left out of the mapping, it would get a type that the server guesses.
func (t *Translation) stopIndexing(f field) {
	oldType := f.fieldType()
	hasNoValuesOfItsOwn := f.isMultiField || oldType == "alias"
	if hasNoValuesOfItsOwn && f.siblings != nil {
		f.siblings.remove(f.name)
		t.noteLoss("%s is left out: the target has no type %s", f.label, oldType)
		return
	}
	clear(f.parameters.members)
	f.parameters.set("type", newText("object"))
	f.parameters.set("enabled", newFalse())
	t.noteLoss("%s is stored but can't be searched: the target has no type %s", f.label, oldType)
}
