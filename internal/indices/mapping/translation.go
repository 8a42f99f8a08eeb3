// Package mapping interprets the definition of an index: its mappings with its settings.
//
// SourceModeOf and ChildTypes read a definition, SameMappings and SameSettings
// tell whether two agree, CompareMappings and CompareSettings say how they differ, and Translate fits one to a server of another version or vendor.
package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/jsontree"
	"syncpipe/internal/wire"
)

// A Translation is an index's definition, fitted to the server that is to make the index.
type Translation struct {
	from, to indices.Dialect
	// settings has flat names, without "index." in front.
	settings *jsontree.Node
	// leftOut has, likewise, the settings that are not portable.
	leftOut *jsontree.Node
	// types holds the mappings by type, or the only one under "".
	types  *jsontree.Node
	losses []string
	// mappingLosses are those of the losses that Translate has found in the mappings.
	mappingLosses []string
}

// Translate makes the changes that the two servers' versions call for. See DropRefused for the rest.
func Translate(record wire.Index, to indices.Dialect) (*Translation, error) {
	t := &Translation{from: to, to: to, settings: jsontree.NewObject(), leftOut: jsontree.NewObject()}
	if record.Server != "" {
		from, err := indices.ParseDialect(record.Server)
		if err != nil {
			return nil, err
		}
		t.from = from
	}
	if record.Definition.Settings == nil && record.Definition.Mappings == nil {
		return nil, errors.New(`the record has no "definition" with "settings" or "mappings"`)
	}
	settings, err := jsontree.ParseObject(record.Definition.Settings)
	if err != nil {
		return nil, fmt.Errorf("the definition's settings: %w", err)
	}
	mappings, err := jsontree.ParseObject(record.Definition.Mappings)
	if err != nil {
		return nil, fmt.Errorf("the definition's mappings: %w", err)
	}
	t.copySettings(settings)
	t.translateAnalysis()
	lostSettings := len(t.losses)
	if err := t.translateMappings(mappings); err != nil {
		return nil, err
	}
	t.mappingLosses = slices.Clone(t.losses[lostSettings:])
	if indices.StreamOf(record.Index) != "" {
		t.settings.Remove("hidden")
		t.noteLoss("it is a plain index, and not part of a data stream")
	}
	return t, nil
}

// Losses names each part of the definition that is left out, or means something else.
func (t *Translation) Losses() []string { return t.losses }

func (t *Translation) noteLoss(format string, args ...any) {
	loss := fmt.Sprintf(format, args...)
	if !slices.Contains(t.losses, loss) {
		t.losses = append(t.losses, loss)
	}
}

// Body is that of the request that makes the index.
func (t *Translation) Body() string {
	settings := jsontree.NewObject()
	for name, value := range t.settings.SortedMembers() {
		settings.Set("index."+name, value)
	}
	return `{"settings":` + settings.String() + `,"mappings":` + t.mappings().String() + "}"
}

// mappings stand under their types' names only if the target has types.
func (t *Translation) mappings() *jsontree.Node {
	if t.to.Typed() {
		return t.types
	}
	return cmp.Or(t.types.Get(""), jsontree.NewObject())
}

// Preview describes the types of the index that Body would make, for a dry run.
func (t *Translation) Preview(name string) *indices.Index {
	index := &indices.Index{Name: name}
	if t.to.Typed() {
		index.Mappings = []byte(t.types.String())
		index.Types = t.typeNames()
	}
	return index
}

// Between translates a definition of one server for another, or puts it into the form for comparisons if both are the same.
func Between(definition wire.Definition, from, to indices.Dialect) (*Translation, error) {
	return Translate(wire.Index{Server: from.String(), Definition: definition}, to)
}
