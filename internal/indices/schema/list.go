package schema

import (
	"context"
	"fmt"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/indices/mapping"
)

// Objects are definitions by name, each in the form that makes it.
type Objects map[string]*jsontree.Node

// List returns all standalone objects of a type. They are nil, and not just empty, if the server has no such type.
func List(ctx context.Context, cluster *indices.Cluster, t Type) (Objects, error) {
	if !t.MayExistIn(cluster.Dialect) {
		return nil, nil
	}
	objects, err := list(ctx, cluster, t)
	if isPolicy := t == ILMPolicy || t == ISMPolicy; isPolicy && LacksAPI(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list each %s: %w", t, err)
	}
	for name, definition := range objects {
		if !definition.IsObject() {
			return nil, cluster.Malformed(fmt.Errorf("it doesn't describe the %s %s", t, name))
		}
		removeServersNotes(t, definition)
	}
	return objects, nil
}

func list(ctx context.Context, cluster *indices.Cluster, t Type) (Objects, error) {
	if t == ISMPolicy {
		return listISMPolicies(ctx, cluster)
	}
	path := paths[t]
	if t == Script {
		path = "/_cluster/state/metadata?filter_path=metadata.stored_scripts" // no other API lists them
	}
	answer, err := Get(ctx, cluster, path)
	objects := Objects{}
	switch t {
	case ComponentTemplate, IndexTemplate:
		key := strings.ReplaceAll(string(t), " ", "_")
		for _, item := range answer.Get(key + "s").List() {
			objects[item.Get("name").Text()] = item.Get(key)
		}
	case Script:
		for name, script := range answer.Get("metadata").Get("stored_scripts").SortedMembers() {
			objects[name] = script
		}
	case ILMPolicy:
		for name, item := range answer.SortedMembers() {
			objects[name] = item.Get("policy")
		}
	default:
		for name, definition := range answer.SortedMembers() {
			objects[name] = definition
		}
	}
	return objects, err
}

// ismPage is how many items are asked of ISM at a time. Unasked, it gives the first 20.
const ismPage = 1000

func listISMPolicies(ctx context.Context, cluster *indices.Cluster) (Objects, error) {
	objects := Objects{}
	for from := 0; ; from += ismPage {
		answer, err := Get(ctx, cluster, fmt.Sprintf("%s?from=%d&size=%d", paths[ISMPolicy], from, ismPage))
		page := answer.Get("policies").List()
		for _, item := range page {
			objects[item.Get("_id").Text()] = item.Get("policy")
		}
		if err != nil || len(page) < ismPage {
			return objects, err
		}
	}
}

// ISMPolicyOf returns the policy that manages an index, or "".
func ISMPolicyOf(ctx context.Context, cluster *indices.Cluster, index string) (string, error) {
	answer, err := Get(ctx, cluster, "/_plugins/_ism/explain/"+indices.Path(index)[0])
	if LacksAPI(err) {
		return "", nil
	}
	return answer.Get(index).Get("index." + mapping.ISMPolicy).Text(), err
}

// Aliases have, for each alias, its definition on each index or data stream that it leads to.
type Aliases map[string]Objects

// ListAliases returns the aliases that a name or a wildcard matches.
func ListAliases(ctx context.Context, cluster *indices.Cluster, name string) (Aliases, error) {
	answer, err := Get(ctx, cluster, "/_alias/"+indices.Path(name)[0]+"?expand_wildcards=all")
	if err != nil {
		return nil, fmt.Errorf("cannot list the aliases: %w", err)
	}
	aliases := Aliases{}
	for index, item := range answer.SortedMembers() {
		for alias, definition := range item.Get("aliases").SortedMembers() {
			if aliases[alias] == nil {
				aliases[alias] = Objects{}
			}
			aliases[alias][index] = definition
		}
	}
	return aliases, nil
}
