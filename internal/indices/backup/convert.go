// Package backup takes a file for the source of a scan. Convert prints the file's
// records, and Check the documents in which a cluster differs from it.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"syncpipe/internal/finder"
	"syncpipe/internal/indices/backup/dumpfile"
	"syncpipe/internal/indices/compare"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// A conversion prints the records of a file.
type conversion struct {
	choice  *choice
	sink    *finder.Sink
	caveats *caveats.Reporter
	schema  bool
	// objects counts the object records that are left out.
	objects int64
	// waiting has the records from the first delete on. A later line may bring the
	// document back, so they are printed only if the file turns out to end well.
	waiting *spill.Log
}

// Convert gives the sink the records of a file, in their order.
func Convert(ctx context.Context, file *dumpfile.File, options compare.Options, sink *finder.Sink) error {
	sink.Dumping()
	options.Cover(sink, true)
	c := &conversion{sink: sink, caveats: caveats.New(sink), schema: options.Schema, waiting: spill.NewLog(options.Memory)}
	defer c.waiting.Close()
	defer c.caveats.AddToSummary()
	var err error
	c.choice, err = newChoice(options, c.caveats)
	if err != nil {
		return err
	}
	reader := file.Read(ctx)
	err = eachEntry(reader, c.take)
	if err == nil {
		err = cmp.Or(reader.Missing(), c.choice.checkAllMatched())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	if reader.Doubt() != "" {
		sink.Partial("it was made from a file that doesn't prove to be whole")
	}
	if c.choice.hasBackingIndices() {
		sink.Partial(backingIndicesDoubt)
	}
	if c.objects > 0 {
		sink.NotCompared(report.Plural(c.objects, "object record", "object records") + ", which --schema would print")
	}
	c.choice.warnOfUnseenIDs(sink)
	return c.printWaiting(ctx)
}

// eachEntry reads a file to its end. It puts the line before an error of take.
func eachEntry(reader *dumpfile.Reader, take func(dumpfile.Entry) error) error {
	for {
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := take(entry); err != nil {
			return fmt.Errorf("line %d: %w", entry.Line, err)
		}
	}
}

func (c *conversion) take(entry dumpfile.Entry) error {
	switch record := entry.Record.(type) {
	case wire.Doc:
		index, err := c.choice.ofDocument(&record)
		if index == nil {
			return err
		}
		c.sink.Scanned(1)
		c.sink.Units().Named(index.targetName).Scanned(1)
		c.warnOfLostConditions(entry)
		return c.print(record)
	case wire.Index:
		index, err := c.choice.define(record)
		if index == nil {
			return err
		}
		return c.print(*index.definition)
	case wire.Object:
		if !c.schema {
			c.objects++
			return nil
		}
	}
	return c.print(entry.Record)
}

func (c *conversion) warnOfLostConditions(entry dumpfile.Entry) {
	if entry.IfAbsent {
		c.caveats.WarnOnce("line %d: a create of _bulk leaves a document that exists as it is, but apply replaces it", entry.Line)
	}
	if entry.Versioned {
		c.caveats.WarnOnce("line %d: records carry no versions, so apply writes a document whatever version the target has", entry.Line)
	}
}

func (c *conversion) print(record wire.Difference) error {
	op := record.Head().Op
	if op != wire.Create {
		c.sink.Partial("it was made from a list of changes")
	}
	if !c.sink.Wants(op) {
		return nil
	}
	if op != wire.Delete && c.waiting.Len() == 0 {
		return c.sink.Found(record)
	}
	_, err := c.waiting.Add(record.AppendJSON(nil))
	return err
}

func (c *conversion) printWaiting(ctx context.Context) error {
	for number := range c.waiting.Len() {
		line, err := c.waiting.Get(number)
		if err != nil {
			return err
		}
		record, err := wire.Parse(line, 0)
		if err != nil {
			return err
		}
		difference, _, err := record.InDump()
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := c.sink.Found(difference); err != nil {
			return err
		}
	}
	return nil
}
