package compare

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"syncpipe/internal/tables"
)

// listingBytes bounds the keys and hashes that are read from a side at a time.
const listingBytes = 2 << 20

// A checksum stands for the rows of a bucket.
type checksum struct {
	rows, xor uint64
}

// bisect narrows a block down to the rows that differ, in one step: halving
// would hash the same rows again at each level.
func (j *job) bisect(ctx context.Context, b block) error {
	fits := listingBytes / (24 + max(len(b.spans[source].lo), len(b.spans[source].hi)))
	buckets, start := j.pace.buckets(b.limit), time.Now()
	if buckets == 0 && b.limit <= fits {
		listings, err := j.list(ctx, b, split{}, nil)
		if err != nil {
			return err
		}
		suspects := unmatched(listings)
		j.learn(b, [2]int{len(listings[source].hashes), len(listings[target].hashes)}, max(len(suspects[source]), len(suspects[target])), time.Since(start))
		return j.examine(ctx, suspects)
	}
	if rows, same, err := j.compareWhole(ctx, b); err != nil {
		return err
	} else if same {
		j.learn(b, [2]int{rows, rows}, 0, time.Since(start))
		return nil
	}
	for buckets, start = max(buckets, 1), time.Now(); buckets < 16*b.limit/fits; {
		buckets *= 2
	}
	parts := j.split(b, buckets)
	sums, rows, err := j.checksums(ctx, b, parts)
	if err != nil {
		return err
	}
	took, differing := time.Since(start), 0
	for _, group := range badBuckets(sums, uint64(fits)) {
		listings, err := j.list(ctx, b, parts, group)
		if err != nil {
			return err
		}
		suspects := unmatched(listings)
		differing += max(len(suspects[source]), len(suspects[target]))
		if err := j.examine(ctx, suspects); err != nil {
			return err
		}
	}
	j.learn(b, rows, differing, took)
	return nil
}

// compareWhole tries one checksum, which costs a quarter less, where a difference is unlikely.
func (j *job) compareWhole(ctx context.Context, b block) (rows int, same bool, err error) {
	if !j.pace.expectsSame(b.limit) {
		return 0, false, nil
	}
	sums, counts, err := j.checksums(ctx, b, split{buckets: 1})
	if err != nil {
		return 0, false, err
	}
	return counts[source], sums[source][0] == sums[target][0], nil
}

func (j *job) learn(b block, rows [2]int, differing int, took time.Duration) {
	j.Log.Debug(fmt.Sprintf("%s: a block of %d rows, %d in the target, hashed in %s: %d to look at",
		j.name, rows[source], rows[target], took.Round(time.Millisecond), differing))
	j.scanned(rows[source])
	j.pace.learn(b.limit, max(rows[source], rows[target]), differing, took)
}

func (j *job) checksums(ctx context.Context, b block, parts split) (sums [2][]checksum, rows [2]int, err error) {
	err = j.onBoth(ctx, func(ctx context.Context, i int, s *side) error {
		sums[i] = make([]checksum, parts.buckets)
		st := s.selectIn(b.spans[i], parts.bucket(s), "COUNT(*)", "BIT_XOR("+s.rowHash+")")
		if parts.buckets > 1 {
			st.Add(" GROUP BY 1 ORDER BY NULL")
		}
		return s.Query(ctx, st, func(cells []sql.RawBytes) error {
			bucket, err1 := number(cells[0])
			count, err2 := number(cells[1])
			xor, err3 := number(cells[2])
			sums[i][bucket%uint64(parts.buckets)] = checksum{count, xor}
			rows[i] += int(count)
			return errors.Join(err1, err2, err3)
		})
	})
	return sums, rows, err
}

func number(cell sql.RawBytes) (uint64, error) { return strconv.ParseUint(string(cell), 10, 64) }

// badBuckets returns the buckets that differ, in groups of about so many rows at most.
func badBuckets(sums [2][]checksum, most uint64) [][]int {
	var groups [][]int
	rows := most
	for bucket, sum := range sums[source] {
		other := sums[target][bucket]
		if sum == other {
			continue
		}
		if rows += max(sum.rows, other.rows); rows > most {
			groups, rows = append(groups, nil), max(sum.rows, other.rows)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], bucket)
	}
	return groups
}

// A listing is the hashes of some rows, and their keys end to end.
type listing struct {
	hashes []uint64
	ends   []uint32
	keys   []byte
}

// list reads the rows of some buckets, or with none given, of the whole block.
func (j *job) list(ctx context.Context, b block, parts split, wanted []int) (listings [2]listing, err error) {
	err = j.onBoth(ctx, func(ctx context.Context, i int, s *side) error {
		l, st := &listings[i], s.selectIn(b.spans[i], s.rowHash, s.keyList(s.key))
		if len(wanted) < parts.buckets {
			st.Add(" AND ", parts.among(s, wanted))
		}
		return s.Query(ctx, st, func(cells []sql.RawBytes) error {
			hash, err := number(cells[0])
			if err != nil {
				return err
			}
			l.keys = tables.AppendKey(l.keys, s.key, cells[1:])
			l.hashes, l.ends = append(l.hashes, hash), append(l.ends, uint32(len(l.keys)))
			return s.checkKey(cells[1:])
		})
	})
	return listings, err
}

// unmatched returns each side's keys whose hash the other lacks. A hash covers its key.
func unmatched(listings [2]listing) (suspects [2][]tables.Key) {
	for i, l := range listings {
		others, start := slices.Clone(listings[1-i].hashes), uint32(0)
		slices.Sort(others)
		for row, hash := range l.hashes {
			if _, found := slices.BinarySearch(others, hash); !found {
				suspects[i] = append(suspects[i], tables.Key(l.keys[start:l.ends[row]]))
			}
			start = l.ends[row]
		}
	}
	return suspects
}
