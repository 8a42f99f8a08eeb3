package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// A destination is what a name stands for in the target.
type destination struct {
	indices.Dialect
	// intake gets new documents, and homes may hold old ones. They are one and
	// the same concrete index, except in a data stream.
	intake string
	homes  []string
	// stream says that intake is a data stream, or part of one.
	stream bool
	// types are those of a Typed dialect, and children those with a _parent.
	types, children []string
	// wholeSource is the value of "_source" that asks for as much as there is.
	wholeSource string
}

// newDestination takes what Resolve found for a name.
func newDestination(d indices.Dialect, name string, found []*indices.Index) (*destination, error) {
	newest := found[len(found)-1]
	to := &destination{Dialect: d, intake: newest.Name, stream: newest.DataStream != "", types: newest.Types, wholeSource: newest.WholeSource}
	for _, x := range found {
		if to.homes = append(to.homes, x.Name); len(found) > 1 && (!to.stream || x.DataStream != newest.DataStream) {
			return nil, fmt.Errorf("%s stands for %d indices, such as %s and %s, which may hold one id twice; name one of them", name, len(found), found[0].Name, found[1].Name)
		}
	}
	if to.stream && name != newest.Name {
		to.intake = newest.DataStream
	}
	if newest.Keeps() == indices.Nothing {
		to.wholeSource = indices.NoSource
	}
	if len(to.types) > 0 {
		mappings, err := parseObject(newest.Mappings)
		if err != nil {
			return nil, err
		}
		to.children = slices.DeleteFunc(slices.Clone(to.types), func(name string) bool { return mappings.get(name).get("_parent") == nil })
	}
	return to, nil
}

// address puts a change into the destination's terms.
func (to *destination) address(c *change) error {
	keepsTypes := to.Typed() && (to.ManyTypes() || len(to.types) > 1)
	switch {
	case !to.Typed():
	case slices.Contains(to.types, c.Type), keepsTypes && c.Multitype && c.Type != "":
		c.docType = c.Type
	case len(to.types) == 1:
		c.docType = to.types[0]
	case len(to.types) > 1:
		return fmt.Errorf(`%s has the types %s, and the record's "type" is none of them`, to.intake, strings.Join(to.types, ", "))
	case c.Multitype:
		c.docType = to.DefaultType()
	default:
		c.docType = typeName(to.Dialect, c.Type)
	}
	if slices.Contains(to.children, c.docType) {
		c.parent = c.Parent
	}
	fromPart := strings.HasPrefix(c.Index, ".ds-") && indices.StreamOf(c.Index) != "" && !slices.Equal(to.homes, []string{c.Index})
	if fromPart && c.Op != wire.Create {
		return errors.New("a record for one backing index can only add to another index or a data stream, which may hold documents of the others")
	}
	c.shared = c.Multitype && !keepsTypes || fromPart
	return nil
}

// typeName returns the source's name for a type, if the target can take it.
func typeName(d indices.Dialect, name string) string {
	if name == "" || strings.HasPrefix(name, "_") {
		return d.DefaultType()
	}
	return name
}

// ofOneStream reports whether two indices back the same data stream. They may
// be merged, since their documents are only added: see address.
func ofOneStream(a, b string) bool {
	stream := indices.StreamOf(a)
	return stream != "" && stream == indices.StreamOf(b)
}
