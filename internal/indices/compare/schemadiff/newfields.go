package schemadiff

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/mapping"
	"syncpipe/internal/indices/schema"
	"syncpipe/internal/wire"
)

// A FieldWatch notices the fields that a source gains while it is read, so
// that the target doesn't have to guess their types. Its methods may be called at the same time.
type FieldWatch struct {
	source, target *indices.Cluster
	print          func(wire.Difference) error

	mu sync.Mutex
	// pair.Source is as it was when it was last looked at.
	pair    Pair
	started bool
}

// WatchFields takes a pair whose Plan is printed.
func (options Comparer) WatchFields(pair Pair, printRecord func(wire.Difference) error) *FieldWatch {
	return &FieldWatch{source: options.Source, target: options.Target, print: printRecord, pair: pair}
}

// PrintNewFields must be called after documents are read and before they are printed. A server puts a
// field into the mapping before it stores a document that has it, so none is missed. On nil it does nothing.
func (w *FieldWatch) PrintNewFields(ctx context.Context) error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.pair.Source
	now, err := w.readAgain(ctx, before)
	if err != nil {
		return err
	}
	// The comparison has counted the fields of all of a stream's indices, but new documents go to the newest.
	checkWriteIndex := !w.started && w.pair.Target != nil && len(w.pair.Target.Backing) > 1
	w.pair.Source, w.started = now, true
	var gained bool
	switch {
	case checkWriteIndex:
		gained, err = hasMoreFields(mapping.AllFields(now), w.pair.Target.Mappings, w.source.Dialect, w.target.Dialect)
	case now != before:
		gained, err = hasMoreFields(mapping.AllFields(now), mapping.AllFields(before), w.source.Dialect, w.source.Dialect)
	}
	if err != nil || !gained {
		return err
	}
	return w.print(mappingRecord(wire.Create, w.pair, w.source.Dialect))
}

// readAgain returns the description that it is given if the mappings are still the same.
// Of a data stream it reads those of the write index alone, unless that is a new one.
func (w *FieldWatch) readAgain(ctx context.Context, index *indices.Index) (*indices.Index, error) {
	current, err := w.source.Current(ctx, index)
	if err != nil || current != index {
		return current, err
	}
	found, err := w.source.Resolve(ctx, schema.WriteIndex(index).Name)
	if err == nil && len(found) == 1 && bytes.Equal(found[0].Mappings, index.Mappings) {
		return index, nil
	}
	if err == nil && index.IsStream() {
		found, err = w.source.Resolve(ctx, index.Name)
	}
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s: %s was deleted during the run", w.source.Label, index.Name)
	}
	return found[0], nil
}

func hasMoreFields(now, known []byte, from, to indices.Dialect) (bool, error) {
	source, err := mapping.Between(wire.Definition{Mappings: now}, from, to)
	if err != nil {
		return false, err
	}
	target, err := mapping.Between(wire.Definition{Mappings: known}, to, to)
	if err != nil {
		return false, err
	}
	return len(mapping.CompareMappings(source, target).Updates) > 0, nil
}
