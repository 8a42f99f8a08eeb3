package applier

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

const noteSuperseded = "superseded by a later record"

var errOvertaken = errors.New("a later record names the same item")

// An overtaken entry is in the backlog, and a later record names one of its items.
type overtaken struct {
	backlogEntry
	status Outcome
	by     entry
}

// clearWay takes out of the backlog all that shares an item with a batch, for it
// must not go in after that batch. Each such record gets a last try. If it
// still can't go in, it is dropped where the later record does all that it would
// have done, and fails otherwise.
func (r *round) clearWay(batch []entry) error {
	found, err := r.findOvertaken(batch)
	if err != nil || len(found) == 0 {
		return err
	}
	r.workers.wait()
	slices.SortStableFunc(found, func(a, b overtaken) int {
		return cmp.Or(cmp.Compare(a.status.state, b.status.state), cmp.Compare(a.status.rank, b.status.rank))
	})
	for len(found) > 0 {
		alike := 1
		for alike < len(found) && found[alike].status == found[0].status {
			alike++
		}
		if err := r.lastTry(found[:alike]); err != nil {
			return err
		}
		found = found[alike:]
	}
	return nil
}

func (r *round) findOvertaken(batch []entry) ([]overtaken, error) {
	if r.backlog.isUnused() {
		return nil, r.backlog.err()
	}
	var found []overtaken
	seen := map[int64]bool{}
	for _, later := range batch {
		for _, item := range later.items {
			if r.backlog.hasFailed(item) {
				r.warnOfStaleFailure(later)
			}
			number, known := r.backlog.latest(item)
			if !known || seen[number] {
				continue
			}
			status := r.backlog.status(number)
			if !status.waits() {
				continue
			}
			earlier, err := r.backlog.entry(number)
			if err != nil {
				return nil, err
			}
			seen[number] = true
			found = append(found, overtaken{backlogEntry{earlier, number}, status, later})
		}
	}
	return found, r.backlog.err()
}

func (r *round) warnOfStaleFailure(later entry) {
	r.staleFailure.Do(func() {
		r.ledger.log.Warn(fmt.Sprintf("%s names an item for which an earlier record has failed; "+
			"feeding the failed records back could undo it, so run the finder again instead", r.ledger.framing.Place(later.record.Line)))
	})
}

// lastTry takes entries of one state and rank.
func (r *round) lastTry(group []overtaken) error {
	batch := Batch{Late: true, Rank: group[0].status.rank, MayDelete: r.gate.isOpen()}
	if group[0].status.state == awaitingDelete {
		batch.MayDelete = true
	}
	var tried []overtaken
	var entries []entry
	for _, o := range group {
		if o.status.state == held || r.gate.passEarly(o.record) {
			tried, entries = append(tried, o), append(entries, o.entry)
		} else if err := r.drop(o); err != nil {
			return err
		}
	}
	for i, outcome := range r.apply(batch, entries) {
		var err error
		switch o := tried[i]; {
		case outcome.waits():
			if err = r.backlog.update(o.number, outcome); err == nil {
				err = r.drop(o)
			}
		case outcome.state == failed && o.by.supersedes(o.entry):
			err = r.drop(o)
		case outcome.state == failed:
			r.warnOfStaleFailure(o.by)
			err = r.resolve(o.backlogEntry, outcome)
		default:
			err = r.resolve(o.backlogEntry, outcome)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *round) drop(o overtaken) error {
	if o.by.supersedes(o.entry) {
		return r.resolve(o.backlogEntry, Skip(noteSuperseded))
	}
	r.warnOfStaleFailure(o.by)
	return r.abandon(o.number, errOvertaken)
}
