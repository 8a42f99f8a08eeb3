// Package schema reads and spells the objects that belong with a cluster's indices,
// such as templates and pipelines. Both esdump and apply use it, and it writes nothing.
package schema

import (
	"fmt"
	"net/url"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/mapping"
)

// A Type is the "type" of an object record.
type Type string

// The objects that a cluster keeps under a name of their own.
const (
	Script            Type = "stored script"
	Pipeline          Type = "pipeline"
	ComponentTemplate Type = "component template"
	IndexTemplate     Type = "index template"
	LegacyTemplate    Type = "legacy template"
	ILMPolicy         Type = "ILM policy"
	ISMPolicy         Type = "ISM policy"
)

// The parts of indices. An alias is named after itself, and the others after their index or data stream.
const (
	Mapping        Type = "mapping"
	Settings       Type = "settings"
	ActingSettings Type = "acting settings"
	Alias          Type = "alias"
)

var paths = map[Type]string{
	Script:            "/_scripts",
	Pipeline:          "/_ingest/pipeline",
	ComponentTemplate: "/_component_template",
	IndexTemplate:     "/_index_template",
	LegacyTemplate:    "/_template",
	ILMPolicy:         "/_ilm/policy",
	ISMPolicy:         "/_plugins/_ism/policies",
}

// Standalone reports whether objects of this type exist apart from any index.
func (t Type) Standalone() bool { return paths[t] != "" }

// Path is that of a standalone object in the REST API.
func (t Type) Path(name string) string { return paths[t] + "/" + url.PathEscape(name) }

// MayExistIn reports whether a server's vendor and version have this type. Its build may still lack it.
func (t Type) MayExistIn(server indices.Dialect) bool {
	switch t {
	case ISMPolicy:
		return server.OpenSearch
	case ILMPolicy:
		return !server.OpenSearch && (server.Major > 6 || (server.Major == 6 && server.Minor >= 6))
	case ComponentTemplate, IndexTemplate:
		return server.OpenSearch || server.Major > 7 || (server.Major == 7 && server.Minor >= 8)
	default:
		return true
	}
}

// CheckName refuses what a server would take for several objects, or for a step in the path.
func CheckName(name string) error {
	if name == "" || name == "." || name == ".." || name == "_all" || strings.ContainsAny(name, "*,") {
		return fmt.Errorf("%q can't be told from a pattern or a path", name)
	}
	return nil
}

// Details are the "settings" of an object record: what its definition needs beside it.
type Details struct {
	// Server is where the definition is from, as "opensearch 2.19.1".
	Server string `json:"server,omitzero"`
	// IfMissing marks an object that servers ship or manage, and that is never replaced.
	IfMissing bool `json:"if_missing,omitzero"`
	// IfEmpty says that acting settings are only changed on an index that has no documents.
	IfEmpty bool `json:"if_empty,omitzero"`
	// RemoveFrom are the indices that an alias is to leave.
	RemoveFrom []string `json:"remove_from,omitzero"`
}

// NamedBy returns the type of the object that an acting setting names, or "".
func NamedBy(setting string) Type {
	switch setting {
	case mapping.DefaultPipeline, mapping.FinalPipeline:
		return Pipeline
	case mapping.ILMPolicy:
		return ILMPolicy
	case mapping.ISMPolicy:
		return ISMPolicy
	}
	return ""
}

// WriteIndex returns the backing index that takes a data stream's new documents, or else the index itself.
func WriteIndex(index *indices.Index) *indices.Index {
	concrete := index.Concrete()
	return concrete[len(concrete)-1]
}
