package mapping

import (
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
)

// A SourceMode says what an index keeps of the documents that it was sent.
type SourceMode int

// The modes, from the best to the worst for a copy.
const (
	// StoredSource keeps each document as it came.
	StoredSource SourceMode = iota
	// SyntheticSource makes _source anew from the indexed values.
	SyntheticSource
	// PartialSource keeps only some fields, through includes or excludes.
	PartialSource
	// DisabledSource keeps none.
	DisabledSource
)

// SourceModeOf returns the worst mode that the settings, or the mapping of any type, ask for.
func SourceModeOf(index *indices.Index) SourceMode {
	mode := sourceModeInSettings(index)
	for _, mapping := range typeMappings(index) {
		mode = max(mode, sourceModeInMapping(mapping.Get("_source")))
	}
	return mode
}

func sourceModeInSettings(index *indices.Index) SourceMode {
	mode := strings.ToLower(index.Setting("index.mapping.source.mode"))
	indexMode := strings.ToLower(index.Setting("index.mode"))
	columnar := indexMode == "columnar" || indexMode == "logsdb_columnar" || mode == "columnar_stored"
	syntheticByDefault := indexMode == "logsdb" || indexMode == "time_series"
	derived := index.Setting("index.derived_source.enabled") == "true" // OpenSearch's word for it
	switch {
	case mode == "synthetic" || derived || columnar || (mode == "" && syntheticByDefault):
		return SyntheticSource
	case mode == "disabled":
		return DisabledSource
	}
	return StoredSource
}

func sourceModeInMapping(source *jsontree.Node) SourceMode {
	mode := source.Get("mode").Text()
	switch {
	case source.Get("enabled").Text() == "false" || mode == "disabled":
		return DisabledSource
	case !source.Get("excludes").IsEmptyList() || !source.Get("includes").IsEmptyList():
		return PartialSource
	case mode == "synthetic":
		return SyntheticSource
	}
	return StoredSource
}

// ChildTypes returns the types that have a _parent.
func ChildTypes(index *indices.Index) []string {
	if len(index.Types) == 0 {
		return nil
	}
	var children []string
	for name, mapping := range typeMappings(index) {
		if mapping.Get("_parent") != nil {
			children = append(children, name)
		}
	}
	return children
}

// typeMappings returns the mapping of each type, or the only one under "".
func typeMappings(index *indices.Index) map[string]*jsontree.Node {
	root, _ := jsontree.ParseObject(index.Mappings) // Resolve has read them as JSON; any other shape holds none
	if len(index.Types) == 0 {
		return map[string]*jsontree.Node{"": root}
	}
	byType := map[string]*jsontree.Node{}
	for _, name := range index.Types {
		byType[name] = root.Get(name)
	}
	return byType
}

// TypeName returns the source's name for a type if the target can take it, and else the target's default.
func TypeName(target indices.Dialect, name string) string {
	if name == "" || strings.HasPrefix(name, "_") {
		return target.DefaultType()
	}
	return name
}
