package mapping

import (
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/indices/jsontree"
)

// defaultMapping stands among the types in Elasticsearch 5 and 6. It is a template for new ones.
const defaultMapping = "_default_"

// translateMappings gives the mappings the target's number of types, and its words.
func (t *Translation) translateMappings(mappings *jsontree.Node) error {
	t.types = mappings
	if !t.from.Typed() {
		t.types = jsontree.NewObject()
		t.types.Set("", mappings)
	}
	for name, mapping := range t.types.SortedMembers() {
		if !mapping.IsObject() {
			return fmt.Errorf("the definition's mappings: want an object for the type %s", name)
		}
	}
	if t.types.Has(defaultMapping) && !t.to.TakesInMapping(defaultMapping) {
		t.dropDefaultMapping()
	}
	for name, mapping := range t.types.SortedMembers() {
		t.translateRoot(name, mapping)
	}
	t.eachField(t.translateField)
	if !t.to.ManyTypes() {
		t.mergeTypes()
	}
	t.renameTypes()
	return nil
}

// dropDefaultMapping loses nothing, since each type has its copy. If there is no type, it becomes the mapping.
func (t *Translation) dropDefaultMapping() {
	defaults := t.types.Get(defaultMapping)
	t.types.Remove(defaultMapping)
	if len(t.types.Members) == 0 {
		t.types.Set("", defaults)
	}
}

func (t *Translation) typeNames() []string {
	var names []string
	for name := range t.types.SortedMembers() {
		if name != defaultMapping {
			names = append(names, name)
		}
	}
	return names
}

// renameTypes gives each type a name that the target accepts.
func (t *Translation) renameTypes() {
	for _, name := range t.typeNames() {
		newName := ""
		if t.to.Typed() {
			newName = TypeName(t.to, name)
		}
		mapping := t.types.Get(name)
		t.types.Remove(name)
		t.types.Set(newName, mapping)
	}
}

// translateRoot is for the keys at the top of one type's mapping.
func (t *Translation) translateRoot(typeName string, mapping *jsontree.Node) {
	for key, value := range mapping.SortedMembers() {
		if t.to.TakesInMapping(key) {
			continue
		}
		mapping.Remove(key)
		switch {
		case key == "_parent":
			mapping.Remove("_routing") // the server required it of children
			t.noteLoss("the _parent of type %s is left out; a join field is the new way", typeName)
		case key == "_all" && value.Get("enabled").Text() == "false":
			continue // it was off, so nothing is lost
		default:
			t.noteLoss("%s in the mapping is left out", key)
		}
	}
	if source := mapping.Get("_source"); source.Has("mode") && t.to.OpenSearch {
		source.Remove("mode")
		t.noteLoss("_source.mode in the mapping is left out")
	}
	t.translateDynamic("the mapping", mapping)
	formats := mapping.Get("dynamic_date_formats").List()
	for i, format := range formats {
		if format != nil {
			formats[i] = jsontree.NewText(t.translateDateFormat("dynamic_date_formats", format.Text()))
		}
	}
}

// translateDynamic replaces a value of "dynamic" that only one vendor knows with the nearest that all know.
func (t *Translation) translateDynamic(label string, object *jsontree.Node) {
	value := object.Get("dynamic").Text()
	var replacement string
	switch {
	case value == "runtime" && !t.to.TakesInMapping("runtime"):
		replacement = "false"
	case strings.HasSuffix(value, "_allow_templates") && !t.to.OpenSearch:
		replacement = strings.TrimSuffix(value, "_allow_templates")
	default:
		return
	}
	object.Set("dynamic", jsontree.NewText(replacement))
	t.noteLoss("dynamic: %s in %s becomes %s", value, label, replacement)
}

// mergeTypes makes one type of several.
func (t *Translation) mergeTypes() {
	names := t.typeNames()
	if len(names) < 2 {
		return
	}
	t.noteLoss("the types %s are merged into one", strings.Join(names, ", "))
	// These restrict a type's documents, or drop parts of them. One type's choice must not spread to the others.
	for _, key := range []string{"_routing", "_source", "dynamic", "enabled"} {
		first := t.types.Get(names[0]).Get(key)
		differsFromFirst := func(name string) bool { return !t.types.Get(name).Get(key).Equal(first) }
		if !slices.ContainsFunc(names, differsFromFirst) {
			continue
		}
		for _, name := range names {
			t.types.Get(name).Remove(key)
		}
		t.noteLoss("%s in the mapping is left out, since the types differ in it", key)
	}
	merged := jsontree.NewObject()
	for _, name := range names {
		t.merge(merged, t.types.Get(name), name, "")
		t.types.Remove(name)
	}
	t.types.Set("", merged)
}

// merge adds the members of from, which stands at path in a type's mapping. In a conflict, the earlier type wins.
func (t *Translation) merge(into, from *jsontree.Node, typeName, path string) {
	for key, value := range from.SortedMembers() {
		earlier := into.Get(key)
		mergeable := earlier.IsObject() && value.IsObject() && earlier.Get("type").Text() == value.Get("type").Text()
		switch {
		case earlier == nil:
			into.Set(key, value)
		case earlier.Equal(value):
			continue
		case mergeable:
			t.merge(earlier, value, typeName, path+key+".")
		case path == "" && key == "dynamic_templates":
			for _, template := range value.List() {
				if !slices.ContainsFunc(earlier.Items, template.Equal) {
					earlier.Items = append(earlier.Items, template)
				}
			}
		default:
			field := strings.ReplaceAll(path+key, "properties.", "")
			t.noteLoss("%s of type %s is left out, since an earlier type defines it otherwise", field, typeName)
		}
	}
}
