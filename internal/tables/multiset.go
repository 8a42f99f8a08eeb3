package tables

import (
	"context"
	"crypto/sha256"

	"syncpipe/internal/wire"
)

// A table without a key is a multiset: a row is known by its values alone, and may have several copies.

// A MultisetReader reads a Selection that has no key. Each call but Sample is one pass over the table.
// What Reader says of a function passed as each holds here too.
type MultisetReader interface {
	// Sample counts the distinct values of some columns among the first rows.
	Sample(ctx context.Context, columns Pairs, rows int) (Sample, error)
	// Totals returns one for each bucket.
	Totals(ctx context.Context, spread Spread) ([]Total, error)
	// HashesIn visits the rows of the wanted buckets. It may give the copies of a row together or apart.
	HashesIn(ctx context.Context, spread Spread, wanted []int, each func(HashedCopies) error) error
	// CopiesOf visits the rows that have one of the marks, whether they meet the condition or not.
	CopiesOf(ctx context.Context, spread Spread, marks []Mark, each func(RowCopies) error) error
	// CopiesLike visits the rows that have these values in some columns, and a few others, whether
	// they meet the condition or not. Their marks are those of the zero Spread.
	CopiesLike(ctx context.Context, columns []*Column, rows [][]wire.Value, each func(RowCopies) error) error
	// AllCopies visits the rows that meet the condition.
	AllCopies(ctx context.Context, spread Spread, each func(RowCopies) error) error
}

// A Sample tells how varied the first rows of a table are.
type Sample struct {
	Rows, DistinctRows int64
	// Distinct has a count for each of the columns that were asked about.
	Distinct []int64
}

// A Spread says how both sides deal their rows into buckets.
type Spread struct {
	// Columns has the places, among the compared columns, of those whose CRC decides a row's bucket.
	Columns []int
	// Buckets is a power of two.
	Buckets int
	// Repetitive says that rows have so many copies that a server should count them rather than send each.
	Repetitive bool
}

// A Total stands for the rows of a bucket: their number, and the sum of their hashes. Under XOR, two copies would cancel.
type Total struct {
	Rows int64
	// Sum is in decimal digits.
	Sum string
}

// A Mark finds a row again. Equal rows share it, since it leaves out the columns that are compared by value.
type Mark struct {
	// CRC is that of the Spread's columns. It is cheap, so a server tests it first.
	CRC  uint32
	Hash uint64
}

// HashedCopies are some copies of a row, without its values.
type HashedCopies struct {
	Mark Mark
	// Hash covers all the compared columns.
	Hash  uint64
	Count int64
}

// RowCopies are some copies of a row.
type RowCopies struct {
	Mark Mark
	Row  Row
	// Selected counts those that meet the condition.
	Count, Selected int64
}

// StoredCopies are rows of the target that are alike byte for byte, in the columns of a record and in the watched ones.
type StoredCopies struct {
	// Hash is the server's name for those bytes.
	Hash  string
	Count int64
	Image Image
}

// A Removal takes away some of the StoredCopies.
type Removal struct {
	From  StoredCopies
	Count int64
}

// ExactKey stands for a row without a key. Two rows share it only if the columns would store the same values for them.
func ExactKey(columns []*Column, values []wire.Value) Key {
	var packed []byte
	for i, column := range columns {
		packed = Pair{Own: column, Other: column}.AppendCanonical(packed, values[i])
	}
	digest := sha256.Sum256(packed)
	return Key(digest[:])
}
