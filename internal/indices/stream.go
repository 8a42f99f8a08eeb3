package indices

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// gatherStream takes the backing indices of one data stream that some terms have led to.
// It returns the whole stream, or those indices if the terms pick them out by their own names.
func (c *Cluster) gatherStream(ctx context.Context, terms []string, stream string, found []*Index) ([]*Index, error) {
	matches := func(name string) bool {
		return slices.ContainsFunc(terms, func(term string) bool { return Matches(term, name) })
	}
	byStreamName := matches(stream)
	byOwnNames := !slices.ContainsFunc(found, func(index *Index) bool { return !matches(index.Name) })
	if !byStreamName && slices.ContainsFunc(found, func(index *Index) bool { return slices.Contains(terms, index.Name) }) {
		return found, nil
	}
	backing := found
	if !slices.Equal(terms, []string{stream}) { // any other terms may have led to only some
		var err error
		backing, err = c.describe(ctx, stream)
		if err != nil || len(backing) == 0 {
			return nil, err
		}
	}
	switch {
	case !byStreamName && byOwnNames && len(found) < len(backing):
		return found, nil
	case !byStreamName && !byOwnNames:
		if err := c.checkStreamAliases(ctx, terms, stream); err != nil {
			return nil, err
		}
	}
	if err := c.sortBacking(ctx, stream, backing); err != nil {
		return nil, err
	}
	newest := backing[len(backing)-1]
	whole := &Index{Name: stream, Definition: newest.Definition, Backing: backing}
	for _, index := range backing {
		whole.WholeSource = cmp.Or(whole.WholeSource, index.WholeSource)
	}
	return []*Index{whole}, nil
}

// checkStreamAliases refuses an alias with a filter. Those of a data stream are not in its indices' descriptions.
func (c *Cluster) checkStreamAliases(ctx context.Context, terms []string, stream string) error {
	found, err := Decode[map[string]Index](ctx, c, func() esapi.Request { return esapi.IndicesGetAliasRequest{Index: Path(stream)} })
	for _, term := range terms {
		if found[stream].Aliases[term].Filter != nil {
			return c.FilteredAliasError(term, stream)
		}
	}
	return err
}

// sortBacking puts the write index last. Neither names nor dates tell which
// that is, since a life-cycle policy replaces old indices with new ones.
func (c *Cluster) sortBacking(ctx context.Context, stream string, backing []*Index) error {
	if len(backing) == 1 {
		return nil
	}
	answer, err := Decode[struct {
		Streams []struct {
			Indices []struct {
				Name string `json:"index_name"`
			} `json:"indices"`
		} `json:"data_streams"`
	}](ctx, c, func() esapi.Request { return esapi.IndicesGetDataStreamRequest{Name: Path(stream)} })
	// The order only picks the definition that stands for the stream, so an account that may not ask goes by names.
	if err != nil && Status(err) != http.StatusForbidden {
		return err
	}
	position := map[string]int{}
	for _, listed := range answer.Streams {
		for i, index := range listed.Indices {
			position[index.Name] = i + 1
		}
	}
	slices.SortFunc(backing, func(a, b *Index) int {
		return cmp.Or(cmp.Compare(position[a.Name], position[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

// Current describes a data stream anew if it has gained or lost a backing index.
// Otherwise, and for a concrete index, it returns the description that it is given.
func (c *Cluster) Current(ctx context.Context, index *Index) (*Index, error) {
	if !index.IsStream() {
		return index, nil
	}
	now, err := c.outline(ctx, index.Name)
	if err != nil {
		return nil, err
	}
	isGone := func(backing *Index) bool {
		namesake := now[backing.Name]
		return namesake.UUID() != backing.UUID()
	}
	if len(now) == len(index.Backing) && !slices.ContainsFunc(index.Backing, isGone) {
		return index, nil
	}
	found, err := c.Resolve(ctx, index.Name)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 || !SameIndex(found[0], index) {
		return nil, fmt.Errorf("%s: during the run, the data stream %s was deleted or made anew; compare it again", c.Label, index.Name)
	}
	return found[0], nil
}
