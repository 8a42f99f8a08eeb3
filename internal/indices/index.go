package indices

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/wire"
)

// An Index is a concrete index as its cluster describes it.
type Index struct {
	Name string `json:"-"`
	wire.Definition
	Aliases map[string]struct {
		Filter jsontext.Value `json:"filter"`
	} `json:"aliases"`
	// DataStream names the stream that the index is part of, if any.
	DataStream string `json:"data_stream"`
	// Types is empty unless the dialect is Typed.
	Types []string `json:"-"`
	// WholeSource is the value of "_source" that asks for all of it, or "".
	WholeSource string `json:"-"`

	mappings []jsontext.Value // one for each type
}

// Resolve returns the indices behind a name, an alias, a data stream or a
// wildcard, in the order of their names, or none if there is no such thing.
func (c *Cluster) Resolve(ctx context.Context, name string) ([]*Index, error) {
	found, err := Decode[map[string]*Index](ctx, c, func() esapi.Request {
		request := esapi.IndicesGetRequest{Index: Path(name)}
		if strings.Contains(name, "*") {
			request.ExpandWildcards = "open,closed" // a closed one is an error, not one less
		}
		return request
	})
	if Status(err) == http.StatusNotFound && strings.Contains(err.Error(), "index_not_found") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var all []*Index
	for _, concrete := range slices.Sorted(maps.Keys(found)) {
		x := found[concrete]
		if x == nil || x.Settings == nil {
			return nil, c.Malformed(fmt.Errorf("it doesn't describe the index %s", name))
		}
		for part := range strings.SplitSeq(name, ",") {
			if x.Aliases[part].Filter != nil {
				return nil, fmt.Errorf("%s: %s is an alias with a filter, which hides part of %s; name the index, and narrow it with --query", c.Label, part, concrete)
			}
		}
		x.Name = concrete
		if err := x.study(c.Dialect); err != nil {
			return nil, c.Malformed(err)
		}
		all = append(all, x)
	}
	return all, nil
}

func (x *Index) study(d Dialect) error {
	if x.Mappings == nil {
		x.Mappings = jsontext.Value("{}")
	}
	for _, part := range []*jsontext.Value{&x.Settings, &x.Mappings} {
		if err := part.Compact(); err != nil {
			return err
		}
	}
	if d.HidesVectors() && bytes.Contains(x.Mappings, []byte("_vector")) {
		x.WholeSource = `{"exclude_vectors":false}`
	}
	if x.mappings = []jsontext.Value{x.Mappings}; !d.Typed() {
		return nil
	}
	var byType map[string]jsontext.Value
	err := json.Unmarshal(x.Mappings, &byType)
	delete(byType, "_default_")
	x.Types, x.mappings = slices.Sorted(maps.Keys(byType)), slices.Collect(maps.Values(byType))
	return err
}

// lookUp follows a dotted path through objects, and returns nil where it ends.
func lookUp(value jsontext.Value, path string) jsontext.Value {
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]jsontext.Value
		if json.Unmarshal(value, &object) != nil {
			return nil
		}
		value = object[step]
	}
	return value
}

func textAt(value jsontext.Value, path string) string {
	return strings.Trim(string(lookUp(value, path)), `"`)
}

// Setting returns a setting such as "index.uuid", or "".
func (x *Index) Setting(name string) string { return textAt(x.Settings, name) }

// Number returns a setting that is a number, or else the default.
func (x *Index) Number(name string, otherwise int) int {
	if n, err := strconv.Atoi(x.Setting(name)); err == nil {
		return n
	}
	return otherwise
}

// A Keeping says what an index keeps of the documents that it was sent.
type Keeping int

// Rebuilt means that _source is made anew from the indexed values.
const (
	Whole Keeping = iota
	Rebuilt
	Partial
	Nothing
)

// Keeps tells the worst of its types.
func (x *Index) Keeps() Keeping {
	mode, keeps := strings.ToLower(x.Setting("index.mapping.source.mode")), Whole
	if kind := x.Setting("index.mode"); mode == "synthetic" || mode == "" && (kind == "logsdb" || kind == "time_series") ||
		x.Setting("index.derived_source.enabled") == "true" {
		keeps = Rebuilt
	} else if mode == "disabled" {
		return Nothing
	}
	for _, mapping := range x.mappings {
		source := lookUp(mapping, "_source")
		switch {
		case textAt(source, "enabled") == "false" || textAt(source, "mode") == "disabled":
			return Nothing
		case len(lookUp(source, "excludes")) > len("[]") || len(lookUp(source, "includes")) > len("[]"):
			keeps = Partial
		case textAt(source, "mode") == "synthetic":
			keeps = max(keeps, Rebuilt)
		}
	}
	return keeps
}

// RebuildsVectors reports whether it has vectors that the server may keep outside _source.
func (x *Index) RebuildsVectors() bool { return x.WholeSource != "" }

// FinalPipeline returns the ingest pipeline that no write can skip, or "".
func (x *Index) FinalPipeline() string {
	if pipeline := cmp.Or(x.Setting("index.final_pipeline"), x.Setting("index.required_pipeline")); pipeline != "_none" {
		return pipeline
	}
	return ""
}

// Writes counts the documents that an index has taken and deleted, if the server tells.
func (c *Cluster) Writes(ctx context.Context, name string) (count int64, known bool) {
	stats, err := Decode[jsontext.Value](ctx, c, func() esapi.Request {
		return esapi.IndicesStatsRequest{Index: Path(name), Metric: []string{"indexing"}}
	})
	var indexing struct {
		Indexed int64 `json:"index_total"`
		Deleted int64 `json:"delete_total"`
	}
	if err == nil {
		err = json.Unmarshal(lookUp(stats, "_all.primaries.indexing"), &indexing)
	}
	return indexing.Indexed + indexing.Deleted, err == nil
}

// Names lists the indices that a wildcard, a list or _all matches, hidden and closed ones too.
func (c *Cluster) Names(ctx context.Context, wildcard string) ([]string, error) {
	found, err := Decode[map[string]struct{}](ctx, c, func() esapi.Request {
		request := esapi.IndicesGetSettingsRequest{Index: Path(wildcard), Name: []string{"index.uuid"}, ExpandWildcards: "all"}
		if strings.Contains(wildcard, ",") {
			request.IgnoreUnavailable = new(true) // else one missing name fails the whole list
		}
		return request
	})
	return slices.Sorted(maps.Keys(found)), err
}

// Refresh makes all that was written to an index visible to searches.
func (c *Cluster) Refresh(ctx context.Context, name string) error {
	answer, err := Decode[struct {
		Shards Shards `json:"_shards"`
	}](ctx, c, func() esapi.Request { return esapi.IndicesRefreshRequest{Index: Path(name)} })
	if err == nil && answer.Shards.Failed > 0 {
		return fmt.Errorf("%s: %d shards of %s failed to refresh: %s", c.Label, answer.Shards.Failed, name, answer.Shards.Why())
	}
	return err
}
