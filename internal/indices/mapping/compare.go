package mapping

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// SameMappings reports whether two indices have the same mappings, whatever the order of their keys.
func SameMappings(a, b *indices.Index) bool {
	return canonjson.NewEncoder(canonjson.Options{}).Equal(a.Mappings, b.Mappings)
}

// SameMappingsBetween also allows for how two servers spell a mapping, and for a data stream's older indices.
func SameMappingsBetween(source, target *indices.Index, from, to indices.Dialect) bool {
	inSource, inTarget := AllFields(source), AllFields(target)
	if bytes.Equal(inSource, inTarget) {
		return true
	}
	want, sourceErr := Between(wire.Definition{Mappings: inSource}, from, to)
	have, targetErr := Between(wire.Definition{Mappings: inTarget}, to, to)
	if sourceErr != nil || targetErr != nil {
		return false
	}
	d := CompareMappings(want, have)
	return len(d.Changes)+len(d.Conflicts)+len(d.OnlyInTarget)+len(d.Losses) == 0
}

// SameSettings reports whether two indices agree in the settings that can change how they behave.
func SameSettings(a, b *indices.Index) bool {
	return maps.Equal(comparedSettings(a), comparedSettings(b))
}

// uncomparedSettings are those that a server sets for each index by itself, or that only place its documents.
var uncomparedSettings = []string{
	"uuid", "version", "creation_date", "provided_name", "history", "resize",
	"routing", "replication", "number_of_shards", "number_of_replicas",
}

// comparedSettings returns all other settings, each as canonical JSON.
func comparedSettings(index *indices.Index) map[string]string {
	var settings struct {
		Index map[string]jsontext.Value `json:"index"`
	}
	_ = json.Unmarshal(index.Settings, &settings) // Resolve has read them as JSON; any other shape holds none
	encoder := canonjson.NewEncoder(canonjson.Options{})
	compared := map[string]string{}
	for name, value := range settings.Index {
		if !slices.Contains(uncomparedSettings, name) {
			compared[name] = string(encoder.Encode(value))
		}
	}
	return compared
}
