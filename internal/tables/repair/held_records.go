package repair

import (
	"context"

	"syncpipe/internal/applier"
	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

// A page of held records ends at either of these.
const (
	pageRecords = 2000
	pageBytes   = 4 << 20
)

// heldRecords reads the applier's held records as changes, a page at a time, and tells it their outcomes.
type heldRecords struct {
	held      *applier.Held
	catalog   *catalog
	outcomeOf func(*change) applier.Outcome
	// verdicts has each record's latest, by number.
	verdicts *spill.Ints
	// settled counts the records that are no longer held.
	settled int64
}

func (h *heldRecords) all() selection {
	return func(yield func(placement, error) bool) {
		for number := range h.held.Len() {
			if !yield(placement{number: number}, nil) {
				return
			}
		}
	}
}

func (h *heldRecords) lastVerdict(c *change) verdict {
	return verdict(h.verdicts.Get(c.placement.number))
}

// isOpen leaves out a record that has met a lock: the applier brings it back after a pause.
func (h *heldRecords) isOpen(number int64) bool {
	return h.held.Open(number) && verdict(h.verdicts.Get(number)) != busy
}

// eachPage calls a function with the open ones of some records.
func (h *heldRecords) eachPage(ctx context.Context, some selection, each func(page []*change) error) error {
	var records []wire.Record
	var places []placement
	size := 0
	flush := func() error {
		if len(records) == 0 {
			return nil
		}
		page, err := decode(ctx, h.catalog, records)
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
		} else if !h.isOpen(place.number) {
			continue
		}
		record, err := h.held.Record(place.number)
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

// resolve takes a change as applied, unless it is stopped.
func (h *heldRecords) resolve(c *change) error {
	h.verdicts.Set(c.placement.number, int64(c.verdict))
	if err := h.verdicts.Err(); err != nil {
		return tables.WithCause(tables.Fatal, err)
	}
	if c.verdict == unstopped || c.verdict == needless || c.verdict == refused {
		h.settled++
	}
	return h.held.Resolve(c.placement.number, h.outcomeOf(c))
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
	stopped, _ := partition(changes, (*change).isStopped)
	return h.resolveAll(stopped)
}
