package indices

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
)

// FilteredAliasError is the refusal to go through an alias that shows only part of an index.
func (c *Cluster) FilteredAliasError(alias, index string) error {
	return fmt.Errorf("%s: %s is an alias with a filter, which hides part of %s; name the index, and narrow it with --query", c.Label, alias, index)
}

// Resolve returns the indices and data streams behind a name, an alias, a wildcard or a list, hidden
// and closed ones too, in the order of their names. It returns none if there is no such thing.
// A data stream is one Index. A backing index comes by itself only where it is named without its stream.
func (c *Cluster) Resolve(ctx context.Context, expression string) ([]*Index, error) {
	found, err := c.describe(ctx, expression)
	if err != nil {
		return nil, err
	}
	var all []*Index
	byStream := map[string][]*Index{}
	for _, index := range found {
		for _, term := range Terms(expression) {
			if index.Aliases[term].Filter != nil {
				return nil, c.FilteredAliasError(term, index.Name)
			}
		}
		if index.DataStream == "" {
			all = append(all, index)
		} else {
			byStream[index.DataStream] = append(byStream[index.DataStream], index)
		}
	}
	for stream, backing := range byStream {
		units, err := c.gatherStream(ctx, Terms(expression), stream, backing)
		if err != nil {
			return nil, err
		}
		all = append(all, units...)
	}
	slices.SortFunc(all, func(a, b *Index) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// Terms cuts a list into its names and wildcards. One that starts with '-' takes names out again.
func Terms(expression string) []string {
	if expression == "_all" {
		return []string{"*"}
	}
	return strings.Split(expression, ",")
}

func getIndices(expression string) esapi.IndicesGetRequest {
	request := esapi.IndicesGetRequest{Index: Path(expression)}
	if strings.Contains(expression, "*") || expression == "_all" {
		request.ExpandWildcards = "all" // so that a closed index fails later, and isn't skipped in silence
	}
	return request
}

func isNoSuchIndex(err error) bool {
	return Status(err) == http.StatusNotFound && strings.Contains(err.Error(), "index_not_found")
}

// describe returns concrete indices. It decodes one at a time, so that equal mappings are never all in memory.
func (c *Cluster) describe(ctx context.Context, expression string) ([]*Index, error) {
	body, err := c.Do(ctx, func() esapi.Request { return getIndices(expression) })
	if isNoSuchIndex(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var all []*Index
	shared := SharedMappings{}
	dec := jsontext.NewDecoder(body.Open())
	err = eachMember(dec, func(escaped []byte) error {
		name, err := jsontext.AppendUnquote(nil, `"`+string(escaped)+`"`)
		if err != nil {
			return err
		}
		index := &Index{}
		if err := json.UnmarshalDecode(dec, index); err != nil || index.Settings == nil {
			return fmt.Errorf("it doesn't describe the index %s", expression)
		}
		if err := index.complete(string(name), c.Dialect); err != nil {
			return err
		}
		shared.Share(index)
		all = append(all, index)
		return nil
	})
	return all, c.Malformed(err)
}

// SharedMappings keeps one copy of each mapping. A thousand daily indices
// have few different ones, and each may take hundreds of kilobytes.
type SharedMappings map[xxh3.Uint128]jsontext.Value

// Share gives an index, and any that back it, the copy that is kept.
func (s SharedMappings) Share(index *Index) {
	hash := xxh3.Hash128(index.Mappings)
	if s[hash] == nil {
		s[hash] = index.Mappings
	}
	index.Mappings = s[hash]
	for _, backing := range index.Backing {
		s.Share(backing)
	}
}

// A Listing has the names of indices and data streams, each stream with those of its backing indices.
type Listing map[string][]string

// Names returns them in order.
func (l Listing) Names() []string { return slices.Sorted(maps.Keys(l)) }

// List is Resolve without the definitions. Names that don't exist are left out.
func (c *Cluster) List(ctx context.Context, expression string) (Listing, error) {
	found, err := c.outline(ctx, expression)
	listing := Listing{}
	for name, index := range found {
		if index.DataStream == "" {
			listing[name] = nil
		} else {
			listing[index.DataStream] = append(listing[index.DataStream], name)
		}
	}
	return listing, err
}

// outline returns concrete indices by name, with nothing but their uuid and data stream.
func (c *Cluster) outline(ctx context.Context, expression string) (map[string]Index, error) {
	found, err := Decode[map[string]Index](ctx, c, func() esapi.Request {
		request := getIndices(expression)
		request.FilterPath = []string{"*.data_stream", "*.settings.index.uuid"}
		if strings.Contains(expression, ",") {
			request.IgnoreUnavailable = new(true) // else one missing name fails the whole list
		}
		return request
	})
	if isNoSuchIndex(err) {
		return nil, nil
	}
	return found, err
}
