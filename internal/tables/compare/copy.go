package compare

import (
	"context"
	"database/sql"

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
		// LIMIT alone could skip rows: a sort without an index looks only at the start of a long key.
		bound, err := j.sides[source].nth(ctx, rest, limit)
		if err != nil {
			return err
		} else if bound == "" {
			_, err := j.copySpan(ctx, rest)
			return err
		}
		var head span
		head, rest = rest.cut(bound)
		bytes, err := j.copySpan(ctx, head)
		if err != nil {
			return err
		}
		limit = max(min(spoolMemory/2*limit/max(bytes, 1), 8*limit, most), 1)
	}
}

func (j *job) copySpan(ctx context.Context, r span) (bytes int, err error) {
	s, out := j.sides[source], j.newSpool()
	defer out.Close()
	err = s.Query(ctx, s.selectIn(r, j.rowList).Add(s.orderBy("")), func(cells []sql.RawBytes) error { return out.add(wire.Create, immediate, "", cells) })
	if err != nil {
		return 0, err
	}
	j.scanned(int(out.Len()))
	return out.bytes, out.print()
}
