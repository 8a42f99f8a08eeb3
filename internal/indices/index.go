package indices

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/wire"
)

// An Index is a concrete index, or a data stream, as its cluster describes it.
type Index struct {
	Name string `json:"-"`
	wire.Definition
	Aliases map[string]Alias `json:"aliases"`
	// DataStream names the stream that the index is part of, if any.
	DataStream string `json:"data_stream"`
	// Backing is set only where this describes a data stream as a whole. It holds the
	// stream's indices, the write index last, whose Definition is then the stream's.
	Backing []*Index `json:"-"`
	// Types are the mapping types, in order. Only Elasticsearch 5 and 6 have any.
	Types []string `json:"-"`
	// WholeSource asks for all of a document.
	WholeSource SourceFilter `json:"-"`
}

// IsStream reports whether it describes a data stream.
func (x *Index) IsStream() bool { return len(x.Backing) > 0 }

// Concrete returns the backing indices of a data stream, or else the index itself.
func (x *Index) Concrete() []*Index {
	if x.IsStream() {
		return x.Backing
	}
	return []*Index{x}
}

// An Alias is another name of an index.
type Alias struct {
	// Filter, if not nil, is a query that limits the documents seen under that name.
	Filter jsontext.Value `json:"filter"`
}

// SameIndex reports whether two descriptions are of one index or data stream. An index that
// was deleted and made anew has another uuid, and such a stream has none of its old indices.
func SameIndex(a, b *Index) bool {
	if a.Name != b.Name {
		return false
	}
	uuids := map[string]bool{}
	for _, index := range a.Concrete() {
		uuids[index.UUID()] = true
	}
	return slices.ContainsFunc(b.Concrete(), func(index *Index) bool { return uuids[index.UUID()] })
}

// complete fills the fields that the server's answer lacks, and puts the definition on one line.
func (x *Index) complete(name string, dialect Dialect) error {
	x.Name = name
	if x.Mappings == nil {
		x.Mappings = jsontext.Value("{}")
	}
	if err := x.Settings.Compact(); err != nil {
		return err
	}
	if err := x.Mappings.Compact(); err != nil {
		return err
	}
	if dialect.HidesVectors() && bytes.Contains(x.Mappings, []byte("_vector")) {
		x.WholeSource = sourceWithVectors
	}
	if !dialect.Typed() {
		return nil
	}
	var byType map[string]jsontext.Value
	if err := json.Unmarshal(x.Mappings, &byType); err != nil {
		return err
	}
	delete(byType, "_default_") // a template for new types, which has no documents
	x.Types = slices.Sorted(maps.Keys(byType))
	return nil
}

// lookUp follows a dotted path through objects. It returns nil if the path leads nowhere.
func lookUp(value jsontext.Value, path string) jsontext.Value {
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]jsontext.Value
		if err := json.Unmarshal(value, &object); err != nil {
			return nil
		}
		value = object[step]
	}
	return value
}

// Setting returns a setting such as "index.codec", or "".
func (x *Index) Setting(name string) string {
	return strings.Trim(string(lookUp(x.Settings, name)), `"`)
}

// UUID tells the index from an earlier one of the same name.
func (x *Index) UUID() string { return x.Setting("index.uuid") }

// ShardCount is the number of primary shards.
func (x *Index) ShardCount() int { return x.number("index.number_of_shards", 1) }

// MaxResultWindow is the most hits that a page may have.
func (x *Index) MaxResultWindow() int {
	window := x.number("index.max_result_window", 10000)
	for _, backing := range x.Backing {
		window = min(window, backing.MaxResultWindow())
	}
	return window
}

// MaxSlices is the most slices that a scroll may be cut into.
func (x *Index) MaxSlices() int { return x.number("index.max_slices_per_scroll", 1024) }

func (x *Index) number(setting string, byDefault int) int {
	n, err := strconv.Atoi(x.Setting(setting))
	if err != nil {
		return byDefault
	}
	return n
}

// RebuildsVectors reports whether it has vectors that the server may keep outside _source.
func (x *Index) RebuildsVectors() bool { return x.WholeSource == sourceWithVectors }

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
