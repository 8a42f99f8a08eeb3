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

const deferredMemory = 4 << 20

// deferredRecords keeps the records that can cascade until every table has been compared.
// They come out by rank, and within a rank those of children before those of their parents.
type deferredRecords struct {
	keys *foreignKeys
	sink *finder.Sink
	// tables has children before their parents.
	tables []*deferredTable
	// records are sorted by their rank, and then by their table's place in tables.
	records *spill.Sorter
}

// A deferredTable is one table's share of the deferred records.
type deferredTable struct {
	plan    *plan
	place   uint32
	records *spill.Sorter
	// tally counts the records as they are printed.
	tally *report.Tally

	count, movingUpdates atomic.Int64
	// withheld says that the records will not be printed at all.
	withheld bool
}

func newDeferredRecords(keys *foreignKeys, plans []*plan, sink *finder.Sink) *deferredRecords {
	d := &deferredRecords{keys: keys, sink: sink, records: spill.NewSorter(deferredMemory)}
	var names []tables.Name
	for _, p := range plans {
		names = append(names, p.id)
		d.tables = append(d.tables, &deferredTable{plan: p, records: d.records})
	}
	height := map[tables.Name]int{} // 0 for a table without children
	for i, name := range keys.ancestors(names...) {
		height[name] = i + 1
	}
	slices.SortStableFunc(d.tables, func(a, b *deferredTable) int { return cmp.Compare(height[a.plan.id], height[b.plan.id]) })
	for i, table := range d.tables {
		table.place = uint32(i)
	}
	return d
}

func (d *deferredRecords) close() { d.records.Close() }

// forTable returns where the records of a planned table go.
func (d *deferredRecords) forTable(p *plan, tally *report.Tally) *deferredTable {
	table := d.tables[slices.IndexFunc(d.tables, func(t *deferredTable) bool { return t.plan == p })]
	table.tally = tally
	return table
}

func (t *deferredTable) add(r rank, row wire.Row) error {
	t.count.Add(1)
	if r == movingUpdate {
		t.movingUpdates.Add(1)
	}
	sortKey := binary.BigEndian.AppendUint32([]byte{byte(r)}, t.place)
	descriptionAndJSON := row.AppendJSON(tables.AppendPacked(nil, row.Describe()))
	return t.records.Add(sortKey, descriptionAndJSON)
}

// release prints the records. failed are the tables that were not fully compared.
func (d *deferredRecords) release(ctx context.Context, failed []tables.Name) error {
	if !d.sink.Text() { // text is never applied
		d.withholdThreatsTo(failed)
	}
	d.warnOfCycles()
	if !d.sink.Wants(wire.Update) {
		d.warnOfMissingUpdates()
	}
	for entry, err := range d.records.All() {
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		r, table := rank(entry.Key[0]), d.tables[binary.BigEndian.Uint32(entry.Key[1:])]
		if table.withheld {
			continue
		}
		record := deferredRecord{op: wire.Update}
		if r == cascadingDelete {
			record.op = wire.Delete
		}
		record.description, record.json = tables.CutPacked(string(entry.Value))
		if err := d.sink.FoundIn(table.tally, record); err != nil {
			return err
		}
	}
	return nil
}

// withholdThreatsTo leaves out the records that could cascade into a failed table. Its rows may have
// moved to other parents unnoticed, and a stream that is cut short loses the error record that says so.
func (d *deferredRecords) withholdThreatsTo(failed []tables.Name) {
	ancestors := d.keys.ancestors(failed...)
	anyMayBeAncestor := d.keys.someHidden && len(failed) > 0
	for _, table := range d.tables {
		count := table.count.Load()
		isThreat := anyMayBeAncestor || slices.Contains(ancestors, table.plan.id)
		if isThreat && count > 0 {
			table.withheld = true
			d.sink.Warn(fmt.Sprintf("%s: left out %s that could cascade into a table that was not fully compared; mend that table's error, or name only the other tables",
				table.plan.name, report.Plural(count, "record", "records")))
		}
	}
}

// warnOfCycles tells of updates that no order makes safe against a stream that is cut short.
// In a cycle of foreign keys, either of two moving updates could cascade into the other's row.
func (d *deferredRecords) warnOfCycles() {
	var movingInCycles int64
	for _, table := range d.tables {
		count := table.movingUpdates.Load()
		if count == 0 || table.withheld || !d.keys.isInCycle(table.plan.id) {
			continue
		}
		movingInCycles += count
		if movingInCycles > 1 {
			d.sink.Warn(table.plan.name + " is in a cycle of foreign keys, and several updates change both a foreign key and a referenced value; " +
				"cut short among them, apply --cascade could change a child that was yet to move, so save the records to a file first")
			return
		}
	}
}

// warnOfMissingUpdates tells of a parent's deletes that come without the updates that move its children.
func (d *deferredRecords) warnOfMissingUpdates() {
	for _, table := range d.tables {
		childKeys := d.keys.byParent[table.plan.id]
		if len(childKeys) > 0 && table.count.Load() > 0 && !table.withheld {
			d.sink.Warn(fmt.Sprintf("--only leaves out updates, so apply --cascade would delete the rows of %s that the source has moved to another row of %s; "+
				"apply the updates first", childKeys[0].Child, table.plan.name))
			return
		}
	}
}

// A deferredRecord is a wire.Difference that has been spelled already, both as JSON and for people.
type deferredRecord struct {
	op                wire.Op
	json, description string
}

func (r deferredRecord) Head() wire.Head              { return wire.Row{Op: r.op}.Head() }
func (r deferredRecord) AppendJSON(dst []byte) []byte { return append(dst, r.json...) }
func (r deferredRecord) Describe() string             { return r.description }
