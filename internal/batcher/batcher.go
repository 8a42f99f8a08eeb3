// Package batcher groups the entries of a stream into batches, behind a
// bounded queue.
package batcher

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"sync"
	"time"

	"syncpipe/internal/wire"
)

// maxBytes bounds the text of a batch, and that of the queue, whatever the
// limits say. One record may be longer.
const maxBytes = 8 << 20

// Limits say when a batch ends, and how far reading may run ahead.
type Limits struct {
	Records int
	Weight  int64 // see wire.Weight; 0 for no limit
	Timeout time.Duration
	Queue   int // records in finished batches
	// KeepEnds makes an empty entry end a batch. Without it they are dropped.
	KeepEnds bool
	// Ungrouped, if not 0, stands in for Records until such an entry has come.
	Ungrouped int
}

// A Batch is a run of entries, each with its terminator.
type Batch struct {
	Data  []byte
	Count int
	// Incomplete is the first error record among them, if there is one.
	Incomplete *wire.Incomplete
	// Round is the number of the round that the records belong to, or 0.
	Round int64
	// End is set if the last entry is the record that closes the round. Count leaves that out.
	End *wire.RoundEnd

	framing   wire.Framing
	firstLine int64
	weight    int64
	deadline  time.Time
}

// Entries yields each entry, without its terminator, and its line number. The
// numbers are exact only under KeepEnds.
func (b *Batch) Entries() iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		for line, rest := b.firstLine, b.Data; len(rest) > 0; line++ {
			end := bytes.IndexByte(rest, byte(b.framing))
			if !yield(line, rest[:end:end]) {
				return
			}
			rest = rest[end+1:]
		}
	}
}

// A Batcher reads ahead of its one consumer.
type Batcher struct {
	limits  Limits
	framing wire.Framing
	news    chan struct{} // tells Next that the state below has changed

	mu          sync.Mutex
	room        sync.Cond // tells the reader that the queue has shrunk
	open        *Batch
	queue       []*Batch
	queued      int
	queuedBytes int
	lastSize    int
	spare       []byte // the memory of a batch that is done with
	end         error
	stopped     bool

	round        int64 // of the last entry that had one
	withinRound  bool
	closedRounds int64
}

// Start begins to read. Nothing waits for the reading goroutine, because a read
// of stdin can't be interrupted; after Stop it ends at its next entry.
func Start(in *wire.Scanner, limits Limits) *Batcher {
	b := &Batcher{limits: limits, framing: in.Framing(), news: make(chan struct{}, 1)}
	b.room.L = &b.mu
	go b.read(in)
	return b
}

func (b *Batcher) read(in *wire.Scanner) {
	var rounds wire.RoundReader
	for {
		entry, err := in.Next()
		var round int64
		var end *wire.RoundEnd
		if b.framing == wire.Lines && len(entry) > 0 {
			round, end = rounds.Read(entry)
		}
		var weight int64
		if b.limits.Weight > 0 && len(entry) > 0 {
			weight = wire.Weight(entry)
		}
		b.mu.Lock()
		switch {
		case err != nil:
			b.end = err
			b.finish()
			b.notify()
		case end != nil:
			b.enterRound(round)
			b.closeRound(entry, end, in.Line())
		case len(entry) > 0:
			b.enterRound(round)
			b.add(entry, weight, round, in.Line())
		case b.limits.KeepEnds:
			b.limits.Ungrouped = 0
			b.finish()
		}
		for b.full() && !b.stopped && err == nil {
			b.room.Wait()
		}
		done := b.stopped || err != nil
		b.mu.Unlock()
		if done {
			return
		}
	}
}

func (b *Batcher) full() bool { return b.queued >= b.limits.Queue || b.queuedBytes >= maxBytes }

// enterRound keeps the records of two rounds out of one batch.
func (b *Batcher) enterRound(round int64) {
	if round == 0 {
		return
	}
	if round != b.round {
		b.finish()
	}
	b.round, b.withinRound = round, true
}

// closeRound sends the round's last batch on at once.
func (b *Batcher) closeRound(entry []byte, end *wire.RoundEnd, line int64) {
	b.appendEntry(entry, end.Number, line).End = end
	b.withinRound = false
	b.closedRounds++
	b.finish()
}

func (b *Batcher) appendEntry(entry []byte, round, line int64) *Batch {
	if b.open == nil {
		data := b.spare
		if cap(data) < b.lastSize || cap(data) > 2*b.lastSize {
			data = make([]byte, 0, b.lastSize+b.lastSize/16)
		}
		b.spare = nil
		b.open = &Batch{
			Data:    data,
			framing: b.framing, firstLine: line, deadline: time.Now().Add(b.limits.Timeout),
		}
		b.notify()
	}
	b.open.Data = append(append(b.open.Data, entry...), byte(b.framing))
	b.open.Round = max(b.open.Round, round)
	return b.open
}

func (b *Batcher) add(entry []byte, weight, round, line int64) {
	if b.open != nil && b.open.weight > b.limits.Weight-weight {
		b.finish()
	}
	batch := b.appendEntry(entry, round, line)
	batch.Count++
	batch.weight += weight
	if batch.Incomplete == nil && b.framing == wire.Lines {
		batch.Incomplete = wire.AsIncomplete(entry)
	}
	if batch.Count >= cmp.Or(b.limits.Ungrouped, b.limits.Records) || len(batch.Data) >= maxBytes || b.limits.Weight > 0 && batch.weight >= b.limits.Weight {
		b.finish()
	}
}

// finish moves the open batch to the queue.
func (b *Batcher) finish() {
	if b.open == nil {
		return
	}
	b.queue = append(b.queue, b.open)
	b.queued += max(b.open.Count, 1)
	b.queuedBytes += cap(b.open.Data)
	b.lastSize = min(len(b.open.Data), maxBytes)
	b.open = nil
	b.notify()
}

func (b *Batcher) notify() {
	select {
	case b.news <- struct{}{}:
	default:
	}
}

// Next returns the next batch. After the last it returns what ended the input:
// io.EOF, or the error in reading.
func (b *Batcher) Next(ctx context.Context) (*Batch, error) {
	for ctx.Err() == nil {
		batch, timeout, err := b.take()
		if batch != nil || err != nil {
			return batch, err
		}
		select {
		case <-b.news:
		case <-timeout:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// take returns a batch that is due, or else the time to look again.
func (b *Batcher) take() (*Batch, <-chan time.Time, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == 0 {
		if b.open == nil {
			return nil, nil, b.end
		}
		if wait := time.Until(b.open.deadline); wait > 0 {
			return nil, time.After(wait), nil
		}
		b.finish()
	}
	batch := b.queue[0]
	b.queue[0], b.queue = nil, b.queue[1:]
	b.queued -= max(batch.Count, 1)
	b.queuedBytes -= cap(batch.Data)
	b.room.Signal()
	return batch, nil, nil
}

// recycle takes back a batch whose Data nothing refers to any more.
func (b *Batcher) recycle(batch *Batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spare, batch.Data = batch.Data[:0], nil
}

// Stop ends the reading, and drops what is queued.
func (b *Batcher) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopped = true
	b.room.Signal()
}
