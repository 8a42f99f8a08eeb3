package backup

import (
	"fmt"

	"syncpipe/internal/indices"
	"syncpipe/internal/indices/compare/secondlook"
	"syncpipe/internal/wire"
)

// report takes a verdict whose Source is one of suspectGroup.hits.
func (p *pair) report(verdict secondlook.Verdict) error {
	switch {
	case verdict.Err != nil:
		p.check.sink.Fault(fmt.Errorf("%s: %w", p.Name(), verdict.Err))
		return nil //nolint:nilerr // the fault fails the scan at its end, and the other documents go on
	case verdict.Op == wire.Delete:
		return p.reportExtra(verdict.Target)
	case verdict.Op == "":
		p.same++
		return nil
	}
	inFile, inTarget := verdict.Source, verdict.Target
	needed := neededLine{Op: verdict.Op, Pair: p.index.number, ID: inFile.ID, Content: fingerprint(inFile.Source)}
	hasMoved := inTarget != nil && inTarget.Routing != inFile.Routing
	switch {
	case hasMoved && p.doubt() != "":
		// An old_routing deletes too, and the target's copy may be another document, whose line the file has lost.
		needed.Op = wire.Create
		if err := p.reportExtra(inTarget); err != nil {
			return err
		}
	case hasMoved:
		needed.OldRouting = &inTarget.Routing
	}
	if !p.check.sink.Wants(needed.Op) {
		return nil
	}
	if needed.Op == wire.Update && p.check.sink.Text() {
		needed.InTarget = inTarget.Source
	}
	return p.check.need(inFile.SeqNo, needed)
}

// reportExtra takes a document that only the target has.
func (p *pair) reportExtra(hit *indices.Hit) error {
	c := p.check
	if !c.sink.Wants(wire.Delete) {
		return nil
	}
	if p.doubt() != "" {
		p.unproven.add(hit.ID)
		return nil
	}
	emptiesIndex := p.index.documents == 0 && len(c.options.IDs) == 0
	if emptiesIndex && p.tally.Counts().Delete == 0 {
		c.sink.Warn(fmt.Sprintf("%s is empty in %s, so every document of %s in the target is extra; apply --delete would empty it", p.Name(), c.file.Name, p.index.targetName))
	}
	record := wire.Doc{Op: wire.Delete, Index: p.index.targetName, ID: hit.ID, Routing: hit.Routing}
	if c.cluster.Dialect.Typed() {
		record.Type, record.Multitype = hit.Type, p.byType
	}
	return c.sink.FoundIn(&p.tally, record)
}
