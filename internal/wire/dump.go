package wire

import (
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
)

// A DumpMark is the "dump" field, which only the first and the last record of a dump have.
// A stream has no trailer, so this is all that tells a whole dump from the start of one.
type DumpMark struct {
	First bool `json:"first,omitzero"`
	Last  bool `json:"last,omitzero"`
	// Records and Checksum, in the last record, are the dump's DumpSum.
	Records  int64  `json:"records,omitzero"`
	Checksum uint64 `json:"checksum,omitzero,string"`
	// Partial, in the last record, says why the dump may lack documents of the indices that it names.
	Partial string `json:"partial,omitzero"`
}

// A DumpSum says which documents a dump holds, in whatever order. That of two dumps in one file is the sum of theirs.
type DumpSum struct {
	Records  int64
	Checksum uint64
}

// Add counts a record.
func (s *DumpSum) Add(record Difference) {
	s.Records++
	if doc, ok := record.(Doc); ok {
		s.Checksum += doc.checksum()
	}
}

// A DumpWriter is a Writer that gives its first and its last record a DumpMark.
// It holds each record back until the next one comes, or until End.
type DumpWriter struct {
	*Writer

	mu   sync.Mutex
	held []byte
	sum  DumpSum
}

// Print writes the record before this one.
func (w *DumpWriter) Print(record Difference) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.release(DumpMark{}); err != nil {
		return err
	}
	w.held = record.AppendJSON(w.held)
	w.sum.Add(record)
	return nil
}

// End writes the record that is held. It is marked as the last only if the dump is complete.
func (w *DumpWriter) End(complete bool, whyPartial string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !complete {
		return w.release(DumpMark{})
	}
	return w.release(DumpMark{Last: true, Records: w.sum.Records, Checksum: w.sum.Checksum, Partial: whyPartial})
}

func (w *DumpWriter) release(mark DumpMark) error {
	if len(w.held) == 0 {
		return nil
	}
	mark.First = w.sum.Records == 1
	if mark != (DumpMark{}) {
		value, err := json.Marshal(mark)
		if err != nil {
			return fmt.Errorf("cannot mark the dump: %w", err)
		}
		// Between two other fields, it would make a grep for those miss this record.
		w.held = append(append(append(reopen(w.held), `,"dump":`...), value...), '}')
	}
	w.held = append(w.held, '\n')
	_, err := w.Write(w.held)
	w.held = w.held[:0]
	return err
}

// reopen takes the closing brace off a record, so that fields can be added.
func reopen(record []byte) []byte { return record[:len(record)-len("}")] }

// InDump decodes a doc, index or object record together with its mark, which most lack.
func (r Record) InDump() (Difference, DumpMark, error) {
	type marked struct {
		Mark DumpMark `json:"dump"`
	}
	switch r.Kind {
	case KindDoc:
		record, err := decode[struct {
			Doc
			marked
		}](r.Raw)
		return record.Doc, record.Mark, err
	case KindIndex:
		record, err := decode[struct {
			Index
			marked
		}](r.Raw)
		return record.Index, record.Mark, err
	case KindObject:
		record, err := decode[struct {
			Object
			marked
		}](r.Raw)
		return record.Object, record.Mark, err
	}
	return nil, DumpMark{}, fmt.Errorf("want a doc, index or object record, got kind %q", string(r.Kind))
}
