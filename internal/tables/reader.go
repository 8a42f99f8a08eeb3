package tables

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/wire"
)

// A Reader reads a Selection for a comparison. Its methods may be called at the same time.
//
// Each call sees the table as it is at that moment. A function passed as each runs
// while the server is sending, so it must not wait, nor keep the bytes that it is given.
type Reader interface {
	// Bound returns the key of a span's nth row, or "" if no row follows that one.
	Bound(ctx context.Context, span Span, n int) (Key, error)
	// BoundNear returns the span's last key that doesn't sort after the given one, or "" if there is none.
	BoundNear(ctx context.Context, span Span, key Key) (Key, error)
	// ServesPieces reports whether Sums can take MaxPieces pieces at about the cost of one pass.
	ServesPieces(ctx context.Context) (bool, error)
	// SampleBounds picks each row of a span with a chance of one in oneIn, and returns the keys of the first count, in order.
	SampleBounds(ctx context.Context, span Span, oneIn, count int) ([]Key, error)

	// SumOfFirst returns a checksum of a span's rows, or of any n of them if it has more.
	SumOfFirst(ctx context.Context, span Span, n int) (Checksum, error)
	// Sums returns a checksum for each bucket of a span.
	Sums(ctx context.Context, span Span, buckets Buckets) ([]Checksum, error)
	// Hashes lists the rows of a span that are in the wanted buckets, or with none named, all its rows.
	Hashes(ctx context.Context, span Span, buckets Buckets, wanted []int) (RowHashes, error)

	// Fingerprints visits the rows that match the keys under the key's collation, whether they meet the condition or not.
	Fingerprints(ctx context.Context, keys []Key, each func(row Fingerprint, selected bool) error) error
	// Rows visits the rows that match the keys under the key's collation, and meet the condition.
	Rows(ctx context.Context, keys []Key, each func(Fingerprint, Row) error) error
	// AllRows visits the rows of a span in the order of their keys.
	AllRows(ctx context.Context, span Span, each func(Row) error) error
	// Spellings returns the stored key for each of these that matches a row but is spelled otherwise: abc for ABC.
	Spellings(ctx context.Context, keys []Key) (map[Key]Key, error)
}

// A Selection is the rows and columns of one side's table that take part in a comparison.
// In its pairs, Own is that side's column.
type Selection struct {
	Table *Table
	// Where is the user's condition on the rows, or "".
	Where string
	Key   Pairs
	// Compared are the columns that a hash covers. Copied are those that a record holds. Both include the key.
	Compared, Copied Pairs
	// Referenced are the columns outside the key that foreign keys refer to. Referring are those of the table's own foreign keys.
	Referenced, Referring Pairs
}

// RepeatedKeyError says that several rows have this key.
func (s Selection) RepeatedKeyError(key Key) error {
	return fmt.Errorf("the key %s is repeated in %s, so it can't identify rows", key.Fields(s.Key.Own()), s.Table.Name)
}

// A Span is a range of keys. The zero Span has them all.
type Span struct {
	// After is outside the span and UpTo inside it. "" is an open end.
	// Both are bounds, as a Reader's Bound gives them: see Column.Ordered.
	After, UpTo Key
	// Empty marks a span without any key.
	Empty bool
}

// Cut splits a span after a bound.
func (s Span) Cut(bound Key) (head, rest Span) {
	return Span{After: s.After, UpTo: bound}, Span{After: bound, UpTo: s.UpTo}
}

// Buckets deals the rows of a span into groups, each with a checksum of its own.
type Buckets struct {
	Count int
	// Ranges or Pieces, if set, gives each bucket a run of keys, which can be read again without a pass over the
	// whole span. Otherwise a row's bucket follows from a CRC of its key, and Count is a power of two.
	Ranges *BucketRanges
	// Pieces are the buckets' own spans. Together they are the whole.
	Pieces []Span
}

// MaxPieces bounds the Pieces of one query.
const MaxPieces = 128

// BucketRanges cuts a span of integer keys into runs of 1<<Shift keys.
type BucketRanges struct {
	After, UpTo int64
	Shift       int
}

// Keys returns the first and the last key of a bucket.
func (r BucketRanges) Keys(bucket int) (first, last int64) {
	after := r.After + int64(bucket)<<r.Shift
	return after + 1, after + min(1<<r.Shift, r.UpTo-after)
}

// A Checksum stands for the rows of a bucket: their number, and the XOR of their hashes.
type Checksum struct {
	Rows, XOR uint64
}

// RowHashes lists rows by key and hash. A row's hash covers its key too.
type RowHashes struct {
	Hashes []uint64
	// The keys lie end to end, which spares an allocation for each row.
	keys    []byte
	keyEnds []uint32
}

// Add appends a row, given the values of its key columns.
func (r *RowHashes) Add(hash uint64, keyColumns []*Column, keyValues [][]byte) {
	r.keys = AppendKey(r.keys, keyColumns, keyValues)
	r.Hashes, r.keyEnds = append(r.Hashes, hash), append(r.keyEnds, uint32(len(r.keys)))
}

// Key returns the key that belongs to Hashes[row].
func (r *RowHashes) Key(row int) Key {
	var start uint32
	if row > 0 {
		start = r.keyEnds[row-1]
	}
	return Key(r.keys[start:r.keyEnds[row]])
}

// A Fingerprint is enough to tell whether a row equals one of the other side.
type Fingerprint struct {
	// Key is spelled as it is stored.
	Key Key
	// Hash covers the compared columns, except those that are compared by value.
	Hash string
	// Values are those of the columns that are compared by value, with nil for NULL.
	Values [][]byte
	// These hashes cover the Selection's columns of the same name. They are empty if no column is Referenced.
	ReferencedHash, ReferringHash string
	// ColumnSums has a checksum for each column that Hash covers, with commas between.
	ColumnSums string
	// Short has those values of the compared columns that are short. Only Fingerprints sets it, and it may be kept.
	Short wire.Fields
}

// A Row is what a record needs.
type Row struct {
	// Values are those of the copied columns, with nil for NULL.
	Values [][]byte
	// Encoded has the places of the values that don't convert to Unicode and back, and so are in their column's own bytes.
	Encoded []int
	// Lossy says that the other side can't take such a value, since it is in the key, or the character sets differ.
	Lossy bool
}

// Value returns the value at a place as a record has it.
func (r Row) Value(place int, column *Column) wire.Value {
	switch {
	case r.Values[place] == nil:
		return wire.Value{}
	case slices.Contains(r.Encoded, place):
		return wire.EncodedValue(column.Charset, string(r.Values[place]))
	}
	return column.Value(string(r.Values[place]))
}
