package repair

import (
	"fmt"
	"slices"
	"strings"
)

// takeMappings gives the mappings the target's number of types, and its words.
func (p *plan) takeMappings(mappings *node) error {
	if p.types = mappings; !p.from.Typed() {
		p.types = &node{members: map[string]*node{"": mappings}}
	}
	for name, mapping := range p.types.all() {
		if !mapping.isObject() {
			return fmt.Errorf("the definition's mappings: want an object for the type %s", name)
		}
	}
	// Each type has its copy of _default_ already.
	if defaults := p.types.get("_default_"); defaults != nil && !p.to.TakesInMapping("_default_") {
		if delete(p.types.members, "_default_"); len(p.types.members) == 0 {
			p.types.members[""] = defaults
		}
	}
	for name, mapping := range p.types.all() {
		p.renewRoot(name, mapping)
	}
	p.eachField(p.renewField)
	if !p.to.ManyTypes() {
		p.mergeTypes()
	}
	for name, mapping := range p.types.all() {
		if delete(p.types.members, name); !p.to.Typed() {
			name = ""
		} else if name != "_default_" {
			name = typeName(p.to, name)
		}
		p.types.members[name] = mapping
	}
	return nil
}

func (p *plan) renewRoot(name string, mapping *node) {
	for key, value := range mapping.all() {
		if p.to.TakesInMapping(key) {
			continue
		}
		delete(mapping.members, key)
		if key == "_parent" {
			delete(mapping.members, "_routing") // the server required it of children
			p.lose("the _parent of type %s is left out; a join field is the new way", name)
		} else if key != "_all" || value.get("enabled").text() != "false" {
			p.lose("%s in the mapping is left out", key)
		}
	}
	if source := mapping.get("_source"); source.get("mode") != nil && p.to.OpenSearch {
		delete(source.members, "mode")
		p.lose("_source.mode in the mapping is left out")
	}
	p.renewDynamic("the mapping", mapping)
	for _, format := range mapping.get("dynamic_date_formats").list() {
		if format != nil {
			*format = *newText(p.renewFormat("dynamic_date_formats", format.text()))
		}
	}
}

// renewDynamic swaps one vendor's way with new fields for the nearest that all know.
func (p *plan) renewDynamic(place string, object *node) {
	was, now := object.get("dynamic").text(), ""
	if was == "runtime" && !p.to.TakesInMapping("runtime") {
		now = "false"
	} else if plain, ok := strings.CutSuffix(was, "_allow_templates"); ok && !p.to.OpenSearch {
		now = plain
	}
	if now != "" {
		object.members["dynamic"] = newText(now)
		p.lose("dynamic: %s in %s becomes %s", was, place, now)
	}
}

// mergeTypes makes one type of several.
func (p *plan) mergeTypes() {
	var names []string
	for name := range p.types.all() {
		if name != "_default_" {
			names = append(names, name)
		}
	}
	if len(names) < 2 {
		return
	}
	p.lose("the types %s are merged into one", strings.Join(names, ", "))
	// What one type demands of its documents, or keeps from them, must not hold for the others.
	for _, key := range []string{"_routing", "_source", "dynamic", "enabled"} {
		first := p.types.get(names[0]).get(key).String()
		if slices.ContainsFunc(names, func(name string) bool { return p.types.get(name).get(key).String() != first }) {
			for _, name := range names {
				delete(p.types.get(name).members, key)
			}
			p.lose("%s in the mapping is left out, since the types differ in it", key)
		}
	}
	merged := newObject()
	for _, name := range names {
		p.merge(merged, p.types.get(name), name, "")
		delete(p.types.members, name)
	}
	p.types.members[""] = merged
}

func (p *plan) merge(into, from *node, typeName, path string) {
	for key, value := range from.all() {
		switch known := into.get(key); {
		case known == nil:
			into.members[key] = value
		case known.String() == value.String():
		case known.isObject() && value.isObject() && known.get("type").text() == value.get("type").text():
			p.merge(known, value, typeName, path+key+".")
		case path == "" && key == "dynamic_templates":
			for _, template := range value.list() {
				if !slices.ContainsFunc(known.items, func(n *node) bool { return n.String() == template.String() }) {
					known.items = append(known.items, template)
				}
			}
		default:
			p.lose("%s of type %s is left out, since an earlier type defines it otherwise", strings.ReplaceAll(path+key, "properties.", ""), typeName)
		}
	}
}
