package nativecopier

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"golang.org/x/sync/errgroup"

	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/wire"
)

const (
	// maxPayloads full ones fill the windows of all the streams, and at 50 ms a round trip allow over 300 MB a second.
	maxPayloads     = 16
	maxPayloadBytes = maxPayloads * copyside.MaxPayload
	// A range that the target has nearly right takes two round trips and hardly any memory, so many more may be open.
	maxOpenRanges = 128
	// bundleWeight is the memory that a bundle is taken to need, with its attributes and their encoding.
	bundleWeight = 3 * maxBundle
	// A file of more than smallFile bytes travels in ranges, and so can build on an older copy.
	smallFile = 256 << 10
	// maxBundle is how many bytes of small files share a payload. Their attributes take memory too.
	maxBundle = copyside.MaxPayload / 2
)

// sendContents carries the files that the target has asked for from one machine
// to the other: small ones many at a time, and large ones in ranges.
func (call *copyCall) sendContents(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxPayloads)
	var bundle []int
	var bundleSize int64
	sendBundle := func() {
		if indexes := bundle; len(indexes) > 0 {
			group.Go(func() error { return call.unlessFull(indexes, func() error { return call.sendSmall(ctx, indexes) }) })
		}
		bundle, bundleSize = nil, 0
	}
	for i := range call.items {
		entry := &call.items[i].Entry
		switch {
		case call.outcomes[i].Status != disk.NeedsContent:
		case entry.Type() != wire.Regular:
			call.outcomes[i] = disk.Outcome{Status: repair.Failed, Message: "the far side asked for the content of what is no file"}
		case entry.Size > smallFile:
			group.Go(func() error { return call.unlessFull([]int{i}, func() error { return call.sendLarge(ctx, i) }) })
		default:
			if bundleSize+entry.Size > maxBundle || len(bundle) == call.copier.entriesPerRequest(call.request.Also) {
				sendBundle()
			}
			bundle, bundleSize = append(bundle, i), bundleSize+entry.Size
		}
	}
	sendBundle()
	return group.Wait()
}

// unlessFull runs send for the items at these indexes, or fails them if an earlier one has found no room.
func (call *copyCall) unlessFull(indexes []int, send func() error) error {
	if failure := call.full.Load(); failure != nil {
		for _, i := range indexes {
			call.outcomes[i] = *failure
		}
		return nil
	}
	err := send()
	for _, i := range indexes {
		if call.outcomes[i].IsFull() {
			call.full.Store(&call.outcomes[i])
		}
	}
	return err
}

// sendSmall sends the items at these indexes in one payload.
func (call *copyCall) sendSmall(ctx context.Context, indexes []int) error {
	c := call.copier
	if c.payloadBytes.Acquire(ctx, bundleWeight) != nil {
		return context.Cause(ctx)
	}
	defer c.payloadBytes.Release(bundleWeight)
	read := call.newRequest(copyside.ReadFiles)
	for _, i := range indexes {
		read.Files = append(read.Files, call.items[i].File())
	}
	contents, err := c.source.Ask(ctx, read)
	if err != nil {
		return err
	}
	var sent []int
	put := call.put(copyside.PutInline, nil)
	put.Payload = contents.Payload[:0]
	rest := contents.Payload
	for n, i := range indexes {
		size := call.items[i].Entry.Size
		call.outcomes[i] = contents.Outcomes[n]
		if call.outcomes[i].Status == repair.Done {
			sent = append(sent, i)
			put.Delivery.Items = append(put.Delivery.Items, call.items[i])
			put.Payload = append(put.Payload, rest[:size]...)
		}
		rest = rest[size:]
	}
	written, err := c.target.Ask(ctx, put)
	if err != nil {
		return err
	}
	for n, i := range sent {
		call.outcomes[i] = written.Outcomes[n]
	}
	c.options.Progress(int64(len(put.Payload)))
	return nil
}

// A largeFile is one on its way in ranges.
type largeFile struct {
	call *copyCall
	// first is its first range. The others differ only in their offset.
	first disk.Range

	mu  sync.Mutex
	sum disk.Sum
	// nextData is where the hole ends that the source was last seen to have.
	nextData int64
}

// A fileFailure ends one file, and not the call.
type fileFailure struct {
	outcome disk.Outcome
}

func (f fileFailure) Error() string { return f.outcome.Message }

