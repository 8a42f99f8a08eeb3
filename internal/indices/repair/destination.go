package repair

import (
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
	index   *indices.Index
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
	if len(found) > 1 {
		return nil, fmt.Errorf("%s stands for %d indices, such as %s and %s, which may hold one id twice; name one of them", name, len(found), found[0].Name, found[1].Name)
	}
	index := found[0]
	to := &destination{
		dialect:     dialect,
		index:       index,
		writeTo:     index.Name,
		isStream:    index.IsStream() || index.DataStream != "",
		types:       index.Types,
		childTypes:  mapping.ChildTypes(index),
		wholeSource: index.WholeSource,
	}
	for _, concrete := range index.Concrete() {
		to.readFrom = append(to.readFrom, concrete.Name)
		if mapping.SourceModeOf(concrete) == mapping.DisabledSource {
			to.wholeSource = indices.NoSource
		}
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
	if err := to.adaptBacking(c); err != nil {
		return err
	}
	c.lostItsType = c.doc.Multitype && !to.keepsTypesApart()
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
