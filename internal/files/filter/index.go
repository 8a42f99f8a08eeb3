package filter

import "strings"

// maxKey is how many bytes fit in a key.
const maxKey = 4

// A key is a few bytes in a row, none of them NUL. The key 0 has no bytes.
type key uint32

// An index files each rule under a key that any path it matches must hold. A
// path is then tried against few rules, however many there are.
type index struct {
	buckets map[key]bucket
	// previous has for each rule the one before it in its bucket, or -1.
	previous []int32
	// lengths says which lengths of key are in use.
	lengths [maxKey + 1]bool
}

type bucket struct {
	last, size int32
}

// add files the next rule, whose pattern has these plain texts, under the
// key that has the fewest rules so far. Of those it takes the longest.
func (x *index) add(texts []string) {
	if x.buckets == nil {
		x.buckets = map[key]bucket{}
	}
	var best key
	var bestLength int
	var bestSize int32
	for _, text := range texts {
		// A slash at either end may stand for the path's own start or end.
		text = strings.Trim(text, "/")
		length := min(len(text), maxKey)
		for end := len(text); length > 0 && end >= length; end-- {
			k := keyOf(text[end-length : end])
			size := x.buckets[k].size
			if bestLength == 0 || size < bestSize || size == bestSize && length > bestLength {
				best, bestLength, bestSize = k, length, size
			}
			if size == 0 {
				break
			}
		}
	}
	number := int32(len(x.previous)) //nolint:gosec // maxRules bounds it
	x.previous = append(x.previous, x.last(best))
	x.buckets[best] = bucket{last: number, size: x.buckets[best].size + 1}
	x.lengths[bestLength] = true
}

func keyOf(text string) key {
	var k key
	for i := range len(text) {
		k = k<<8 | key(text[i])
	}
	return k
}

// last returns the last rule under a key, or -1.
func (x *index) last(k key) int32 {
	if b, ok := x.buckets[k]; ok {
		return b.last
	}
	return -1
}

// candidates calls try with the number of each rule that may match path, in no order and perhaps twice.
func (x *index) candidates(path string, try func(rule int)) {
	tryBucket := func(k key) {
		for rule := x.last(k); rule >= 0; rule = x.previous[rule] {
			try(int(rule))
		}
	}
	tryBucket(0)
	for length := 1; length <= maxKey; length++ {
		for end := length; x.lengths[length] && end <= len(path); end++ {
			tryBucket(keyOf(path[end-length : end]))
		}
	}
}
