package indices

import "bytes"

// EachHitUnchecked is EachHit for a caller that only hashes the documents. It spares
// the check of their syntax where it can, so Source may have comments, or not be JSON.
//
// The page must be from a Search without a Query, and count the number of hits that are due on it.
func (c *Cluster) EachHitUnchecked(body *Body, count int, each func(*Hit) error) error {
	if body.memory == nil {
		return c.EachHit(body, each)
	}
	return c.eachHit(body, findSourceEnds(body.memory.Bytes(), count), each)
}

// findSourceEnds returns the offset behind each document of a page but the last, or nil if it is not sure of them.
//
// Every hit ends with its sort value, so the same text stands between any two. A document may hold
// that text too, as when it is a saved search result. But then it is found more often than count allows.
func findSourceEnds(answer []byte, count int) []int {
	const betweenHits, beforeSortValue = `]},{"_index":`, `},"sort":[`
	var ends []int
	for at := 0; ; at += len(betweenHits) {
		distance := bytes.Index(answer[at:], []byte(betweenHits))
		if distance < 0 {
			break
		}
		at += distance
		start := at
		for start > 0 && answer[start-1]-'0' <= 9 {
			start--
		}
		if !bytes.HasSuffix(answer[:start], []byte(beforeSortValue)) {
			return nil
		}
		ends = append(ends, start-len(beforeSortValue)+len("}"))
	}
	if len(ends) != count-1 {
		return nil
	}
	return ends
}
