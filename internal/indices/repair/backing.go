package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"syncpipe/internal/indices"
	"syncpipe/internal/wire"
)

// Saved records may name a backing index where a data stream is meant. The target's
// stream has rolled over in its own time, so such a name says nothing of where a document is.

// find returns where the records for a name go, or nil if there is no such place.
// Those for a backing index go to its data stream, unless a plain index has that name.
func (c *catalog) find(ctx context.Context, name string) (*destination, error) {
	to, err := c.lookUp(ctx, name)
	if err != nil || name == c.named {
		return to, err
	}
	stream := indices.StreamOf(name)
	if to != nil {
		stream = to.index.DataStream
	}
	if indices.CheckName(stream) != nil {
		return to, nil //nolint:nilerr // no data stream can have that name, so the index stands for itself
	}
	whole, err := c.lookUp(ctx, stream)
	if whole == nil || !whole.isStream {
		return to, err
	}
	return whole, err
}

// findCurrent is find for a batch that is about to be written. It notices a rollover,
// after which the documents that earlier batches have added may be in a new backing index.
func (c *catalog) findCurrent(ctx context.Context, name string) (*destination, error) {
	to, err := c.find(ctx, name)
	if err != nil || to == nil {
		return nil, err
	}
	current, err := c.cluster.Current(ctx, to.index)
	if err != nil || current == to.index {
		return to, err
	}
	c.forget(name)
	c.forget(to.writeTo)
	return c.find(ctx, name)
}

// adaptBacking notes the backing index that a change is from, if that is merged with others here.
func (to *destination) adaptBacking(c *change) error {
	// An old backing index is often read-only, and a record that is applied again must not fail on that.
	c.skipsIfSame = to.isStream && c.doc.Op != wire.Delete
	if c.doc.Op == wire.Create {
		c.backing = c.doc.Backing
	}
	namesBacking := indices.StreamOf(c.doc.Index) != "" || (to.isStream && slices.Contains(to.readFrom, c.doc.Index))
	if !namesBacking || c.doc.Index == to.writeTo {
		return nil
	}
	c.backing = c.doc.Index
	switch {
	case c.doc.Op == wire.Delete && to.isStream:
		return fmt.Errorf("that the backing index %s of the source lacks it is no proof that the data stream does; compare the streams by their names", c.doc.Index)
	case c.doc.Op != wire.Create && !to.isStream:
		return errors.New("a record for one backing index can only add to another index or a data stream, which may hold documents of the others")
	}
	return nil
}

// updatesInPlace reports whether an update names the very backing index that has the only such document.
func (c *change) updatesInPlace(existing []*indices.Hit) bool {
	return c.doc.Op == wire.Update && len(existing) == 1 && existing[0].Index == c.backing
}

// backSameStream reports whether two indices back one data stream. They may
// be merged, since their documents are only added: see adaptBacking.
func backSameStream(a, b string) bool {
	stream := indices.StreamOf(a)
	return stream != "" && stream == indices.StreamOf(b)
}
