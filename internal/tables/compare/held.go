package compare

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"syncpipe/internal/finder"
	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// heldRecords keeps the records that can cascade until every table has been compared.
type heldRecords struct {
	refs *references
	// jobs has children before their parents, and so do the records of one rank.
	jobs   []*job
	places map[*job]uint32
	sorter *spill.Sorter
}

func newHeldRecords(refs *references, jobs []*job) *heldRecords {
	h := &heldRecords{refs: refs, jobs: slices.Clone(jobs), places: map[*job]uint32{}, sorter: spill.NewSorter(spoolMemory)}
	var names []tables.Name
	for _, j := range jobs {
		names = append(names, j.id)
	}
	height := map[tables.Name]int{}
	for i, name := range refs.ancestors(names) {
		height[name] = i + 1
	}
	slices.SortStableFunc(h.jobs, func(a, b *job) int { return cmp.Compare(height[a.id], height[b.id]) })
	for i, j := range h.jobs {
		h.places[j] = uint32(i)
	}
	return h
}

func (h *heldRecords) add(j *job, r rank, row wire.Row) error {
	j.heldCount.Add(1)
	if r == movesAndCascades {
		j.heldMoves.Add(1)
	}
	key := binary.BigEndian.AppendUint32([]byte{byte(r)}, h.places[j])
	return h.sorter.Add(key, row.AppendJSON(tables.AppendPacked(nil, row.Describe())))
}

// release prints the records, but for those that could cascade into a table that failed:
// its children may have moved, and a stream that is cut loses the error record that says so.
func (h *heldRecords) release(ctx context.Context, sink *finder.Sink, failed []tables.Name) error {
	withheld := map[*job]bool{}
	endangering := h.refs.ancestors(failed)
	for _, j := range h.jobs {
		endangers := slices.Contains(endangering, j.id) || h.refs.partial && len(failed) > 0
		if count := j.heldCount.Load(); endangers && count > 0 && !sink.Text() {
			withheld[j] = true
			sink.Warn(fmt.Sprintf("%s: left out %s that could cascade into a table that was not fully compared; mend that table's error, or name only the other tables",
				j.name, report.Plural(count, "record", "records")))
		}
	}
	h.warnOfCycles(sink, withheld)
	if !sink.Wants(wire.Update) {
		h.warnOfUnseenMoves(sink, withheld)
	}
	for entry, err := range h.sorter.All() {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		j, record := h.jobs[binary.BigEndian.Uint32(entry.Key[1:])], heldRecord{op: wire.Update}
		if withheld[j] {
			continue
		}
		if rank(entry.Key[0]) == cascadingDelete {
			record.op = wire.Delete
		}
		record.description, record.json = tables.CutPacked(string(entry.Value))
		if err := sink.FoundIn(&j.tally, record); err != nil {
			return err
		}
	}
	return nil
}

// warnOfCycles tells of updates that no order makes safe against a cut.
func (h *heldRecords) warnOfCycles(sink *finder.Sink, withheld map[*job]bool) {
	var moves int64
	for _, j := range h.jobs {
		count := j.heldMoves.Load()
		if count == 0 || withheld[j] || !slices.Contains(h.refs.ancestors([]tables.Name{j.id}), j.id) {
			continue
		}
		moves += count
		if moves > 1 {
			sink.Warn(j.name + " is in a cycle of foreign keys, and several updates change both a foreign key and a referenced value; " +
				"cut short among them, apply --cascade could change a child that was yet to move, so save the records to a file first")
			return
		}
	}
}

// warnOfUnseenMoves tells of a parent's deletes that come without the updates of its children.
func (h *heldRecords) warnOfUnseenMoves(sink *finder.Sink, withheld map[*job]bool) {
	for _, j := range h.jobs {
		if keys := h.refs.to[j.id]; len(keys) > 0 && j.heldCount.Load() > 0 && !withheld[j] {
			sink.Warn(fmt.Sprintf("--only leaves out updates, so apply --cascade would delete the rows of %s that the source has moved to another row of %s; "+
				"apply the updates first", keys[0].Child, j.name))
			return
		}
	}
}

// A heldRecord is a row's record, spelled in both ways.
type heldRecord struct {
	op                wire.Op
	json, description string
}

func (r heldRecord) Head() wire.Head              { return wire.Row{Op: r.op}.Head() }
func (r heldRecord) AppendJSON(dst []byte) []byte { return append(dst, r.json...) }
func (r heldRecord) Describe() string             { return r.description }
