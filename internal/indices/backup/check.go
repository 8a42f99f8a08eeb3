package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"syncpipe/internal/canonjson"
	"syncpipe/internal/finder"
	"syncpipe/internal/indices"
	"syncpipe/internal/indices/backup/dumpfile"
	"syncpipe/internal/indices/compare"
	"syncpipe/internal/indices/compare/caveats"
	"syncpipe/internal/report"
	"syncpipe/internal/spill"
	"syncpipe/internal/wire"
)

// A check is the comparison of a file with a cluster. It keeps no document, only fingerprints:
//
//  1. The file is read to its end, so that no record rests on one that is damaged.
//  2. The target's indices are read.
//  3. The fingerprints are sorted by id, and each mismatch gets a second look.
//  4. If the target lacks something, the file is read again for it.
type check struct {
	file    *dumpfile.File
	cluster *indices.Cluster
	options compare.Options
	sink    *finder.Sink
	caveats *caveats.Reporter
	choice  *choice

	// copies has a docCopy for each document of either side, and needed a neededLine for each create and update.
	copies, needed *spill.Sorter
	// doubt says why the file is no proof of a document's absence, or is "".
	doubt string
	// hasObjects says that the file was made with --schema, which keeps the acting settings out of its index records.
	hasObjects bool
}

// Check gives the sink the records that would make the target's indices hold what the file does.
func Check(ctx context.Context, file *dumpfile.File, cluster *indices.Cluster, options compare.Options, sink *finder.Sink) error {
	options.Cover(sink, false)
	budget := max(options.Memory/2, 64<<10)
	c := &check{
		file: file, cluster: cluster, options: options, sink: sink, caveats: caveats.New(sink),
		copies: spill.NewSorter(budget), needed: spill.NewSorter(budget),
	}
	defer c.copies.Close()
	defer c.needed.Close()
	defer c.caveats.AddToSummary()
	var err error
	c.choice, err = newChoice(options, c.caveats)
	if err != nil {
		return err
	}
	if err := c.readFile(ctx); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	pairs, err := c.readTarget(ctx)
	if err != nil {
		return err
	}
	if err := c.findDifferences(ctx, pairs); err != nil {
		return err
	}
	if err := c.printNeeded(ctx, pairs); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	for _, p := range pairs {
		sink.Units().Named(p.index.targetName).Finish(!p.failed && p.unproven.count == 0)
		p.summarise()
	}
	c.choice.warnOfUnseenIDs(sink)
	return nil
}

func (c *check) newHasher() hasher {
	return hasher{encoder: canonjson.NewEncoder(canonjson.Options{Ignore: c.options.IgnoreFields}), withParent: c.cluster.Dialect.ManyTypes()}
}

func (c *check) readFile(ctx context.Context) error {
	reader, err := c.file.ReadFirst(ctx)
	if err != nil {
		return err
	}
	hasher := c.newHasher()
	var objects int64
	err = eachEntry(reader, func(entry dumpfile.Entry) error {
		if op := entry.Record.Head().Op; op != wire.Create {
			return fmt.Errorf("this %s makes the file a list of changes, not a backup; to carry them out, leave out the TARGET and pipe the records to apply es", op)
		}
		switch record := entry.Record.(type) {
		case wire.Doc:
			return c.addFromFile(entry, record, hasher)
		case wire.Index:
			_, err := c.choice.define(record)
			return err
		case wire.Object:
			objects++
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := c.choice.checkAllMatched(); err != nil {
		return err
	}
	if len(c.choice.chosen) == 0 {
		return errors.New("the file has no documents or indices to compare")
	}
	// The lines that are left can still be compared, and restored.
	if err := reader.Missing(); err != nil {
		c.sink.Fault(fmt.Errorf("%s: %w", c.file.Name, err))
	}
	c.hasObjects = objects > 0
	if c.hasObjects {
		c.sink.NotCompared(report.Plural(objects, "object record", "object records") + " of the file")
	}
	c.doubt = reader.Doubt()
	return nil
}

func (c *check) addFromFile(entry dumpfile.Entry, doc wire.Doc, hasher hasher) error {
	index, err := c.choice.ofDocument(&doc)
	if index == nil {
		return err
	}
	content, err := dumpfile.Content(doc)
	if err != nil {
		return err
	}
	c.sink.Scanned(1)
	c.sink.Units().Named(index.targetName).Scanned(1)
	inFile := docCopy{
		side: indices.Source, routing: cmp.Or(doc.Routing, doc.Parent), docType: doc.Type, backing: doc.Backing,
		content: hasher.fingerprint(content, doc.Parent), bytes: uint32(len(content)), line: entry.Line, ifAbsent: entry.IfAbsent,
	}
	return c.copies.Add(sortKey(index.number, doc.ID), inFile.encode())
}
