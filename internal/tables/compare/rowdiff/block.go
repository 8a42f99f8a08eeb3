package rowdiff

import (
	"math"
	"math/bits"
	"strconv"

	"syncpipe/internal/tables"
)

// A block is a span of each side. They are the same span, unless the sides sort differently.
type block struct {
	spans [2]tables.Span
	// limit is the most rows that it may hold on a side.
	limit int
	// integerKey says that the key is one integer on both sides, so that bounds can be computed.
	integerKey bool
	// pieces, if set, are to be its buckets. Together they are its span, which is then the same on both sides.
	pieces []tables.Span
}

func wholeBlock(table Table) block {
	key := table.Source.Selection.Key
	return block{
		spans:      [2]tables.Span{table.Keys, table.Keys},
		integerKey: len(key) == 1 && key[0].Both((*tables.Column).IsPlainInteger),
	}
}

// cut splits both spans after a bound.
func (b block) cut(bound tables.Key) (head, rest block) {
	b.pieces = nil
	head, rest = b, b
	for side, span := range b.spans {
		head.spans[side], rest.spans[side] = span.Cut(bound)
	}
	return head, rest
}

// inPieces returns the block with a piece for each of some bounds, which are in order, and one for what follows them.
func (b block) inPieces(bounds []tables.Key) block {
	rest := b.spans[source]
	b.pieces = make([]tables.Span, len(bounds), len(bounds)+1)
	for i, bound := range bounds {
		b.pieces[i], rest = rest.Cut(bound)
	}
	b.pieces = append(b.pieces, rest)
	return b
}

// rowsPerList is how many of the block's rows may be listed at a time.
func (b block) rowsPerList() int {
	keyBytes := max(len(b.spans[source].After), len(b.spans[source].UpTo))
	for _, piece := range b.pieces {
		keyBytes = max(keyBytes, len(piece.UpTo))
	}
	return listBytes / (listBytesPerRow + keyBytes)
}

// cutByArithmetic splits off as many keys as the block may hold rows, if the bounds allow that.
// Unlike counting rows, this costs the servers nothing.
func (b block) cutByArithmetic() (head, rest block, ok bool) {
	span := b.spans[source]
	after, ok := b.integer(span.After)
	if !ok || after > math.MaxInt64-int64(b.limit) {
		return b, b, false
	}
	bound := after + int64(b.limit)
	if span.UpTo != "" {
		end, ok := b.integer(span.UpTo)
		if !ok || bound >= end {
			return b, b, false
		}
	}
	head, rest = b.cut(tables.Key(tables.AppendPacked(nil, strconv.FormatInt(bound, 10))))
	return head, rest, true
}

// integer reads a bound, unless it is an open end or no int64.
func (b block) integer(bound tables.Key) (int64, bool) {
	if bound == "" || !b.integerKey {
		return 0, false
	}
	text, _ := tables.CutPacked(string(bound))
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// possibleKeys is how many keys fit between the block's bounds, or the highest number if that is not known.
func (b block) possibleKeys() uint64 {
	after, hasStart := b.integer(b.spans[source].After)
	upTo, hasEnd := b.integer(b.spans[source].UpTo)
	if !hasStart || !hasEnd {
		return math.MaxUint64
	}
	return uint64(upTo - after)
}

// isDense reports whether a full block uses at least half of its possible keys.
func (b block) isDense() bool { return b.possibleKeys() <= 2*uint64(b.limit) }

// buckets deals the block into at most so many buckets: by ranges where its keys are dense, else by a CRC.
func (b block) buckets(count int) tables.Buckets {
	keys := b.possibleKeys()
	if !b.isDense() || keys == 0 {
		return tables.Buckets{Count: floorPowerOfTwo(count)}
	}
	after, _ := b.integer(b.spans[source].After)
	// The smallest power of two of which count buckets cover all the keys.
	shift := bits.Len64((keys - 1) / uint64(count))
	return tables.Buckets{Count: count, Ranges: &tables.BucketRanges{After: after, UpTo: after + int64(keys), Shift: shift}}
}

func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
