package repair

import (
	"fmt"
	"strings"

	"syncpipe/internal/spill"
)

const collisionsMemory = 4 << 20

// These say what kept two documents apart in the source.
const (
	byType    = "t"
	byBacking = "b"
)

// idCollisions notices two documents of different types, or backing indices, that have
// become one in the target. Where their content differs, decide refuses the second.
// Where it is equal, the target can't tell them from one document that is sent twice.
type idCollisions struct {
	originsByDocument *spill.Sorter
}

func newIDCollisions() *idCollisions {
	return &idCollisions{originsByDocument: spill.NewSorter(collisionsMemory)}
}

func (t *idCollisions) close() { t.originsByDocument.Close() }

// add notes where in the source a document was, if that is lost in the target.
func (t *idCollisions) add(index string, c *change) error {
	if !c.lostItsType && c.backing == "" {
		return nil
	}
	origin, kind := c.doc.Type, byType
	if c.backing != "" {
		origin, kind = c.backing, byBacking
	}
	// The key is worded as check's message needs it.
	key := fmt.Appendf(nil, "%s\x00%s\x00%q with %s", kind, index, c.doc.ID, spellRouting(c.doc.Routing))
	return t.originsByDocument.Add(key, []byte(origin))
}

// check fails if two of the source's documents have come with one id.
func (t *idCollisions) check() error {
	for group, err := range t.originsByDocument.Groups() {
		if err != nil {
			return err
		}
		first := string(group[0].Value)
		for _, entry := range group[1:] {
			other := string(entry.Value)
			if other == first {
				continue
			}
			kind, rest, _ := strings.Cut(string(entry.Key), "\x00")
			index, document, _ := strings.Cut(rest, "\x00")
			if kind == byBacking {
				return fmt.Errorf("the backing indices %s and %s both have the id %s, which %s has taken only once", min(first, other), max(first, other), document, index)
			}
			return fmt.Errorf("types %s and %s both have the id %s, which %s holds only once; give each type an index of its own", min(first, other), max(first, other), document, index)
		}
	}
	return nil
}
