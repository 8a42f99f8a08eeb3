package indices

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// Refresh makes all that was written to an index or a data stream visible to searches.
func (c *Cluster) Refresh(ctx context.Context, name string) error {
	refusal := c.refreshAll(ctx, name)
	if Status(refusal) != http.StatusBadRequest {
		return refusal
	}
	// Elasticsearch may refuse to refresh a searchable snapshot, which takes no writes and so needs none.
	found, err := c.Resolve(ctx, name)
	if err != nil {
		return refusal
	}
	var concrete []*Index
	for _, index := range found {
		concrete = append(concrete, index.Concrete()...)
	}
	if !slices.ContainsFunc(concrete, isSnapshot) {
		return refusal
	}
	for _, index := range slices.DeleteFunc(concrete, isSnapshot) {
		if err := c.refreshAll(ctx, index.Name); err != nil {
			return err
		}
	}
	return nil
}

func isSnapshot(index *Index) bool {
	store := index.Setting("index.store.type")
	return store == "snapshot" || store == "remote_snapshot"
}

func (c *Cluster) refreshAll(ctx context.Context, name string) error {
	return c.Outlast(ctx, func() error {
		answer, err := Decode[struct {
			Shards Shards `json:"_shards"`
		}](ctx, c, func() esapi.Request { return esapi.IndicesRefreshRequest{Index: Path(name)} })
		if err == nil && answer.Shards.Failed > 0 {
			return fmt.Errorf("%s: %d shards of %s failed to refresh: %w", c.Label, answer.Shards.Failed, name, answer.Shards.Err())
		}
		return err
	})
}
