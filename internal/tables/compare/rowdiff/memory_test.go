package rowdiff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A memoryTable is a tables.Reader for a table with the columns id and value.
// A row whose value is "unselected" doesn't meet the condition.
type memoryTable struct {
	id   *tables.Column
	rows map[string]string
	// collate orders keys, and says which are the same.
	collate func(a, b string) int
	// beforeLookup, if set, runs once, ahead of the first lookup by key. It stands for a write.
	beforeLookup func()
	written      sync.Once

	mu          sync.Mutex
	listLengths []int

	listedRows, fetchedRows, boundQueries, sampleQueries atomic.Int64
}

func integerTable(rows map[string]string) *memoryTable {
	return &memoryTable{id: tables.NewColumn("id", "int", ""), rows: rows, collate: func(a, b string) int {
		x, _ := strconv.Atoi(a)
		y, _ := strconv.Atoi(b)
		return cmp.Compare(x, y)
	}}
}

func textTable(rows map[string]string, collate func(a, b string) int) *memoryTable {
	return &memoryTable{id: tables.NewColumn("id", "varchar(9)", "utf8mb4_bin"), rows: rows, collate: collate}
}

func ignoringCase(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

func keyOf(id string) tables.Key { return tables.Key(tables.AppendPacked(nil, id)) }

func idOf(key tables.Key) string {
	id, _ := tables.CutPacked(string(key))
	return id
}

func (m *memoryTable) isSelected(id string) bool { return m.rows[id] != "unselected" }

func (m *memoryTable) hash(id string) uint64 {
	sum := sha256.Sum256([]byte(id + "\x00" + m.rows[id]))
	return binary.BigEndian.Uint64(sum[:])
}

func (m *memoryTable) holds(span tables.Span, id string) bool {
	afterStart := span.After == "" || m.collate(id, idOf(span.After)) > 0
	beforeEnd := span.UpTo == "" || m.collate(id, idOf(span.UpTo)) <= 0
	return !span.Empty && afterStart && beforeEnd
}

// idsIn returns the selected rows of a span, in order.
func (m *memoryTable) idsIn(span tables.Span) []string {
	var ids []string
	for id := range m.rows {
		if m.holds(span, id) && m.isSelected(id) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, m.collate)
	return ids
}

func (m *memoryTable) idsMatching(keys ...tables.Key) []string {
	if m.beforeLookup != nil {
		m.written.Do(m.beforeLookup)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.rows)), func(id string) bool {
		return !slices.ContainsFunc(keys, func(key tables.Key) bool { return m.collate(id, idOf(key)) == 0 })
	})
}

func (m *memoryTable) bucketOf(id string, buckets tables.Buckets) int {
	if buckets.Pieces != nil {
		return slices.IndexFunc(buckets.Pieces, func(piece tables.Span) bool { return m.holds(piece, id) })
	}
	if buckets.Ranges == nil {
		return int(crc32.ChecksumIEEE([]byte(id))) % buckets.Count
	}
	n, _ := strconv.ParseInt(id, 10, 64)
	return int((n - buckets.Ranges.After - 1) >> buckets.Ranges.Shift)
}

func (m *memoryTable) Bound(_ context.Context, span tables.Span, n int) (tables.Key, error) {
	m.boundQueries.Add(1)
	ids := m.idsIn(span)
	if len(ids) <= n {
		return "", nil
	}
	return keyOf(ids[n-1]), nil
}

func (m *memoryTable) BoundNear(_ context.Context, span tables.Span, key tables.Key) (bound tables.Key, _ error) {
	for _, id := range m.idsIn(span) {
		if m.collate(id, idOf(key)) <= 0 {
			bound = keyOf(id)
		}
	}
	return bound, nil
}

func (m *memoryTable) ServesPieces(context.Context) (bool, error) { return true, nil }

// SampleBounds picks by the rows' hashes, so that a test goes the same way each time.
func (m *memoryTable) SampleBounds(_ context.Context, span tables.Span, oneIn, count int) (keys []tables.Key, _ error) {
	m.sampleQueries.Add(1)
	for _, id := range m.idsIn(span) {
		if len(keys) < count && m.hash(id)%uint64(oneIn) == 0 {
			keys = append(keys, keyOf(id))
		}
	}
	return keys, nil
}

func (m *memoryTable) SumOfFirst(_ context.Context, span tables.Span, n int) (sum tables.Checksum, _ error) {
	ids := m.idsIn(span)
	for _, id := range ids[:min(n, len(ids))] {
		sum.Rows++
		sum.XOR ^= m.hash(id)
	}
	return sum, nil
}

func (m *memoryTable) Sums(_ context.Context, span tables.Span, buckets tables.Buckets) ([]tables.Checksum, error) {
	sums := make([]tables.Checksum, buckets.Count)
	for _, id := range m.idsIn(span) {
		sum := &sums[m.bucketOf(id, buckets)]
		sum.Rows++
		sum.XOR ^= m.hash(id)
	}
	return sums, nil
}

