package live

import (
	"encoding/binary"
	"iter"

	"syncpipe/internal/finder"
	"syncpipe/internal/spill"
)

// The memory that each set of items may take, as weight counts it.
const (
	inboxWeight  = 4 << 20
	ledgerWeight = 6 << 20
	// roundWeight bounds each of the sets that a round takes items from.
	roundWeight = 1 << 20
	queueMemory = 1 << 20
)

// weight is about what it costs to remember an item. A key may be a whole row.
func weight(item finder.Item) int { return 200 + len(item.Key) }

// A memo is what is kept of an item that doesn't fit in memory.
type memo struct {
	// changed says, by side, which feeds have named the item.
	changed [2]bool
	// printed says that state is that of the item's last record.
	printed bool
	state   uint64
}

// A queue keeps items on disk, first in, first out. The zero value is empty.
type queue struct {
	log  *spill.Log
	head int64
	// units are those of the items that have been pushed.
	units map[string]bool
}

type queued struct {
	finder.Item
	memo
}

func (q *queue) len() int64 {
	if q.log == nil {
		return 0
	}
	return q.log.Len() - q.head
}

func (q *queue) push(item finder.Item, m memo) error {
	if q.log == nil {
		q.log, q.units = spill.NewLog(queueMemory), map[string]bool{}
	}
	q.units[item.Unit] = true
	var flags byte
	for bit, set := range [...]bool{m.changed[finder.Source], m.changed[finder.Target], m.printed} {
		if set {
			flags |= 1 << bit
		}
	}
	data := binary.LittleEndian.AppendUint64([]byte{flags}, m.state)
	data = append(append(binary.AppendUvarint(data, uint64(len(item.Unit))), item.Unit...), item.Key...)
	_, err := q.log.Add(data)
	return err
}

func (q *queue) at(number int64) (queued, error) {
	data, err := q.log.Get(number)
	if err != nil {
		return queued{}, err
	}
	flags, state, rest := data[0], binary.LittleEndian.Uint64(data[1:]), data[9:]
	length, used := binary.Uvarint(rest)
	names := string(rest[used:])
	return queued{
		Item: finder.Item{Unit: names[:length], Key: names[length:]},
		memo: memo{changed: [2]bool{flags&1 != 0, flags&2 != 0}, printed: flags&4 != 0, state: state},
	}, nil
}

// take removes a round's worth from the front.
func (q *queue) take() (taken []queued, err error) {
	for load := 0; q.len() > 0 && load < roundWeight; q.head++ {
		next, err := q.at(q.head)
		if err != nil {
			return taken, err
		}
		taken, load = append(taken, next), load+weight(next.Item)
	}
	if q.len() == 0 {
		q.close()
	}
	return taken, nil
}

// all yields the items and leaves them. It stops after an error.
func (q *queue) all() iter.Seq2[queued, error] {
	return func(yield func(queued, error) bool) {
		for i := range q.len() {
			next, err := q.at(q.head + i)
			if !yield(next, err) || err != nil {
				return
			}
		}
	}
}

// remove takes out the items for which unwanted is true. After an error the queue is as it was.
func (q *queue) remove(unwanted func(queued) bool) error {
	var kept queue
	for next, err := range q.all() {
		if err == nil && !unwanted(next) {
			err = kept.push(next.Item, next.memo)
		}
		if err != nil {
			kept.close()
			return err
		}
	}
	q.close()
	*q = kept
	return nil
}

// close empties the queue.
func (q *queue) close() {
	if q.log != nil {
		q.log.Close()
	}
	*q = queue{}
}
