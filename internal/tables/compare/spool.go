package compare

import (
	"database/sql"
	"fmt"
	"slices"

	"syncpipe/internal/spill"
	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

const spoolMemory = 4 << 20

// A spool keeps rows until their result has been read whole: printing may
// stall, and the server would give up on a client that doesn't read.
type spool struct {
	*spill.Sorter
	job    *job
	packed []byte
	bytes  int
}

func (j *job) newSpool() *spool { return &spool{Sorter: spill.NewSorter(spoolMemory), job: j} }

// add takes the cells of the job's rowList.
func (s *spool) add(op wire.Op, r rank, oldKey tables.Key, cells []sql.RawBytes) error {
	if !s.job.sink.Wants(op) {
		return nil
	}
	s.packed = tables.AppendPacked(tables.AppendPacked(append(s.packed[:0], byte(r)), op), oldKey)
	for _, cell := range cells {
		if cell == nil {
			s.packed = append(s.packed, 0)
		} else {
			s.packed = tables.AppendPacked(append(s.packed, 1), cell)
		}
	}
	s.bytes += len(s.packed)
	return s.Add(nil, s.packed)
}

func (s *spool) print() error {
	j := s.job
	// Found has spelled a record when it returns, so these serve for all.
	record := wire.Row{Table: j.name, Key: make(wire.Fields, len(j.key)), Row: make(wire.Fields, len(j.synced))}
	keyPlaces := make([]int, len(j.key))
	for i, p := range j.key {
		keyPlaces[i] = slices.Index(j.synced, p)
	}
	for entry, err := range s.All() {
		if err != nil {
			return err
		}
		op, rest := tables.CutPacked(string(entry.Value[1:]))
		oldKey, rest := tables.CutPacked(rest)
		record.Op, record.OldKey = wire.Op(op), nil
		if oldKey != "" {
			record.OldKey = tables.Key(oldKey).Fields(j.sides[target].key)
		}
		for i, p := range j.synced {
			null := rest[0] == 0
			rest, record.Row[i] = rest[1:], wire.Field{Name: p.other.Name}
			if !null {
				var text string
				text, rest = tables.CutPacked(rest)
				record.Row[i].Value = p.own.Value(text)
			}
		}
		for i, place := range keyPlaces {
			record.Key[i] = record.Row[place]
		}
		if rest != "" && rest[len(rest)-1] != '0' { // the last cell is lossy's
			j.fault(fmt.Errorf("the source's row %s of %s has bytes that don't convert to Unicode and back, so it can't be copied; correct the row or the column's character set",
				record.Key, j.sides[source].table.Name))
		} else if err := j.found(record, rank(entry.Value[0])); err != nil {
			return err
		}
	}
	return nil
}
