package applier

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// backlogMemory is the budget of each of a backlog's parts.
const backlogMemory = 2 << 20

// A backlog keeps, on disk, the records that are held or await the delete gate.
// Each has a number, and can be found by any of its items.
type backlog struct {
	mu      sync.Mutex
	entries *spill.Log
	// outcomes has the outcomeFields of each entry.
	outcomes *spill.Ints
	reasons  *spill.Log
	// lastReason spares storing one text for each of a run of entries.
	lastReason string
	// byItem has the number of the item's latest entry.
	byItem *spill.Map
	// failed has the items of the records that have gone to stdout.
	failed *spill.Map
	counts map[state]int64
}

const (
	fieldState = iota
	fieldRank
	fieldReason
	outcomeFields
)

func newBacklog() *backlog {
	return &backlog{
		entries: spill.NewLog(backlogMemory), outcomes: spill.NewInts(backlogMemory), reasons: spill.NewLog(backlogMemory),
		byItem: spill.NewMap(2 * backlogMemory), failed: spill.NewMap(backlogMemory), counts: map[state]int64{},
	}
}

func (b *backlog) close() {
	b.entries.Close()
	b.outcomes.Close()
	b.reasons.Close()
	b.byItem.Close()
	b.failed.Close()
}

// len counts every entry that was ever added.
func (b *backlog) len() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.entries.Len()
}

// isUnused reports whether no record has been added or has failed.
func (b *backlog) isUnused() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.entries.Len() == 0 && b.failed.Len() == 0
}

// count returns how many entries are in a state.
func (b *backlog) count(s state) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.counts[s]
}

func (b *backlog) add(e entry, outcome Outcome) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	number, err := b.entries.Add(encodeEntry(e))
	if err != nil {
		return err
	}
	for _, item := range e.items {
		b.byItem.Put(item, number)
	}
	return cmp.Or(b.store(number, outcome), b.byItem.Err())
}

// update gives an entry a new outcome. Any but held or awaitingDelete takes it out of the backlog.
func (b *backlog) update(number int64, outcome Outcome) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.counts[state(b.outcomes.Get(number*outcomeFields+fieldState))]--
	return b.store(number, outcome)
}

func (b *backlog) store(number int64, outcome Outcome) error {
	b.counts[outcome.state]++
	b.outcomes.Set(number*outcomeFields+fieldState, int64(outcome.state))
	if !outcome.waits() {
		return b.outcomes.Err()
	}
	if reason := outcome.err.Error(); reason != b.lastReason || b.reasons.Len() == 0 {
		if _, err := b.reasons.Add([]byte(reason)); err != nil {
			return err
		}
		b.lastReason = reason
	}
	b.outcomes.Set(number*outcomeFields+fieldRank, int64(outcome.rank))
	b.outcomes.Set(number*outcomeFields+fieldReason, b.reasons.Len()-1)
	return b.outcomes.Err()
}

// status returns an entry's outcome without its reason, which is slower to read.
func (b *backlog) status(number int64) Outcome {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Outcome{
		state: state(b.outcomes.Get(number*outcomeFields + fieldState)),
		rank:  uint32(b.outcomes.Get(number*outcomeFields + fieldRank)),
	}
}

func (b *backlog) reason(number int64) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, err := b.reasons.Get(b.outcomes.Get(number*outcomeFields + fieldReason))
	return string(text), cmp.Or(b.outcomes.Err(), err)
}

func (b *backlog) entry(number int64) (entry, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	data, err := b.entries.Get(number)
	if err != nil {
		return entry{}, err
	}
	return decodeEntry(data)
}

// noteFailed remembers the items of a record that has gone to stdout.
func (b *backlog) noteFailed(items Identity) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, item := range items {
		b.failed.Put(item, 0)
	}
	return b.failed.Err()
}

// hasFailed reports whether noteFailed was given an item.
func (b *backlog) hasFailed(item Item) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failed.Len() == 0 {
		return false
	}
	_, found := b.failed.Get(item)
	return found
}

// latest returns the number of an item's latest entry.
func (b *backlog) latest(item Item) (number int64, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byItem.Len() == 0 {
		return 0, false
	}
	return b.byItem.Get(item)
}

// err returns a failure of the temporary files, after which status and latest are not to be trusted.
func (b *backlog) err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return cmp.Or(b.outcomes.Err(), b.byItem.Err(), b.failed.Err())
}

// An entry is stored as its line number, the count of its items, the items and the record.
const entryHeader = 8 + 4

func encodeEntry(e entry) []byte {
	data := make([]byte, 0, entryHeader+len(e.items)*spill.HashSize+len(e.record.Raw))
	data = binary.LittleEndian.AppendUint64(data, uint64(e.record.Line))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(e.items)))
	for _, item := range e.items {
		data = item.Append(data)
	}
	return append(data, e.record.Raw...)
}

func decodeEntry(data []byte) (entry, error) {
	line := int64(binary.LittleEndian.Uint64(data))
	items, rest := make(Identity, binary.LittleEndian.Uint32(data[8:])), data[entryHeader:]
	for i := range items {
		items[i], rest = spill.ReadHash(rest), rest[spill.HashSize:]
	}
	record, err := wire.Parse(rest, line)
	return entry{record: record, items: items}, err
}

// waits reports whether a record with this outcome belongs in the backlog.
func (o Outcome) waits() bool { return o.state == held || o.state == awaitingDelete }

// giveUp returns the failure of an entry that waits. The cause is told only of
// a delete, since the reason of a held record is whole without it.
func (b *backlog) giveUp(number int64, cause error) (Outcome, error) {
	reason, err := b.reason(number)
	if b.status(number).state == awaitingDelete {
		return Fail(fmt.Errorf("%s: %w", reason, cause)), err
	}
	return Fail(errors.New(reason)), err
}
