package repair

import (
	"context"

	"syncpipe/internal/applier"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/tables/repair/placement"
	"syncpipe/internal/tables/repair/schemas"
	"syncpipe/internal/wire"
)

// A page of held records ends when it reaches either of these limits.
const (
	pageRecords = 2000
	pageBytes   = 4 << 20
)

// listMemory is the unit in which a replay gives memory to its lists on disk.
const listMemory = 1 << 20

// heldRecords reads the applier's held records as changes, a page at a time, and tells it their outcomes.
type heldRecords struct {
	held      *applier.Held
	catalog   *schemas.Catalog
	limits    limits
	outcomeOf func(*change) applier.Outcome
	// verdicts has each record's latest verdict, by record number.
	verdicts *spill.Ints
	// finished counts the records that have been written, skipped or refused.
	finished int64
}

func (h *heldRecords) all() placement.Selection {
	return func(yield func(placement.Entry, error) bool) {
		for number := range h.held.Len() {
			if !yield(placement.Entry{Number: number}, nil) {
				return
			}
		}
	}
}

func (h *heldRecords) lastVerdict(c *change) verdict {
	return verdict(h.verdicts.Get(c.placement.Number))
}

// isPending reports whether a record is still to be tried. One that has met a lock is not:
// the applier brings it back after a pause.
func (h *heldRecords) isPending(number int64) bool {
	return h.held.Open(number) && verdict(h.verdicts.Get(number)) != busy
}

// eachPage decodes the selected records that are pending, and calls a function with each page of them.
func (h *heldRecords) eachPage(ctx context.Context, some placement.Selection, each func(page []*change) error) error {
	var records []wire.Record
	var places []placement.Entry
	size := 0
	flush := func() error {
		if len(records) == 0 {
			return nil
		}
		page, err := decode(ctx, h.catalog, h.limits, records, new(room))
		if err != nil {
			return err
		}
		for i, c := range page {
			c.placement = places[i]
		}
		records, places, size = records[:0], places[:0], 0
		return each(page)
	}
	for place, err := range some {
		if err != nil {
			return err
		} else if !h.isPending(place.Number) {
			continue
		}
		record, err := h.held.Record(place.Number)
		if err != nil {
			return err
		}
		records, places = append(records, record), append(places, place)
		size += len(record.Raw)
		if len(records) >= pageRecords || size >= pageBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// resolve reports a change's outcome to the applier. A change that is not stopped counts as written.
func (h *heldRecords) resolve(c *change) error {
	h.verdicts.Set(c.placement.Number, int64(c.verdict))
	if err := h.verdicts.Err(); err != nil {
		return tables.WithCause(tables.Fatal, err)
	}
	isFinal := c.verdict == noVerdict || c.verdict == needless || c.verdict == refused
	if isFinal {
		h.finished++
	}
	return h.held.Resolve(c.placement.Number, h.outcomeOf(c))
}

func (h *heldRecords) resolveAll(changes []*change) error {
	for _, c := range changes {
		if err := h.resolve(c); err != nil {
			return err
		}
	}
	return nil
}

func (h *heldRecords) resolveStopped(changes []*change) error {
	return h.resolveAll(filter(changes, (*change).isStopped))
}