// sendLarge leaves the temporary file for the next try if the connection is lost, and removes it if the file itself fails.
func (call *copyCall) sendLarge(ctx context.Context, i int) error {
	item := &call.items[i]
	item.Paths = item.Paths[call.outcomes[i].First:]
	f := &largeFile{call: call, first: disk.Range{
		File: item.File(), LoneFile: call.request.LoneFile, HasHoles: item.Entry.HasHoles, Seed: rand.Uint64(),
	}}
	begun, err := f.ask(ctx, copyside.BeginRanges, f.first, disk.Patch{}, nil)
	if failure, ok := errors.AsType[fileFailure](err); ok {
		call.outcomes[i] = failure.outcome
		return nil
	}
	if err != nil {
		return err
	}
	f.first.Basis = begun.Basis
	call.outcomes[i], err = f.sendAndPublish(ctx, item)
	if err != nil || call.outcomes[i].Status == repair.Done {
		return err
	}
	abandon := call.newRequest(copyside.AbandonRanges)
	abandon.Range = f.first
	_, err = call.copier.target.Ask(ctx, abandon)
	return err
}

func (f *largeFile) sendAndPublish(ctx context.Context, item *disk.Item) (disk.Outcome, error) {
	err := f.sendRanges(ctx)
	if failure, ok := errors.AsType[fileFailure](err); ok {
		return failure.outcome, nil
	}
	if err != nil {
		return disk.Outcome{}, err
	}
	publish := f.call.put(copyside.PutAssembled, []disk.Item{*item})
	publish.Sum = f.sum
	answer, err := f.call.copier.target.Ask(ctx, publish)
	if err != nil {
		return disk.Outcome{}, err
	}
	return answer.Outcomes[0], nil
}

func (f *largeFile) sendRanges(ctx context.Context) error {
	c := f.call.copier
	// Ranges under way are left to finish after a failure, so that none is written after the clearing up.
	group, failed := errgroup.WithContext(ctx)
	if f.first.Basis == (disk.Basis{}) {
		group.SetLimit(maxPayloads) // more would only wait, or run ahead into a hole that could be skipped
	}
	size := f.first.File.Version.Size
	for r := f.first; r.Offset < size; r.Offset += disk.RangeSize {
		if dataAt := f.skipHole(r.Offset); dataAt > r.Offset {
			c.options.Progress(min(dataAt, size) - r.Offset)
			r.Offset = dataAt
		}
		if r.Offset >= size || c.openRanges.Acquire(failed, 1) != nil {
			break
		}
		next := r
		group.Go(func() error {
			defer c.openRanges.Release(1)
			return f.sendRange(ctx, failed, next)
		})
	}
	return errors.Join(group.Wait(), context.Cause(ctx))
}

// skipHole returns the offset of the first range from here on that may hold data. A new temporary file has the holes already.
func (f *largeFile) skipHole(offset int64) int64 {
	if f.first.Basis.Resumed {
		return offset
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return max(offset, f.nextData-f.nextData%disk.RangeSize)
}

// sendRange gives up waiting for memory once failed has ended.
func (f *largeFile) sendRange(ctx, failed context.Context, r disk.Range) error {
	c := f.call.copier
	var hashes []byte
	if r.Basis != (disk.Basis{}) {
		basis, err := f.ask(ctx, copyside.HashRange, r, disk.Patch{}, nil)
		if err != nil {
			return err
		}
		hashes = basis.Payload
	}
	held := int64(copyside.MaxPayload)
	if c.payloadBytes.Acquire(failed, held) != nil {
		return context.Cause(failed)
	}
	defer func() { c.payloadBytes.Release(held) }()
	read, err := f.ask(ctx, copyside.ReadRange, r, disk.Patch{}, hashes)
	if err != nil {
		return err
	}
	if unused := held - int64(cap(read.Payload)); unused > 0 {
		held -= unused
		c.payloadBytes.Release(unused)
	}
	f.mu.Lock()
	f.sum.Add(read.Patch.Sum)
	f.nextData = max(f.nextData, min(read.Patch.NextData, r.File.Version.Size))
	f.mu.Unlock()
	if _, err := f.ask(ctx, copyside.WriteRange, r, read.Patch, read.Payload); err != nil {
		return err
	}
	disk.Recycle(read.Payload) // not after a failure, when a stream may still be sending it
	c.options.Progress(int64(r.Length()))
	return nil
}

// ask returns any outcome but Done as a fileFailure.
func (f *largeFile) ask(ctx context.Context, op copyside.Op, r disk.Range, patch disk.Patch, payload []byte) (*copyside.Answer, error) {
	request := f.call.newRequest(op)
	request.Range, request.Patch, request.Payload = r, patch, payload
	side := f.call.copier.target
	if op.OfSource() {
		side = f.call.copier.source
	}
	answer, err := side.Ask(ctx, request)
	if err == nil && answer.Outcomes[0].Status != repair.Done {
		err = fileFailure{answer.Outcomes[0]}
	}
	return answer, err
}
