package reader

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

const (
	// maxJoinedBytes bounds the text of one span, which the server holds in memory.
	maxJoinedBytes = 64 << 20
	// A query repeats the row's expression and two keys for each of up to 200 spans. These keep it below minPacket.
	maxExpressionBytes = 4 << 10
	maxKeyBytes        = 1200
	minPacket          = 4 << 20
	// firstWithSetVar is the first version of MySQL in which a statement can raise group_concat_max_len for itself.
	firstWithSetVar = 80003
)

// MaxDigestRows implements tables.Reader.
func (r *Reader) MaxDigestRows() int {
	indexServesRanges := r.selection.Table.Enforces(r.key) && !slices.ContainsFunc(r.key, (*tables.Column).Listed)
	queryFits := r.server.MaxPacket >= minPacket && len(r.rowHash)+len(r.where) <= maxExpressionBytes && maxTextLength(r.selection.Key) <= maxKeyBytes
	// A CRC for each row costs less than joining the rows does.
	savesTime := r.hasher.hash != tables.CRC32
	if !indexServesRanges || !queryFits || !savesTime || r.server.Version < firstWithSetVar {
		return 0
	}
	return min(maxJoinedBytes, r.server.MaxPacket) / maxTextLength(r.selection.Compared)
}

// SampleBounds implements tables.Reader.
func (r *Reader) SampleBounds(ctx context.Context, span tables.Span, oneIn, count int) ([]tables.Key, error) {
	list := newValueList(r.boundKey)
	st := r.selectIn(span, list.sql).Add(" AND RAND()<", strconv.FormatFloat(1/float64(oneIn), 'e', -1, 64))
	if list.testsLossy {
		st.Add(" AND NOT (", mysql.IsLossy(r.boundKey...), ")")
	}
	keys, err := r.readBounds(ctx, list, st.Add(r.orderByKey(""), " LIMIT ", strconv.Itoa(count)))
	if err == nil && slices.Contains(keys, span.After) {
		return nil, r.sortsAfterItselfError(span.After)
	}
	return keys, err
}

// Digests implements tables.Reader. Each span has a SELECT of its own, since GROUP BY would sort the rows first.
//
// GROUP_CONCAT cuts a long text short with only a warning, and skips a row whose text has outgrown max_allowed_packet.
// So the server gives a digest only for so few rows that neither can have happened, by the limits that were in force.
func (r *Reader) Digests(ctx context.Context, spans []tables.Span) ([]tables.Digest, error) {
	digest := fmt.Sprintf("IF(COUNT(*)*%d<LEAST(@@group_concat_max_len,@@max_allowed_packet),%s,NULL)",
		maxTextLength(r.selection.Compared), hashOf(r.hasher.hash, r.hasher.joinedTexts(r.selection.Compared)))
	raisedLimit := "group_concat_max_len=" + strconv.Itoa(maxJoinedBytes)
	st := mysql.SQL("SELECT /*+ SET_VAR(", raisedLimit, ") */ ")
	if r.server.MariaDB {
		st = mysql.SQL("SET STATEMENT ", raisedLimit, " FOR SELECT ")
	}
	for i, span := range spans {
		st.Separate(i, " UNION ALL SELECT ").Add(strconv.Itoa(i), ",COUNT(*),", digest, " FROM ", r.table, " WHERE ", r.where)
		r.addSpan(st, span)
	}
	digests, answered := make([]tables.Digest, len(spans)), 0
	err := r.query(ctx, st, func(cells [][]byte) error {
		var read numbers
		place := read.unsigned(cells[0]) % uint64(len(spans))
		digests[place] = tables.Digest{Rows: int(read.count(cells[1])), Hash: string(cells[2])}
		answered++
		return read.err
	})
	if err == nil && answered != len(spans) { // a span without an answer would pass for empty
		return nil, fmt.Errorf("%s: %d digests came for %d ranges of %s", r.server.Label, answered, len(spans), r.selection.Table.Name)
	}
	return digests, err
}

// HashesOf implements tables.Reader.
func (r *Reader) HashesOf(ctx context.Context, spans []tables.Span) (tables.RowHashes, error) {
	keyList := newValueList(r.key)
	st := r.selectIn(tables.Span{}, r.rowHash, keyList.sql).Add(" AND (")
	for i, span := range spans {
		r.addSpan(st.Separate(i, " OR ").Add("TRUE"), span)
	}
	return r.readHashes(ctx, keyList, st.Add(")"))
}
