package rowdiff

import (
	"context"
	"fmt"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

const spoolMemory = 4 << 20

// A spool keeps rows of the source until their query has ended. Printing may
// stall, and the server would give up on a client that doesn't read.
//
// An entry is a byte of flags, the op, the old key, the values, and what an update changes.
type spool struct {
	table   Table
	out     Output
	entries *spill.Sorter
	changes explainer
	// entry is the last one added. Its memory serves for the next.
	entry []byte
	// bytes is the size of all entries.
	bytes int
}

// The flags of an entry.
const (
	flagLossy byte = 1 << iota
	flagChangesReferenced
	flagChangesReferring
	flagRestated
)

func newSpool(table Table, out Output) *spool {
	return &spool{table: table, out: out, entries: spill.NewSorter(spoolMemory), changes: newExplainer(table.Source.Selection.Compared)}
}

func (s *spool) close() { s.entries.Close() }

func (s *spool) rows() int { return int(s.entries.Len()) }

// add copies a row, if its record is wanted.
func (s *spool) add(v verdict, row tables.Row) error {
	if !s.out.Wants(v.op) {
		return nil
	}
	var flags byte
	if row.Lossy {
		flags |= flagLossy
	}
	if v.changesReferenced {
		flags |= flagChangesReferenced
	}
	if v.changesReferring {
		flags |= flagChangesReferring
	}
	if v.restated {
		flags |= flagRestated
	}
	s.entry = append(s.entry[:0], flags)
	s.entry = tables.AppendPacked(s.entry, v.op)
	s.entry = tables.AppendPacked(s.entry, v.oldKey)
	for i, value := range row.Values {
		mark := len(s.entry)
		s.entry = appendNullable(s.entry, value)
		if slices.Contains(row.Encoded, i) {
			s.entry[mark] = encodedMark
		}
	}
	if v.old.state.key != "" {
		s.entry = appendChanges(s.entry, s.changes.why(v.row, v.old.state), v.old.short)
	}
	s.bytes += len(s.entry)
	return s.entries.Add(nil, s.entry) // without a key, entries keep their order
}

// report hands the rows to the output as records.
func (s *spool) report(ctx context.Context) error {
	selection := s.table.Source.Selection
	// The output keeps no record, so one serves for all the rows.
	record := wire.Row{Table: s.table.Name, Key: make(wire.Fields, len(selection.Key)), Row: make(wire.Fields, len(selection.Copied))}
	keyPlaces := make([]int, len(selection.Key))
	for i, p := range selection.Key {
		keyPlaces[i] = slices.Index(selection.Copied, p)
	}
	for entry, err := range s.entries.All() {
		if err != nil {
			return err
		}
		flags := entry.Value[0]
		s.unpack(string(entry.Value[1:]), &record)
		for i, place := range keyPlaces {
			record.Key[i] = record.Row[place]
		}
		if flags&flagLossy != 0 {
			err := fmt.Errorf("the source's row %s of %s has bytes that don't convert to Unicode and back, so it can't be copied; correct the row or the column's character set",
				record.Key, selection.Table.Name)
			s.out.Fault(RowError{Key: slices.Clone(record.Key), Err: err})
			continue
		}
		d := Difference{Record: record, ChangesReferenced: flags&flagChangesReferenced != 0, ChangesReferring: flags&flagChangesReferring != 0}
		d.Restated = flags&flagRestated != 0
		if err := s.out.Found(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// unpack sets a record's op, old key, row and changes from what follows an entry's flags.
func (s *spool) unpack(packed string, record *wire.Row) {
	op, rest := tables.CutPacked(packed)
	oldKey, rest := tables.CutPacked(rest)
	record.Op, record.OldKey = wire.Op(op), nil
	if oldKey != "" {
		record.OldKey = tables.Key(oldKey).Fields(s.table.Target.Selection.Key.Own())
	}
	for i, p := range s.table.Source.Selection.Copied {
		var text string
		var isNull bool
		isEncoded := rest[0] == encodedMark
		text, isNull, rest = cutNullable(rest)
		record.Row[i] = wire.Field{Name: p.Other.Name}
		if isEncoded {
			record.Row[i].Value = wire.EncodedValue(p.Own.Charset, text)
		} else if !isNull {
			record.Row[i].Value = p.Own.Value(text)
		}
	}
	unpackChanges(rest, record)
}

// The first byte of a packed value that may be NULL.
const (
	nullMark byte = iota
	valueMark
	// encodedMark is for a value among a Row's Encoded.
	encodedMark
)

// appendNullable packs a value so that NULL, which is nil, differs from the empty string.
func appendNullable(dst, value []byte) []byte {
	if value == nil {
		return append(dst, nullMark)
	}
	return tables.AppendPacked(append(dst, valueMark), value)
}

func cutNullable(packed string) (text string, isNull bool, rest string) {
	if packed[0] == nullMark {
		return "", true, packed[1:]
	}
	text, rest = tables.CutPacked(packed[1:])
	return text, false, rest
}
