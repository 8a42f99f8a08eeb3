package dumpfile

import (
	"cmp"
	"fmt"

	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// marks sets what the marks of a file promise against what it holds. Neither
// depends on the order of lines, so a file may be sorted, or joined from several dumps.
type marks struct {
	firsts, lasts  int
	promised, held wire.DumpSum
	whyPartial     string
	lastLine       int64
}

func (m *marks) add(record wire.Difference, mark wire.DumpMark, line int64) {
	m.held.Add(record)
	m.lastLine = line
	if mark.First {
		m.firsts++
	}
	if mark.Last {
		m.lasts++
		m.promised.Records += mark.Records
		m.promised.Checksum += mark.Checksum
		m.whyPartial = cmp.Or(m.whyPartial, mark.Partial)
	}
}

// Missing returns an error if the file shows that it has lost lines. Call it after io.EOF.
func (r *Reader) Missing() error {
	m := r.marks
	switch {
	case m.firsts > m.lasts:
		return fmt.Errorf("line %d: the dump is cut short or filtered: the file ends without its last record", m.lastLine)
	case m.firsts < m.lasts || m.held.Records < m.promised.Records:
		return fmt.Errorf("line %d: the dump has lost lines: it was written with %s, and the file ends after %d",
			m.lastLine, report.Plural(m.promised.Records, "record", "records"), m.held.Records)
	}
	return nil
}

// Doubt says why a document that the file lacks may yet have been in its index.
// It is "" only for a file that proves to be whole. Call it after io.EOF.
func (r *Reader) Doubt() string {
	m := r.marks
	switch {
	case r.format != wire.FormatRecords:
		return fmt.Sprintf("%s doesn't say whether it is whole", r.format)
	case r.Missing() != nil:
		return "the dump has lost lines"
	case m.lasts == 0:
		return "the records don't say that they are a whole dump, so they may be saved differences, or an older release's dump"
	case m.whyPartial != "":
		return m.whyPartial
	case m.held != m.promised:
		return "records were added or renamed after the dump was written"
	}
	return ""
}