func (m *memoryTable) Hashes(_ context.Context, span tables.Span, buckets tables.Buckets, wanted []int) (tables.RowHashes, error) {
	var list tables.RowHashes
	for _, id := range m.idsIn(span) {
		if len(wanted) == 0 || slices.Contains(wanted, m.bucketOf(id, buckets)) {
			m.listedRows.Add(1)
			list.Add(m.hash(id), []*tables.Column{m.id}, [][]byte{[]byte(id)})
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listLengths = append(m.listLengths, len(list.Hashes))
	return list, nil
}

func (m *memoryTable) fingerprint(id string) tables.Fingerprint {
	return tables.Fingerprint{Key: keyOf(id), Hash: strconv.FormatUint(m.hash(id), 10)}
}

func (m *memoryTable) fetch(id string) tables.Row {
	m.fetchedRows.Add(1)
	return tables.Row{Values: [][]byte{[]byte(id), []byte(m.rows[id])}, Lossy: m.rows[id] == "lossy"}
}

func (m *memoryTable) Fingerprints(_ context.Context, keys []tables.Key, each func(tables.Fingerprint, bool) error) (err error) {
	for _, id := range m.idsMatching(keys...) {
		err = cmp.Or(err, each(m.fingerprint(id), m.isSelected(id)))
	}
	return err
}

func (m *memoryTable) Rows(_ context.Context, keys []tables.Key, each func(tables.Fingerprint, tables.Row) error) (err error) {
	for _, id := range m.idsMatching(keys...) {
		if m.isSelected(id) {
			err = cmp.Or(err, each(m.fingerprint(id), m.fetch(id)))
		}
	}
	return err
}

func (m *memoryTable) AllRows(_ context.Context, span tables.Span, each func(tables.Row) error) (err error) {
	for _, id := range m.idsIn(span) {
		err = cmp.Or(err, each(m.fetch(id)))
	}
	return err
}

func (m *memoryTable) Spellings(_ context.Context, keys []tables.Key) (map[tables.Key]tables.Key, error) {
	spellings := map[tables.Key]tables.Key{}
	for _, key := range keys {
		for _, id := range m.idsMatching(key) {
			if keyOf(id) != key {
				spellings[key] = keyOf(id)
			}
		}
	}
	return spellings, nil
}

// results is an Output that keeps records as lines like "update 7=new".
type results struct {
	only wire.Op

	mu        sync.Mutex
	records   []string
	faults    []error
	scanned   int
	sawWrites bool
}

func (r *results) Wants(op wire.Op) bool { return r.only == "" || r.only == op }

func (r *results) Found(_ context.Context, d Difference) error {
	line := string(d.Record.Op) + " " + d.Record.Key[0].Text
	if d.Record.Op != wire.Delete {
		line += "=" + d.Record.Row[1].Text
	}
	if d.Record.OldKey != nil {
		line += " from " + d.Record.OldKey[0].Text
	}
	r.locked(func() { r.records = append(r.records, line) })
	return nil
}

func (r *results) Scanned(rows int) { r.locked(func() { r.scanned += rows }) }
func (r *results) Fault(err error)  { r.locked(func() { r.faults = append(r.faults, err) }) }
func (r *results) SawWrites()       { r.locked(func() { r.sawWrites = true }) }

func (r *results) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *results) sorted() string { return strings.Join(slices.Sorted(slices.Values(r.records)), ", ") }

// A trial is a comparison of two tables in memory.
type trial struct {
	source, target   *memoryTable
	sortsDifferently bool
	blockSize        int
	only             wire.Op
}

func (c trial) setUp() (Table, Options, *results) {
	value := tables.NewColumn("value", "varchar(99)", "utf8mb4_bin")
	side := func(own, other *memoryTable) Side {
		columns := tables.Pairs{{Own: own.id, Other: other.id}, {Own: value, Other: value}}
		return Side{Reader: own, Selection: tables.Selection{Table: &tables.Table{}, Key: columns[:1], Compared: columns, Copied: columns}}
	}
	table := Table{Name: "db.t", Source: side(c.source, c.target), Target: side(c.target, c.source), SortsAlike: !c.sortsDifferently}
	options := Options{
		Jobs: 3, BlockSize: c.blockSize, TransferSize: 2,
		Throttle: func(context.Context) error { return nil }, Log: slog.New(slog.DiscardHandler),
	}
	return table, options, &results{only: c.only}
}

func (c trial) run(t *testing.T) *results {
	t.Helper()
	table, options, out := c.setUp()
	if err := Compare(t.Context(), table, options, out); err != nil {
		t.Fatal(err)
	}
	return out
}
