package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/wire"
)

// A destination is what a name stands for in the target: a concrete index, or a data stream.
type destination struct {
	dialect indices.Dialect
	// writeTo is where new documents go, and readFrom is where existing ones may be. For a data stream,
	// writeTo is the stream and readFrom its backing indices. For a concrete index, both name that index.
	writeTo  string
	readFrom []string
	// isStream says that writeTo is a data stream, or a backing index of one.
	isStream bool
	// types are those of Elasticsearch 5 or 6, and childTypes those with a _parent.
	types, childTypes []string
	// wholeSource asks for as much of a document as the index keeps.
	wholeSource indices.SourceFilter
}

// newDestination takes what Resolve has found for a name.
func newDestination(dialect indices.Dialect, name string, found []*indices.Index) (*destination, error) {
	newest := found[len(found)-1]
	to := &destination{
		dialect:     dialect,
		writeTo:     newest.Name,
		isStream:    newest.DataStream != "",
		types:       newest.Types,
		childTypes:  mapping.ChildTypes(newest),
		wholeSource: newest.WholeSource,
	}
	for _, index := range found {
		inSameStream := to.isStream && index.DataStream == newest.DataStream
		if len(found) > 1 && !inSameStream {
			return nil, fmt.Errorf("%s stands for %d indices, such as %s and %s, which may hold one id twice; name one of them", name, len(found), found[0].Name, found[1].Name)
		}
		to.readFrom = append(to.readFrom, index.Name)
	}
	if to.isStream && name != newest.Name {
		to.writeTo = newest.DataStream
	}
	if mapping.SourceModeOf(newest) == mapping.DisabledSource {
		to.wholeSource = indices.NoSource
	}
	return to, nil
}

// adapt gives a change the type and the parent that it gets here, and notes whether its id may collide.
func (to *destination) adapt(c *change) error {
	var err error
	c.docType, err = to.typeFor(&c.doc)
	if err != nil {
		return err
	}
	if slices.Contains(to.childTypes, c.docType) {
		c.parent = c.doc.Parent
	}
	// The backing indices of a data stream may each hold an id. Where they are
	// merged, a record for one of them can't tell its document from the others'.
	fromBackingIndex := indices.StreamOf(c.doc.Index) != ""
	mergesBackingIndices := fromBackingIndex && !slices.Equal(to.readFrom, []string{c.doc.Index})
	if mergesBackingIndices && c.doc.Op != wire.Create {
		return errors.New("a record for one backing index can only add to another index or a data stream, which may hold documents of the others")
	}
	mergesTypes := c.doc.Multitype && !to.keepsTypesApart()
	c.idMayCollide = mergesTypes || mergesBackingIndices
	return nil
}

// keepsTypesApart holds in Elasticsearch 5, and for an index that 6 has taken over with several types.
func (to *destination) keepsTypesApart() bool {
	return to.dialect.Typed() && (to.dialect.ManyTypes() || len(to.types) > 1)
}

// typeFor returns the type under which a document is written, or "" where there are none.
func (to *destination) typeFor(doc *wire.Doc) (string, error) {
	switch {
	case !to.dialect.Typed():
		return "", nil
	case slices.Contains(to.types, doc.Type):
		return doc.Type, nil
	case to.keepsTypesApart() && doc.Multitype && doc.Type != "":
		return doc.Type, nil // the server adds the type
	case len(to.types) == 1:
		return to.types[0], nil
	case len(to.types) > 1:
		return "", fmt.Errorf(`%s has the types %s, and the record's "type" is none of them`, to.writeTo, strings.Join(to.types, ", "))
	case doc.Multitype:
		return to.dialect.DefaultType(), nil // all the source's types must get the same
	}
	return mapping.TypeName(to.dialect, doc.Type), nil
}

// backSameStream reports whether two indices back one data stream. They may
// be merged, since their documents are only added: see adapt.
func backSameStream(a, b string) bool {
	stream := indices.StreamOf(a)
	return stream != "" && stream == indices.StreamOf(b)
}
