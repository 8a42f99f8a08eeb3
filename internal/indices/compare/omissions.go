package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/report"
)

// An omission is a kind of thing that a scan leaves out, as the summary words it after a count.
type omission struct{ one, many string }

var (
	dataStreams     = omission{"data stream", "data streams"}
	dotIndices      = omission{"index whose name starts with a dot", "indices whose names start with a dot"}
	hiddenIndices   = omission{"hidden index", "hidden indices"}
	targetIndices   = omission{"index that only the target has", "indices that only the target has"}
	unlikeMappings  = omission{"mapping that is not the same on both sides", "mappings that are not the same on both sides"}
	unlikeSettings  = omission{"index's settings, which are not the same on both sides", "indices' settings, which are not the same on both sides"}
	missingAliases  = omission{"alias that the target lacks", "aliases that the target lacks"}
	partialSources  = omission{"index's fields outside _source", "indices' fields outside _source"}
	hiddenDocuments = omission{"index's documents that an account may not see", "indices' documents that an account may not see"}
	hiddenFields    = omission{"index's fields that an account may not see", "indices' fields that an account may not see"}
	lateWrites      = omission{"index's writes during the scan", "indices' writes during the scan"}
)

// omissions gathers what the operands reach and the scan leaves out. Its methods may be called at the same time.
type omissions struct {
	mu    sync.Mutex
	kinds []omission
	names map[omission]map[string]bool
}

func (o *omissions) add(kind omission, name string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.names == nil {
		o.names = map[omission]map[string]bool{}
	}
	if o.names[kind] == nil {
		o.kinds, o.names[kind] = append(o.kinds, kind), map[string]bool{}
	}
	o.names[kind][name] = true
}

// addUnmatched takes an index that a pattern or a wildcard has passed over.
func (o *omissions) addUnmatched(index string) {
	switch stream := indices.StreamOf(index); {
	case stream != "":
		o.add(dataStreams, stream)
	case strings.HasPrefix(index, "."):
		o.add(dotIndices, index)
	default:
		o.add(hiddenIndices, index)
	}
}

// tell is for when every job has ended.
func (o *omissions) tell(sink *finder.Sink) {
	const shown = 3
	for _, kind := range o.kinds {
		names := slices.Sorted(maps.Keys(o.names[kind]))
		count := int64(len(names))
		if count > shown {
			names = append(names[:shown], "...")
		}
		sink.NotCompared(fmt.Sprintf("%s (%s)", report.Plural(count, kind.one, kind.many), strings.Join(names, ", ")))
	}
}

// addDefinitions notes the parts of a pair's definitions that can't be taken for equal.
func (o *omissions) addDefinitions(from, to *indices.Index) {
	h := newHasher(nil)
	if h.hash(from.Mappings) != h.hash(to.Mappings) {
		o.add(unlikeMappings, to.Name)
	}
	if !maps.Equal(chosenSettings(from), chosenSettings(to)) {
		o.add(unlikeSettings, to.Name)
	}
	for alias := range from.Aliases {
		if _, has := to.Aliases[alias]; !has && alias != to.Name {
			o.add(missingAliases, alias)
		}
	}
}

// ownSettings are those that a server sets for each index by itself, or that only place its documents.
var ownSettings = []string{"uuid", "version", "creation_date", "provided_name", "history", "resize", "routing", "replication", "number_of_shards", "number_of_replicas"}

// chosenSettings returns the hash of each other setting.
func chosenSettings(x *indices.Index) map[string]sum {
	var settings struct {
		Index map[string]jsontext.Value `json:"index"`
	}
	_ = json.Unmarshal(x.Settings, &settings) // Resolve has read them as JSON; any other shape holds none
	h, chosen := newHasher(nil), map[string]sum{}
	for name, value := range settings.Index {
		if !slices.Contains(ownSettings, name) {
			chosen[name] = h.hash(value)
		}
	}
	return chosen
}
