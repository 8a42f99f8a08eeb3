package repair

import (
	"fmt"
	"strings"

	"syncpipe/internal/spill"
)

const twinsMemory = 4 << 20

// twins remembers the type of each document that lost its type on the way in.
// The target can't tell two equal documents of two types from one that is sent twice.
type twins struct{ *spill.Sorter }

func newTwins() twins { return twins{spill.NewSorter(twinsMemory)} }

func (t twins) add(index string, c *change) error {
	return t.Add(fmt.Appendf(nil, "%s\x00%q with %s", index, c.ID, spellRouting(c.Routing)), []byte(c.Type))
}

// check fails if two types have come with one id.
func (t twins) check() error {
	for group, err := range t.Groups() {
		if err != nil {
			return err
		}
		for _, other := range group[1:] {
			if a, b := string(group[0].Value), string(other.Value); a != b {
				index, id, _ := strings.Cut(string(other.Key), "\x00")
				return fmt.Errorf("types %s and %s both have the id %s, which %s holds only once; give each type an index of its own", min(a, b), max(a, b), id, index)
			}
		}
	}
	return nil
}
