package multiset

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A memoryTable has one integer column. It maps each value to its number of copies.
type memoryTable struct {
	copies map[uint64]int64
	// afterFirstLook, if set, runs once the hashes have been listed.
	afterFirstLook func()
	// passes counts the queries that read values.
	passes int
}

// markOf gives a few values the same CRC.
func markOf(value uint64) tables.Mark {
	return tables.Mark{CRC: uint32(value / 3), Hash: value*value + 1}
}

func bucketOf(value uint64, spread tables.Spread) int { return int(markOf(value).CRC) % spread.Buckets }

func (*memoryTable) Sample(context.Context, tables.Pairs, int) (tables.Sample, error) {
	return tables.Sample{}, nil
}

func (m *memoryTable) Totals(_ context.Context, spread tables.Spread) ([]tables.Total, error) {
	totals, sums := make([]tables.Total, spread.Buckets), map[int]uint64{}
	for value, count := range m.copies {
		bucket := bucketOf(value, spread)
		sums[bucket] += uint64(count) * markOf(value).Hash
		totals[bucket] = tables.Total{Rows: totals[bucket].Rows + count, Sum: strconv.FormatUint(sums[bucket], 10)}
	}
	return totals, nil
}

func (m *memoryTable) HashesIn(_ context.Context, spread tables.Spread, wanted []int, each func(tables.HashedCopies) error) error {
	if m.afterFirstLook != nil {
		defer m.afterFirstLook()
	}
	for value, count := range m.copies {
		if !slices.Contains(wanted, bucketOf(value, spread)) {
			continue
		}
		if err := each(tables.HashedCopies{Mark: markOf(value), Hash: markOf(value).Hash, Count: count}); err != nil {
			return err
		}
	}
	return nil
}

// CopiesOf sends every row, as a server may send more than was asked for.
func (m *memoryTable) CopiesOf(ctx context.Context, spread tables.Spread, _ []tables.Mark, each func(tables.RowCopies) error) error {
	return m.AllCopies(ctx, spread, each)
}

func (m *memoryTable) CopiesLike(ctx context.Context, _ []*tables.Column, _ [][]wire.Value, each func(tables.RowCopies) error) error {
	return m.AllCopies(ctx, tables.Spread{}, each)
}

func (m *memoryTable) AllCopies(_ context.Context, _ tables.Spread, each func(tables.RowCopies) error) error {
	m.passes++
	for value, count := range m.copies {
		row := tables.Row{Values: [][]byte{strconv.AppendUint(nil, value, 10)}}
		for range count {
			if err := each(tables.RowCopies{Mark: markOf(value), Row: row, Count: 1, Selected: 1}); err != nil {
				return err
			}
		}
	}
	return nil
}

type lines []string

func (*lines) Wants(wire.Op) bool { return true }
func (*lines) Scanned(int)        {}
func (l *lines) Fault(err error)  { *l = append(*l, err.Error()) }

func (l *lines) FoundCopies(_ context.Context, record wire.Row) error {
	*l = append(*l, fmt.Sprintf("%s %s to %d", record.Op, record.Row, *record.Copies))
	return nil
}

func expectRecords(t *testing.T, from, to *memoryTable, marksPerPass int, want []string) {
	t.Helper()
	column := tables.NewColumn("v", "int", "")
	pairs := tables.Pairs{{Own: column, Other: column}}
	selection := tables.Selection{Table: &tables.Table{Columns: pairs.Own()}, Compared: pairs, Copied: pairs}
	table := Table{Source: Side{Selection: selection, Reader: from}, Target: Side{Selection: selection, Reader: to}}
	options := Options{Throttle: func(context.Context) error { return nil }, MaxStatement: marksPerPass * bytesPerMark}
	var got lines
	if err := Compare(t.Context(), table, options, &got); err != nil {
		t.Fatal(err)
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRandomCountsAreFoundInFewPasses(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		from, to := &memoryTable{copies: map[uint64]int64{}}, &memoryTable{copies: map[uint64]int64{}}
		rarity := []int{1, 10}[seed%2]
		var want []string
		for value := range uint64(200) {
			wanted := r.Int64N(3)
			held := wanted
			if r.IntN(rarity) == 0 {
				held = r.Int64N(3)
			}
			from.copies[value], to.copies[value] = wanted, held
			if held < wanted {
				want = append(want, fmt.Sprintf("create v=%d to %d", value, wanted))
			} else if held > wanted {
				want = append(want, fmt.Sprintf("delete v=%d to %d", value, wanted))
			}
		}
		expectRecords(t, from, to, 7, want)
		if from.passes > 5 {
			t.Errorf("seed %d: %d differences took %d passes", seed, len(want), from.passes)
		}
	}
}

func TestOnlyWhatDiffersAtBothLooksIsReported(t *testing.T) {
	from := &memoryTable{copies: map[uint64]int64{1: 1, 2: 1, 3: 1, 4: 1}}
	to := &memoryTable{copies: map[uint64]int64{1: 2, 2: 4, 3: 1, 4: 1}}
	from.afterFirstLook = func() { maps.Copy(from.copies, map[uint64]int64{1: 2, 2: 3, 3: 0}) }
	expectRecords(t, from, to, 100, []string{"delete v=2 to 3"})
}
