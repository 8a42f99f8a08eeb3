package live

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// A debt is a comparison that a unit is owed.
type debt struct {
	due time.Time
	// tries counts the comparisons in a row after which it has been owed again, and was no better off.
	tries int
	// failure is why the last comparison failed, if it did.
	failure error
	// found, if not 0, says that round has printed so many records: too many to remember.
	found, round int64
}

// debts are by unit. That of the unit "" is for the whole job. The methods may be called at the same time.
type debts struct {
	mu     sync.Mutex
	byUnit map[string]debt
	// rested keeps a feed that is all gaps from having the servers scanned without a break.
	rested time.Time
}

func newDebts() *debts { return &debts{byUnit: map[string]debt{}} }

// add owes a unit a comparison soon.
func (d *debts) add(unit string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	owed := d.byUnit[unit]
	owed.due = earliest(owed.due, latest(time.Now(), d.rested))
	d.byUnit[unit] = owed
}

// renew owes a unit again, after a comparison that has not settled it.
func (d *debts) renew(unit string, owed debt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	owed.due = time.Now()
	if owed.tries > 0 {
		owed.due = owed.due.Add(retryPause(owed.tries - 1))
	}
	d.byUnit[unit] = owed
}

// pace is told how long a comparison has taken.
func (d *debts) pace(took time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.rested = time.Now().Add(min(max(took, 200*time.Millisecond), 5*time.Second))
	for unit, owed := range d.byUnit {
		owed.due = latest(owed.due, d.rested)
		d.byUnit[unit] = owed
	}
}

// covers reports whether a comparison of a unit is yet to start.
func (d *debts) covers(unit string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, whole := d.byUnit[""]
	_, own := d.byUnit[unit]
	return whole || own
}

// take removes the debts that are ready. That of the whole job takes all the others with it.
func (d *debts) take(ready func(debt) bool) map[string]debt {
	d.mu.Lock()
	defer d.mu.Unlock()
	whole, owed := d.byUnit[""]
	takesAll := owed && ready(whole)
	taken := map[string]debt{}
	for unit, owed := range d.byUnit {
		if takesAll || ready(owed) {
			taken[unit] = owed
			delete(d.byUnit, unit)
		}
	}
	return taken
}

func (d *debts) all() map[string]debt {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.byUnit)
}

// untried counts the debts that no comparison has come to yet.
func (d *debts) untried() (count int64) {
	for _, owed := range d.all() {
		if owed.failure == nil && owed.found == 0 {
			count++
		}
	}
	return count
}

func (d *debts) failure() error {
	for _, owed := range d.all() {
		if owed.failure != nil {
			return owed.failure
		}
	}
	return nil
}

// unitsOf returns nil for the whole job.
func unitsOf(taken map[string]debt) []string {
	if _, whole := taken[""]; whole {
		return nil
	}
	return slices.Sorted(maps.Keys(taken))
}
