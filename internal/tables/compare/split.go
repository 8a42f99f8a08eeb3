package compare

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// A split deals the rows of a block into buckets: by a CRC of their key, which
// suits any key, or where whole numbers lie close together, by runs of keys,
// which can be read again without a pass over the block.
type split struct {
	buckets int
	// With runs, a bucket has 1<<shift keys, and the first starts after lo.
	runs   bool
	shift  int
	lo, hi int64
}

// maxRuns bounds the ranges in one query.
const maxRuns = 1000

func (j *job) split(b block, buckets int) split {
	width := j.width(b)
	if width > 2*uint64(b.limit) || width == 0 {
		return split{buckets: buckets}
	}
	lo, _ := j.number(b.spans[source].lo)
	return split{buckets: buckets, runs: true, shift: bits.Len64((width - 1) / uint64(buckets)), lo: lo, hi: lo + int64(width)}
}

// bucket is an expression for a row's bucket.
func (p split) bucket(s *side) string {
	switch {
	case p.buckets == 1:
		return "0"
	case p.runs:
		return fmt.Sprintf("((%s-(%d)-1)>>%d)", s.key[0].SQL(), p.lo, p.shift)
	}
	return fmt.Sprintf("(%s&%d)", s.keyCRC, p.buckets-1)
}

// among is a condition for the rows of the block that are in some buckets.
func (p split) among(s *side, wanted []int) string {
	parts := make([]string, len(wanted))
	if !p.runs || len(wanted) > maxRuns {
		for i, bucket := range wanted {
			parts[i] = strconv.Itoa(bucket)
		}
		return p.bucket(s) + " IN (" + strings.Join(parts, ",") + ")"
	}
	for i, bucket := range wanted {
		after := p.lo + int64(bucket)<<p.shift
		parts[i] = fmt.Sprintf("%s BETWEEN %d AND %d", s.key[0].SQL(), after+1, after+min(1<<p.shift, p.hi-after))
	}
	return "(" + strings.Join(parts, " OR ") + ")"
}
