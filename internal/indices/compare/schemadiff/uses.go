package schemadiff

import (
	"context"

	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
)

// withAllTheyUse returns some objects, and those that they lead to in any number of steps.
// It keeps the names that lead nowhere.
func (c *catalog) withAllTheyUse(ctx context.Context, waiting []ref) (map[ref]bool, error) {
	used := map[ref]bool{}
	for len(waiting) > 0 {
		next := waiting[0]
		waiting = waiting[1:]
		if used[next] {
			continue
		}
		used[next] = true
		objects, err := c.list(ctx, next.objectType)
		if err != nil {
			return nil, err
		}
		waiting = append(waiting, usedBy(next.objectType, objects[next.name])...)
	}
	return used, nil
}

// usedBy returns the objects that a definition names.
func usedBy(t schema.Type, definition *jsontree.Node) []ref {
	if t == schema.Pipeline {
		return usedByProcessors(definition)
	}
	body := schema.TemplateBody(t, definition)
	refs := append(componentsOf(definition), usedBySettings(mapping.ActingSettingsIn(body.Get("settings")))...)
	return append(refs, usedByQueries(body.Get("aliases"))...)
}

func componentsOf(template *jsontree.Node) []ref {
	var refs []ref
	for _, name := range template.Get("composed_of").Texts() {
		refs = append(refs, ref{schema.ComponentTemplate, name})
	}
	return refs
}

func usedBySettings(acting *jsontree.Node) []ref {
	var refs []ref
	for setting, value := range acting.SortedMembers() {
		if t := schema.NamedBy(setting); t != "" {
			refs = append(refs, ref{t, value.Text()})
		}
	}
	return refs
}

// usedByProcessors looks at all depths, since processors stand inside foreach and on_failure too.
func usedByProcessors(pipeline *jsontree.Node) []ref {
	refs := usedByQueries(pipeline)
	eachMember(pipeline, func(key string, value *jsontree.Node) {
		switch {
		case key == "pipeline" && value.Get("name").Text() != "":
			refs = append(refs, ref{schema.Pipeline, value.Get("name").Text()})
		case key == "if" && value.Get("id").Text() != "":
			refs = append(refs, ref{schema.Script, value.Get("id").Text()})
		}
	})
	return refs
}

// usedByQueries finds stored scripts. A script processor names one just as a query does.
func usedByQueries(definition *jsontree.Node) []ref {
	var refs []ref
	eachMember(definition, func(key string, value *jsontree.Node) {
		if id := value.Get("id").Text(); key == "script" && id != "" {
			refs = append(refs, ref{schema.Script, id})
		}
	})
	return refs
}

func eachMember(n *jsontree.Node, visit func(key string, value *jsontree.Node)) {
	for key, value := range n.SortedMembers() {
		visit(key, value)
		eachMember(value, visit)
	}
	for _, item := range n.List() {
		eachMember(item, visit)
	}
}
