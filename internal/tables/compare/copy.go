package compare

import (
	"context"
	"database/sql"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

const (
	// firstCopy is small because nothing is known yet about the size of a row.
	firstCopy = 16
	maxCopy   = 10000
)

// copyAll reports every row of the source, in the order of their keys, which
// is the order in which a server takes them fastest.
func (j *job) copyAll(ctx context.Context) error {
	most, rest := maxCopy, j.whole[source]
	if j.BlockSize > 0 {
		most = int(j.BlockSize)
	}
	for limit := min(firstCopy, most); ; {
		if err := j.throttle.wait(ctx); err != nil {
			return err
		}
		last, bytes, err := j.copySome(ctx, rest, limit)
		if err != nil || last == "" {
			return err
		}
		if err := j.sides[source].checkProgress(rest.lo, last); err != nil {
			return err
		}
		rest.lo, limit = last, max(min(spoolMemory/2*limit/max(bytes, 1), 8*limit, most), 1)
	}
}

// copySome returns the last key that it read, or "" at the end.
func (j *job) copySome(ctx context.Context, r span, limit int) (last tables.Key, bytes int, err error) {
	s, out, rows := j.sides[source], j.newSpool(), 0
	defer out.Close()
	st := s.selectIn(r, tables.SelectList(s.ordered), lossy(s.key...), j.rowList).Add(s.orderBy(""), " LIMIT ", strconv.Itoa(limit))
	err = s.Query(ctx, st, func(cells []sql.RawBytes) error {
		if rows++; rows == limit {
			last = tables.KeyOf(s.ordered, cells)
		}
		if err := s.checkKey(cells); err != nil {
			return err
		}
		return out.add(wire.Create, "", cells[len(s.key)+1:])
	})
	if err != nil {
		return "", 0, err
	}
	j.scanned(rows)
	return last, out.bytes, out.print()
}
