package repair

import (
	"fmt"
	"strings"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

const collisionsMemory = 4 << 20

// typeCollisions notices two documents of different types that have become one in
// an index without types. Where their content differs, decide refuses the second.
// Where it is equal, the target can't tell them from one document that is sent twice.
type typeCollisions struct {
	typesByDocument *spill.Sorter
}

func newTypeCollisions() *typeCollisions {
	return &typeCollisions{typesByDocument: spill.NewSorter(collisionsMemory)}
}

func (t *typeCollisions) close() { t.typesByDocument.Close() }

// add notes the type that a document had in the source.
func (t *typeCollisions) add(index string, doc wire.Doc) error {
	// The key is worded as check's message needs it.
	key := fmt.Appendf(nil, "%s\x00%q with %s", index, doc.ID, spellRouting(doc.Routing))
	return t.typesByDocument.Add(key, []byte(doc.Type))
}

// check fails if two types have come with one id.
func (t *typeCollisions) check() error {
	for group, err := range t.typesByDocument.Groups() {
		if err != nil {
			return err
		}
		first := string(group[0].Value)
		for _, entry := range group[1:] {
			other := string(entry.Value)
			if other == first {
				continue
			}
			index, document, _ := strings.Cut(string(entry.Key), "\x00")
			return fmt.Errorf("types %s and %s both have the id %s, which %s holds only once; give each type an index of its own", min(first, other), max(first, other), document, index)
		}
	}
	return nil
}
