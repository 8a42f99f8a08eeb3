package compare

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

const heldMemory = 4 << 20

// heldRecords keeps the records that can cascade until every table has been compared.
// They come out by rank, and within a rank those of children before those of their parents.
type heldRecords struct {
	keys *foreignKeys
	sink *finder.Sink
	// tables has children before their parents.
	tables []*heldTable
	// records are sorted by their rank, and then by their table's place in tables.
	records *spill.Sorter
}

// A heldTable is one table's share of the held records.
type heldTable struct {
	plan    *plan
	place   uint32
	records *spill.Sorter
	// tally counts the records as they are printed.
	tally *report.Tally

	count, movingUpdates atomic.Int64
	// withheld says that the records will not be printed at all.
	withheld bool
}

func newHeldRecords(keys *foreignKeys, plans []*plan, sink *finder.Sink) *heldRecords {
	h := &heldRecords{keys: keys, sink: sink, records: spill.NewSorter(heldMemory)}
	var names []tables.Name
	for _, p := range plans {
		names = append(names, p.id)
		h.tables = append(h.tables, &heldTable{plan: p, records: h.records})
	}
	height := map[tables.Name]int{} // 0 for a table without children
	for i, name := range keys.ancestors(names...) {
		height[name] = i + 1
	}
	slices.SortStableFunc(h.tables, func(a, b *heldTable) int { return cmp.Compare(height[a.plan.id], height[b.plan.id]) })
	for i, table := range h.tables {
		table.place = uint32(i)
	}
	return h
}

func (h *heldRecords) close() { h.records.Close() }

// forTable returns where the records of a planned table go.
func (h *heldRecords) forTable(p *plan, tally *report.Tally) *heldTable {
	table := h.tables[slices.IndexFunc(h.tables, func(t *heldTable) bool { return t.plan == p })]
	table.tally = tally
	return table
}

func (t *heldTable) add(r rank, row wire.Row) error {
	t.count.Add(1)
	if r == movingUpdate {
		t.movingUpdates.Add(1)
	}
	sortKey := binary.BigEndian.AppendUint32([]byte{byte(r)}, t.place)
	descriptionAndJSON := row.AppendJSON(tables.AppendPacked(nil, row.Describe()))
	return t.records.Add(sortKey, descriptionAndJSON)
}

// release prints the records. failed are the tables that were not fully compared.
func (h *heldRecords) release(ctx context.Context, failed []tables.Name) error {
	if !h.sink.Text() { // text is never applied
		h.withholdThreatsTo(failed)
	}
	h.warnOfCycles()
	if !h.sink.Wants(wire.Update) {
		h.warnOfMissingUpdates()
	}
	for entry, err := range h.records.All() {
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		r, table := rank(entry.Key[0]), h.tables[binary.BigEndian.Uint32(entry.Key[1:])]
		if table.withheld {
			continue
		}
		record := heldRecord{op: wire.Update}
		if r == cascadingDelete {
			record.op = wire.Delete
		}
		record.description, record.json = tables.CutPacked(string(entry.Value))
		if err := h.sink.FoundIn(table.tally, record); err != nil {
			return err
		}
	}
	return nil
}

// withholdThreatsTo leaves out the records that could cascade into a failed table. Its rows may have
// moved to other parents unnoticed, and a stream that is cut short loses the error record that says so.
func (h *heldRecords) withholdThreatsTo(failed []tables.Name) {
	ancestors := h.keys.ancestors(failed...)
	anyMayBeAncestor := h.keys.someHidden && len(failed) > 0
	for _, table := range h.tables {
		count := table.count.Load()
		isThreat := anyMayBeAncestor || slices.Contains(ancestors, table.plan.id)
		if isThreat && count > 0 {
			table.withheld = true
			h.sink.Warn(fmt.Sprintf("%s: left out %s that could cascade into a table that was not fully compared; mend that table's error, or name only the other tables",
				table.plan.name, report.Plural(count, "record", "records")))
		}
	}
}

// warnOfCycles tells of updates that no order makes safe against a stream that is cut short.
// In a cycle of foreign keys, either of two moving updates could cascade into the other's row.
func (h *heldRecords) warnOfCycles() {
	var movingInCycles int64
	for _, table := range h.tables {
		count := table.movingUpdates.Load()
		if count == 0 || table.withheld || !h.keys.isInCycle(table.plan.id) {
			continue
		}
		movingInCycles += count
		if movingInCycles > 1 {
			h.sink.Warn(table.plan.name + " is in a cycle of foreign keys, and several updates change both a foreign key and a referenced value; " +
				"cut short among them, apply --cascade could change a child that was yet to move, so save the records to a file first")
			return
		}
	}
}

// warnOfMissingUpdates tells of a parent's deletes that come without the updates that move its children.
func (h *heldRecords) warnOfMissingUpdates() {
	for _, table := range h.tables {
		childKeys := h.keys.byParent[table.plan.id]
		if len(childKeys) > 0 && table.count.Load() > 0 && !table.withheld {
			h.sink.Warn(fmt.Sprintf("--only leaves out updates, so apply --cascade would delete the rows of %s that the source has moved to another row of %s; "+
				"apply the updates first", childKeys[0].Child, table.plan.name))
			return
		}
	}
}

// A heldRecord is a wire.Difference that has been spelled already, both as JSON and for people.
type heldRecord struct {
	op                wire.Op
	json, description string
}

func (r heldRecord) Head() wire.Head              { return wire.Row{Op: r.op}.Head() }
func (r heldRecord) AppendJSON(dst []byte) []byte { return append(dst, r.json...) }
func (r heldRecord) Describe() string             { return r.description }
