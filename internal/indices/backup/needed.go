package backup

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"syncpipe/internal/indices/backup/dumpfile"
	"syncpipe/internal/wire"
)

// A neededLine is a create or an update that waits for its document, which only the file has.
type neededLine struct {
	Op         wire.Op
	Pair       int
	ID         string
	Content    fingerprint
	OldRouting *string `json:",omitzero"`
	// InTarget is the target's document, which only the text view needs.
	InTarget []byte `json:",omitzero"`
}

func (c *check) need(line int64, needed neededLine) error {
	value, err := json.Marshal(needed)
	if err != nil {
		return err
	}
	return c.needed.Add(binary.BigEndian.AppendUint64(nil, uint64(line)), value)
}

// printNeeded reads the file again, up to the last line that the target needs.
func (c *check) printNeeded(ctx context.Context, pairs []*pair) error {
	if c.needed.Len() == 0 {
		return nil
	}
	reader, hasher := c.file.ReadAgain(ctx), c.newHasher()
	for spilled, err := range c.needed.All() {
		if err != nil {
			return err
		}
		var needed neededLine
		if err := json.Unmarshal(spilled.Value, &needed); err != nil {
			return err
		}
		line := int64(binary.BigEndian.Uint64(spilled.Key))
		doc, err := documentAt(reader, line)
		if err != nil {
			return err
		}
		content, err := dumpfile.Content(doc)
		if err != nil || doc.ID != needed.ID || hasher.fingerprint(content, doc.Parent) != needed.Content {
			return changedError(line)
		}
		p := pairs[needed.Pair]
		doc.Op, doc.Index, doc.OldRouting = needed.Op, p.index.targetName, needed.OldRouting
		doc.Backing = "" // the second look has shown that it is the only one with its id
		doc.Multitype = doc.Multitype || p.byType
		if needed.InTarget != nil {
			doc.Differing = hasher.encoder.DifferingFields(content, needed.InTarget)
		}
		if err := c.sink.FoundIn(&p.tally, doc); err != nil {
			return err
		}
	}
	return nil
}

// documentAt reads on to a line.
func documentAt(reader *dumpfile.Reader, line int64) (wire.Doc, error) {
	for {
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return wire.Doc{}, changedError(line)
		}
		if err != nil {
			return wire.Doc{}, err
		}
		if entry.Line < line {
			continue
		}
		doc, isDoc := entry.Record.(wire.Doc)
		if !isDoc || entry.Line > line {
			return wire.Doc{}, changedError(line)
		}
		return doc, nil
	}
}

func changedError(line int64) error {
	return fmt.Errorf("line %d: the file has changed during the run", line)
}
