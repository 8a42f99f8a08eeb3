package finder

import (
	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// docBufferBytes makes writes few, and still fits a processor's cache.
const docBufferBytes = 256 << 10

// A DocBuffer is FoundIn for a goroutine that finds many missing documents in a row.
type DocBuffer struct {
	sink  *Sink
	unit  *report.Tally
	lines wire.DocLines
}

// NewDocBuffer returns a DocBuffer, which must be flushed.
func (s *Sink) NewDocBuffer(unit *report.Tally) *DocBuffer { return &DocBuffer{sink: s, unit: unit} }

// Found prints a record, now or by the next Flush.
func (b *DocBuffer) Found(doc *wire.Doc) error {
	s := b.sink
	isOrdinary := doc.Op == wire.Create && s.Wants(wire.Create) && len(doc.Source)+len(doc.SourceText) < docBufferBytes
	if !isOrdinary || !s.TakesLines() {
		if err := b.Flush(); err != nil {
			return err
		}
		return s.FoundIn(b.unit, *doc)
	}
	b.lines.Add(doc)
	if len(b.lines.Bytes()) < docBufferBytes {
		return nil
	}
	return b.Flush()
}

// Flush prints the records that wait.
func (b *DocBuffer) Flush() error {
	count := int(b.lines.Count())
	if count == 0 {
		return nil
	}
	defer b.lines.Reset()
	if dump, ok := b.sink.out.(*wire.DumpWriter); ok {
		b.sink.countLines(b.unit, wire.Create, b.lines.Bytes(), count)
		return Fatal(dump.PrintLines(&b.lines))
	}
	return b.sink.FoundLines(b.unit, wire.Create, b.lines.Bytes(), count)
}
