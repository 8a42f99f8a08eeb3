package live

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncpipe/internal/finder"
)

// stateWeight bounds the keys in a state file. Past it, the file says to compare whole units.
const stateWeight = 24 << 20

// resume locks the state file, if there is one, and takes up what it has.
func (r *run) resume() error {
	if r.options.StateFile == "" {
		return nil
	}
	r.state = &stateFile{path: r.options.StateFile, job: strings.ToValidUTF8(r.options.JobName, "\uFFFD")}
	if err := r.state.lock(); err != nil {
		return fmt.Errorf("--state %s: %w", r.state.path, err)
	}
	saved, err := r.state.read()
	if _, damaged := errors.AsType[damagedError](err); damaged {
		r.sink.Warn(fmt.Sprintf("--state %s: %v, so everything is compared", r.state.path, err))
	} else if err != nil {
		return fmt.Errorf("--state %s: %w", r.state.path, err)
	}
	if saved == nil {
		return nil
	}
	r.lastFull, r.inbox.positions = saved.LastFull, [2]string{saved.Source, saved.Target}
	for _, left := range saved.Outstanding {
		if len(left.Keys) == 0 {
			r.debts.add(string(left.Unit))
		}
		for _, key := range left.Keys {
			r.inbox.lookAt(finder.Item{Unit: string(left.Unit), Key: string(key)})
		}
	}
	return nil
}

// save must be called between rounds, when every item that may differ is on the books.
func (r *run) save() error {
	if r.state == nil {
		return nil
	}
	left := leftovers{whole: map[string]bool{}, keys: map[string]map[string]bool{}}
	// The positions come first: a change that is noted after them is only looked at twice.
	positions := r.inbox.addTo(&left)
	for unit := range r.debts.all() {
		left.add(finder.Item{Unit: unit})
	}
	ledger := r.tracker.ledger
	for item, e := range ledger.entries {
		if !e.settled {
			left.add(item)
		}
	}
	left.addQueue(&ledger.cold)
	left.addQueue(&ledger.pass)
	err := r.state.write(state{
		LastFull: r.lastFull.UTC(), Source: positions[finder.Source], Target: positions[finder.Target], Outstanding: left.list(),
	})
	if err != nil {
		return fmt.Errorf("--state %s: cannot write it: %w", r.state.path, err)
	}
	return nil
}

// addTo adds the changes that wait, and what no feed sees. It returns the positions up to which that is all.
func (in *inbox) addTo(left *leftovers) [2]string {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, blind := range in.blind {
		for item := range blind {
			left.add(item)
		}
	}
	for item := range in.changes {
		left.add(item)
	}
	left.addQueue(&in.overflow)
	return in.positions
}

// leftovers gathers what a state file is to name.
type leftovers struct {
	whole map[string]bool
	keys  map[string]map[string]bool
	load  int
}

func (l *leftovers) add(item finder.Item) {
	switch {
	case l.whole[""] || l.whole[item.Unit] || l.keys[item.Unit][item.Key]:
	case item.Key == "" || l.load+weight(item) > stateWeight:
		l.whole[item.Unit] = true
	default:
		if l.keys[item.Unit] == nil {
			l.keys[item.Unit] = map[string]bool{}
		}
		l.keys[item.Unit][item.Key] = true
		l.load += weight(item)
	}
}

func (l *leftovers) addQueue(q *queue) {
	if q.len() > stateWeight/int64(weight(finder.Item{})) { // reading it would take long, and be in vain
		for unit := range q.units {
			l.add(finder.Item{Unit: unit})
		}
		return
	}
	for next, err := range q.all() {
		if err != nil {
			next.Item = finder.Item{}
		}
		l.add(next.Item)
	}
}

func (l *leftovers) list() []outstanding {
	if l.whole[""] {
		return []outstanding{{}}
	}
	var list []outstanding
	for _, unit := range slices.Sorted(maps.Keys(l.whole)) {
		list = append(list, outstanding{Unit: []byte(unit)})
	}
	for _, unit := range slices.Sorted(maps.Keys(l.keys)) {
		if l.whole[unit] {
			continue
		}
		left := outstanding{Unit: []byte(unit)}
		for _, key := range slices.Sorted(maps.Keys(l.keys[unit])) {
			left.Keys = append(left.Keys, []byte(key))
		}
		list = append(list, left)
	}
	return list
}
