package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

const (
	// maxRanges bounds the ranges of keys in one query.
	maxRanges = 1000
	// termsPerList bounds those that stand side by side in one OR.
	termsPerList = 12
)

// SumOfFirst implements tables.Reader.
func (r *Reader) SumOfFirst(ctx context.Context, span tables.Span, n int) (tables.Checksum, error) {
	st := mysql.SQL("SELECT COUNT(*),BIT_XOR(row_hash) FROM (SELECT ", r.rowHash, " AS row_hash FROM ", r.table, " WHERE ", r.where)
	r.addSpan(st, span).Add(" LIMIT ", strconv.Itoa(n), ") first_rows")
	var sum tables.Checksum
	err := r.query(ctx, st, func(cells [][]byte) error {
		var read numbers
		sum = tables.Checksum{Rows: read.unsigned(cells[0]), XOR: read.unsigned(cells[1])}
		return read.err
	})
	return sum, err
}

// Sums implements tables.Reader.
func (r *Reader) Sums(ctx context.Context, span tables.Span, buckets tables.Buckets) ([]tables.Checksum, error) {
	sums := make([]tables.Checksum, buckets.Count)
	err := r.query(ctx, r.sumsQuery(span, buckets), func(cells [][]byte) error {
		bucket, bucketErr := parseUint(cells[0])
		rows, rowsErr := parseUint(cells[1])
		xor, xorErr := parseUint(cells[2])
		sums[bucket%uint64(len(sums))] = tables.Checksum{Rows: rows, XOR: xor}
		return errors.Join(bucketErr, rowsErr, xorErr)
	})
	return sums, err
}

func (r *Reader) sumsQuery(span tables.Span, buckets tables.Buckets) *mysql.Statement {
	if buckets.Pieces != nil {
		return r.sumsOfPieces(buckets.Pieces)
	}
	st := r.selectIn(span, r.bucketOfRow(buckets), "COUNT(*)", "BIT_XOR("+r.rowHash+")")
	if buckets.Count > 1 {
		st.Add(" GROUP BY 1 ORDER BY NULL")
	}
	return st
}

// Hashes implements tables.Reader.
func (r *Reader) Hashes(ctx context.Context, span tables.Span, buckets tables.Buckets, wanted []int) (tables.RowHashes, error) {
	keyList := newValueList(r.key)
	st := r.selectIn(span, r.rowHash, keyList.sql)
	onlySomeBuckets := len(wanted) > 0 && len(wanted) < buckets.Count
	if onlySomeBuckets && buckets.Pieces != nil {
		r.addPieces(st, buckets.Pieces, wanted)
	} else if onlySomeBuckets {
		st.Add(" AND ", r.inBuckets(buckets, wanted))
	}
	var hashes tables.RowHashes
	err := r.query(ctx, st, func(cells [][]byte) error {
		hash, err := parseUint(cells[0])
		if err != nil {
			return err
		}
		key := keyList.read(cells[1:])
		hashes.Add(hash, r.key, key.Values)
		return r.refuseLossyKey(key)
	})
	return hashes, err
}

func parseUint(cell []byte) (uint64, error) { return strconv.ParseUint(string(cell), 10, 64) }

// bucketOfRow is an expression for the number of a row's bucket.
func (r *Reader) bucketOfRow(buckets tables.Buckets) string {
	switch {
	case buckets.Count == 1:
		return "0"
	case buckets.Ranges != nil:
		return fmt.Sprintf("((%s-(%d)-1)>>%d)", r.key[0].Quoted(), buckets.Ranges.After, buckets.Ranges.Shift)
	}
	return fmt.Sprintf("(%s&%d)", r.hasher.keyCRC(), buckets.Count-1)
}

// inBuckets is a condition for the rows of the wanted buckets, which are in order. Where it can, it names ranges, which the key's index serves.
func (r *Reader) inBuckets(buckets tables.Buckets, wanted []int) string {
	if buckets.Ranges != nil && len(wanted) <= maxRanges {
		return "(" + r.inRanges(*buckets.Ranges, wanted) + ")"
	}
	terms := make([]string, len(wanted))
	for i, bucket := range wanted {
		terms[i] = strconv.Itoa(bucket)
	}
	return r.bucketOfRow(buckets) + " IN (" + strings.Join(terms, ",") + ")"
}

// inRanges nests a long list of ranges, since a server tests each row that it finds against one term after another.
func (r *Reader) inRanges(ranges tables.BucketRanges, wanted []int) string {
	var terms []string
	for group := range slices.Chunk(wanted, (len(wanted)+termsPerList-1)/termsPerList) {
		first, _ := ranges.Keys(group[0])
		_, last := ranges.Keys(group[len(group)-1])
		term := fmt.Sprintf("%s BETWEEN %d AND %d", r.key[0].Quoted(), first, last)
		if len(group) > 1 {
			term += " AND (" + r.inRanges(ranges, group) + ")"
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, " OR ")
}
