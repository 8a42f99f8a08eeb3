package schemadiff

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
)

// A ref names a standalone object.
type ref struct {
	objectType schema.Type
	name       string
}

// A catalog has one cluster's objects. It lists a type when that is first needed, since each takes a privilege of its own.
type catalog struct {
	cluster *indices.Cluster
	lists   map[schema.Type]schema.Objects
	acting  map[string]*jsontree.Node // by index
}

func newCatalog(cluster *indices.Cluster) *catalog {
	return &catalog{cluster: cluster, lists: map[schema.Type]schema.Objects{}, acting: map[string]*jsontree.Node{}}
}

func (c *catalog) list(ctx context.Context, t schema.Type) (schema.Objects, error) {
	if objects, known := c.lists[t]; known {
		return objects, nil
	}
	objects, err := schema.List(ctx, c.cluster, t)
	if err == nil {
		c.lists[t] = objects
	}
	return objects, err
}

// templatesFor returns the templates that a new index of this name would get: the index
// template with the highest priority or, if none matches, all the legacy ones that do.
func (c *catalog) templatesFor(ctx context.Context, index string) ([]ref, error) {
	templates, err := c.list(ctx, schema.IndexTemplate)
	if err != nil {
		return nil, err
	}
	var found []ref
	highest := -1
	for _, name := range matching(templates, index) {
		priority, _ := strconv.Atoi(templates[name].Get("priority").Text()) // none counts as 0
		if priority > highest {
			found, highest = []ref{{schema.IndexTemplate, name}}, priority
		}
	}
	if found != nil {
		return found, nil
	}
	legacy, err := c.list(ctx, schema.LegacyTemplate)
	for _, name := range matching(legacy, index) {
		found = append(found, ref{schema.LegacyTemplate, name})
	}
	return found, err
}

func matching(templates schema.Objects, index string) []string {
	var names []string
	for name, template := range templates {
		if schema.MatchesAny(schema.Patterns(template), index) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// actingSettings returns those of an index, or of a data stream's write index.
func (c *catalog) actingSettings(ctx context.Context, index *indices.Index) (*jsontree.Node, error) {
	if acting := c.acting[index.Name]; acting != nil {
		return acting, nil
	}
	acting := mapping.ActingSettingsIn(mapping.SettingsOf(index))
	policies, err := c.list(ctx, schema.ISMPolicy)
	if len(policies) > 0 {
		var policy string
		policy, err = schema.ISMPolicyOf(ctx, c.cluster, schema.WriteIndex(index).Name)
		if policy != "" {
			acting.Set(mapping.ISMPolicy, jsontree.NewText(policy))
		}
	}
	c.acting[index.Name] = acting
	return acting, err
}

// mayActOnNewIndex reports whether a template or a policy would give a new index of this name an acting setting.
func (c *catalog) mayActOnNewIndex(ctx context.Context, index string) (bool, error) {
	templates, err := c.templatesFor(ctx, index)
	if err != nil {
		return false, err
	}
	for i := 0; i < len(templates); i++ { // which grows by the components
		t := templates[i].objectType
		objects, err := c.list(ctx, t)
		if err != nil {
			return false, err
		}
		definition := objects[templates[i].name]
		if !mapping.ActingSettingsIn(schema.TemplateBody(t, definition).Get("settings")).IsEmpty() {
			return true, nil
		}
		templates = append(templates, componentsOf(definition)...)
	}
	policies, err := c.list(ctx, schema.ISMPolicy)
	for policy := range maps.Values(policies) {
		for _, template := range policy.Get("ism_template").List() {
			if schema.MatchesAny(schema.Patterns(template), index) {
				return true, nil
			}
		}
	}
	return false, err
}
