package mapping

import (
	"slices"
	"strings"

	"syncpipe/internal/indices/jsontree"
)

// A field is one definition in a mapping or a dynamic template.
type field struct {
	parameters *jsontree.Node
	// label names it in messages.
	label string
	// name is its key in siblings, the object that holds it. The top of a dynamic template has neither.
	name     string
	siblings *jsontree.Node
	// isMultiField marks an entry under "fields": a second way to index its parent.
	isMultiField bool
}

func (f field) fieldType() string { return f.parameters.Get("type").Text() }

// eachField visits a field before those in it, and may change it.
func (t *Translation) eachField(visit func(field)) {
	for _, mapping := range t.types.SortedMembers() {
		eachFieldIn(mapping, "field ", visit)
		// Each item of dynamic_templates is an object with one member, the template under its name.
		for _, item := range mapping.Get("dynamic_templates").List() {
			for name, template := range item.SortedMembers() {
				parameters := template.Get("mapping")
				if !parameters.IsObject() {
					continue
				}
				label := "dynamic template " + name
				visit(field{parameters: parameters, label: label})
				eachFieldIn(parameters, label+": field ", visit)
			}
		}
	}
}

func eachFieldIn(parent *jsontree.Node, labelPrefix string, visit func(field)) {
	for _, key := range []string{"properties", "fields"} {
		siblings := parent.Get(key)
		for name, parameters := range siblings.SortedMembers() {
			if !parameters.IsObject() {
				continue
			}
			label := labelPrefix + name
			visit(field{parameters: parameters, label: label, name: name, siblings: siblings, isMultiField: key == "fields"})
			eachFieldIn(parameters, label+".", visit)
		}
	}
}

func (t *Translation) translateField(f field) {
	for key := range f.parameters.SortedMembers() {
		if !t.to.TakesInMapping(key) {
			t.dropParameter(f, key)
		}
	}
	switch fieldType := f.fieldType(); {
	case fieldType == "string":
		t.translateString(f)
	case fieldType == "constant_keyword" && t.to.OpenSearch && !f.parameters.Has("value"):
		// Elasticsearch takes the value from the first document. OpenSearch refuses the whole index.
		t.changeType(f, "keyword", "the target's constant_keyword needs a value")
	case fieldType == "flattened" && t.to.OpenSearch:
		t.replaceLackingType(f, "flat_object")
	case fieldType == "flat_object" && !t.to.OpenSearch:
		t.replaceLackingType(f, "flattened")
	case strings.HasPrefix(fieldType, "date") && f.parameters.Has("format"):
		format := t.translateDateFormat(f.label, f.parameters.Get("format").Text())
		f.parameters.Set("format", jsontree.NewText(format))
	}
	t.translateDynamic(f.label, f.parameters)
}

func (t *Translation) dropParameter(f field, key string) {
	f.parameters.Remove(key)
	t.noteLoss("%s of %s is left out", key, f.label)
}

// translateString turns the type string into text or keyword. It is found in
// indices that Elasticsearch 5 took over from 2.
func (t *Translation) translateString(f field) {
	parameters := f.parameters
	howIndexed := parameters.Get("index").Text()
	parameters.Remove("index")
	switch howIndexed {
	case "no":
		parameters.Set("type", jsontree.NewText("keyword"))
		parameters.Set("index", jsontree.NewFalse())
		parameters.Set("doc_values", jsontree.NewFalse())
	case "not_analyzed":
		parameters.Set("type", jsontree.NewText("keyword"))
	default:
		parameters.Set("type", jsontree.NewText("text"))
	}
	// Elasticsearch 2 had objects for these two, where later versions have booleans. A keyword has no fielddata at all.
	if parameters.Get("fielddata").IsObject() || (parameters.Has("fielddata") && f.fieldType() == "keyword") {
		t.dropParameter(f, "fielddata")
	}
	if parameters.Get("norms").IsObject() {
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

func (t *Translation) replaceLackingType(f field, newType string) {
	t.changeType(f, newType, "the target has no type "+f.fieldType())
}

// changeType gives a field another type, and the parameters that suit it.
func (t *Translation) changeType(f field, newType, why string) {
	t.noteLoss("%s becomes %s: %s", f.label, newType, why)
	var dropped []string
	for key := range f.parameters.SortedMembers() {
		if key != "type" && !slices.Contains(keptParameters[newType], key) {
			f.parameters.Remove(key)
			dropped = append(dropped, key)
		}
	}
	f.parameters.Set("type", jsontree.NewText(newType))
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
		f.siblings.Remove(f.name)
		t.noteLoss("%s is left out: the target has no type %s", f.label, oldType)
		return
	}
	clear(f.parameters.Members)
	f.parameters.Set("type", jsontree.NewText("object"))
	f.parameters.Set("enabled", jsontree.NewFalse())
	t.noteLoss("%s is stored but can't be searched: the target has no type %s", f.label, oldType)
}
