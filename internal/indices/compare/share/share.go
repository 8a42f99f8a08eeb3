// Package share cuts an index into ranges of buckets, by a hash of each document's id.
//
// The id is all that both sides agree on: shards, routings and backing indices may
// differ. So every copy of an id, on either side, is in one share, and no part of
// a job deletes what another writes.
package share

import (
	"fmt"

	"syncpipe/internal/parts"
)

// A Share is the buckets from First up to, but without, End. The zero Share is a whole index.
type Share struct {
	First, End int
	// Of is the number of buckets that the index is cut into.
	Of int
}

// Whole reports whether it has every id.
func (s Share) Whole() bool { return s.End-s.First == s.Of }

// Has reports whether an id belongs to it.
func (s Share) Has(id string) bool {
	if s.Whole() {
		return true
	}
	b := bucket(id, s.Of)
	return b >= s.First && b < s.End
}

// boundFormat has room for the 10,000 parts that a job may have, so that bounds sort as text.
const boundFormat = "%05dof%d"

// Bound is the position after the first count of an index's buckets. That after
// all of them is the index's name alone, as it is where an index is not cut.
func Bound(index string, count, of int) parts.Position {
	if count == of {
		return parts.Position{index}
	}
	return parts.Position{index, fmt.Sprintf(boundFormat, count, of)}
}

// Of returns what a part has of an index that it reaches.
func Of(part parts.Part, index string) (Share, error) {
	first, ofFirst, firstOK := parseBound(part.After.Below(parts.Position{index}))
	end, ofEnd, endOK := parseBound(part.UpTo.Below(parts.Position{index}))
	s := Share{First: first, End: end, Of: max(ofFirst, ofEnd)}
	if ofEnd == 0 {
		s.End = s.Of
	}
	boundsAgree := ofFirst == 0 || ofEnd == 0 || (ofFirst == ofEnd && first < end)
	if !firstOK || !endOK || !boundsAgree {
		return Share{}, fmt.Errorf("--part: its bounds within %s are not those of this version's --split", index)
	}
	return s, nil
}

// parseBound takes what follows the index's name in a position. It gives zeros for nothing.
func parseBound(rest parts.Position) (count, of int, ok bool) {
	if len(rest) == 0 {
		return 0, 0, true
	}
	_, err := fmt.Sscanf(rest[0], boundFormat, &count, &of)
	return count, of, err == nil && len(rest) == 1 && count > 0 && count < of
}
