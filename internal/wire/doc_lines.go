package wire

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// DocLines are doc records that one goroutine spells and then writes together,
// which spares it a lock and a copy for each.
type DocLines struct {
	text []byte
	sum  DumpSum
}

// Add appends a record.
func (l *DocLines) Add(doc *Doc) {
	l.text = append(doc.AppendJSON(l.text), '\n')
	l.sum.Records++
	l.sum.Checksum += doc.checksum()
}

// Count is the number of records.
func (l *DocLines) Count() int64 { return l.sum.Records }

// Bytes returns the records, each with its newline.
func (l *DocLines) Bytes() []byte { return l.text }

// Reset forgets the records, and keeps their memory.
func (l *DocLines) Reset() { *l = DocLines{text: l.text[:0]} }

// checksum is a document's share of a DumpSum.
func (d *Doc) checksum() uint64 {
	var buffer [128]byte
	name := append(append(buffer[:0], d.Index...), 0)
	name = append(append(name, d.ID...), 0)
	return xxh3.Hash(append(name, d.Routing...))
}

// PrintLines is Print for each of the records, of which there must be some.
func (w *DumpWriter) PrintLines(lines *DocLines) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.release(DumpMark{}); err != nil {
		return err
	}
	text, before := lines.text, w.sum.Records
	if before == 0 && lines.Count() > 1 {
		first, rest, _ := bytes.Cut(text, []byte("\n"))
		w.held, w.sum.Records, text = append(w.held, first...), 1, rest
		if err := w.release(DumpMark{}); err != nil {
			return err
		}
	}
	text = bytes.TrimSuffix(text, []byte("\n"))
	startOfLast := bytes.LastIndexByte(text, '\n') + 1
	w.held = append(w.held, text[startOfLast:]...)
	w.sum = DumpSum{Records: before + lines.Count(), Checksum: w.sum.Checksum + lines.sum.Checksum}
	_, err := w.Write(text[:startOfLast])
	return err
}
