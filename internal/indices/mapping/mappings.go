package mapping

import (
	"fmt"
	"slices"
	"strings"
)

// defaultMapping stands among the types in Elasticsearch 5 and 6. It is a template for new ones.
const defaultMapping = "_default_"

// translateMappings gives the mappings the target's number of types, and its words.
func (t *Translation) translateMappings(mappings *node) error {
	t.types = mappings
	if !t.from.Typed() {
		t.types = newObject()
		t.types.set("", mappings)
	}
	for name, mapping := range t.types.sortedMembers() {
		if !mapping.isObject() {
			return fmt.Errorf("the definition's mappings: want an object for the type %s", name)
		}
	}
	if t.types.has(defaultMapping) && !t.to.TakesInMapping(defaultMapping) {
		t.dropDefaultMapping()
	}
	for name, mapping := range t.types.sortedMembers() {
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
	defaults := t.types.get(defaultMapping)
	t.types.remove(defaultMapping)
	if len(t.types.members) == 0 {
		t.types.set("", defaults)
	}
}

func (t *Translation) typeNames() []string {
	var names []string
	for name := range t.types.sortedMembers() {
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
		mapping := t.types.get(name)
		t.types.remove(name)
		t.types.set(newName, mapping)
	}
}

// translateRoot is for the keys at the top of one type's mapping.
func (t *Translation) translateRoot(typeName string, mapping *node) {
	for key, value := range mapping.sortedMembers() {
		if t.to.TakesInMapping(key) {
			continue
		}
		mapping.remove(key)
		switch {
		case key == "_parent":
			mapping.remove("_routing") // the server required it of children
			t.noteLoss("the _parent of type %s is left out; a join field is the new way", typeName)
		case key == "_all" && value.get("enabled").text() == "false":
			continue // it was off, so nothing is lost
		default:
			t.noteLoss("%s in the mapping is left out", key)
		}
	}
	if source := mapping.get("_source"); source.has("mode") && t.to.OpenSearch {
		source.remove("mode")
		t.noteLoss("_source.mode in the mapping is left out")
	}
	t.translateDynamic("the mapping", mapping)
	formats := mapping.get("dynamic_date_formats").list()
	for i, format := range formats {
		if format != nil {
			formats[i] = newText(t.translateDateFormat("dynamic_date_formats", format.text()))
		}
	}
}

// translateDynamic replaces a value of "dynamic" that only one vendor knows with the nearest that all know.
func (t *Translation) translateDynamic(label string, object *node) {
	value := object.get("dynamic").text()
	var replacement string
	switch {
	case value == "runtime" && !t.to.TakesInMapping("runtime"):
		replacement = "false"
	case strings.HasSuffix(value, "_allow_templates") && !t.to.OpenSearch:
		replacement = strings.TrimSuffix(value, "_allow_templates")
	default:
		return
	}
	object.set("dynamic", newText(replacement))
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
		first := t.types.get(names[0]).get(key)
		differsFromFirst := func(name string) bool { return !t.types.get(name).get(key).equal(first) }
		if !slices.ContainsFunc(names, differsFromFirst) {
			continue
		}
		for _, name := range names {
			t.types.get(name).remove(key)
		}
		t.noteLoss("%s in the mapping is left out, since the types differ in it", key)
	}
	merged := newObject()
	for _, name := range names {
		t.merge(merged, t.types.get(name), name, "")
		t.types.remove(name)
	}
	t.types.set("", merged)
}

// merge adds the members of from, which stands at path in a type's mapping. In a conflict, the earlier type wins.
func (t *Translation) merge(into, from *node, typeName, path string) {
	for key, value := range from.sortedMembers() {
		earlier := into.get(key)
		mergeable := earlier.isObject() && value.isObject() && earlier.get("type").text() == value.get("type").text()
		switch {
		case earlier == nil:
			into.set(key, value)
		case earlier.equal(value):
			continue
		case mergeable:
			t.merge(earlier, value, typeName, path+key+".")
		case path == "" && key == "dynamic_templates":
			for _, template := range value.list() {
				if !slices.ContainsFunc(earlier.items, template.equal) {
					earlier.items = append(earlier.items, template)
				}
			}
		default:
			field := strings.ReplaceAll(path+key, "properties.", "")
			t.noteLoss("%s of type %s is left out, since an earlier type defines it otherwise", field, typeName)
		}
	}
}
