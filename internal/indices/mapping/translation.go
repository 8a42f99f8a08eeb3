// Package mapping interprets the definition of an index: its mappings with its settings.
//
// SourceModeOf and ChildTypes read a definition, SameMappings and SameSettings
// compare two, and Translate fits one to a server of another version or vendor.
package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// A Translation is an index's definition, fitted to the server that is to make the index.
type Translation struct {
	from, to indices.Dialect
	// settings has flat names, without "index." in front.
	settings *node
	// types holds the mappings by type, or the only one under "".
	types  *node
	losses []string
}

// Translate makes the changes that the two servers' versions call for. See DropRefused for the rest.
func Translate(record wire.Index, to indices.Dialect) (*Translation, error) {
	t := &Translation{from: to, to: to, settings: newObject()}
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
	settings, err := parseObject(record.Definition.Settings)
	if err != nil {
		return nil, fmt.Errorf("the definition's settings: %w", err)
	}
	mappings, err := parseObject(record.Definition.Mappings)
	if err != nil {
		return nil, fmt.Errorf("the definition's mappings: %w", err)
	}
	for name, value := range settings.sortedMembers() {
		t.copySetting(name, value)
	}
	t.translateAnalysis()
	if err := t.translateMappings(mappings); err != nil {
		return nil, err
	}
	if indices.StreamOf(record.Index) != "" {
		t.settings.remove("hidden")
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
	settings := newObject()
	for name, value := range t.settings.sortedMembers() {
		settings.set("index."+name, value)
	}
	mappings := t.types
	if !t.to.Typed() {
		mappings = cmp.Or(t.types.get(""), newObject())
	}
	return `{"settings":` + settings.String() + `,"mappings":` + mappings.String() + "}"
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
