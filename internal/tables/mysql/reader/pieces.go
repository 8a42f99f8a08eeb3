package reader

import (
	"context"
	"slices"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// maxRepeatedHash bounds the expression that a server must parse again for each piece.
const maxRepeatedHash = 4 << 10

// ServesPieces implements tables.Reader. Each piece has a SELECT of its own, so the key's
// index must lead straight to its rows. A user's condition might cost a pass each time.
func (r *Reader) ServesPieces(ctx context.Context) (bool, error) {
	indexServes := slices.Equal(r.selection.Table.SortedBy, r.key) && !slices.ContainsFunc(r.key, (*tables.Column).Listed)
	// A piece has two bounds, and each names a column's value at most twice.
	bytesPerPiece := len(r.rowHash) + len(r.table) + 4*maxTextLength(r.selection.Key)
	fits := len(r.rowHash) <= maxRepeatedHash && tables.MaxPieces*bytesPerPiece < r.server.MaxPacket
	if !indexServes || !fits || r.selection.Where != "" {
		return false, nil
	}
	return r.opensCheaply(ctx)
}

// opensCheaply reports whether the table may be named many times in one query. The server opens it anew for
// each, with all its partitions, and engines other than InnoDB take files or connections for that.
func (r *Reader) opensCheaply(ctx context.Context) (bool, error) {
	name := r.selection.Table.Name
	// MIN, since the view may also match a table whose name differs in letter case.
	st := mysql.SQL("SELECT MIN(ENGINE='InnoDB' AND CREATE_OPTIONS NOT LIKE '%partitioned%') FROM information_schema.TABLES")
	rows, err := r.strings(ctx, st.Add(" WHERE TABLE_SCHEMA=").Bind(name.Database).Add(" AND TABLE_NAME=").Bind(name.Table))
	return err == nil && rows[0][0] == "1", err
}

// SampleBounds implements tables.Reader.
func (r *Reader) SampleBounds(ctx context.Context, span tables.Span, oneIn, count int) ([]tables.Key, error) {
	list := newValueList(r.boundKey)
	st := r.selectIn(span, list.sql).Add(" AND RAND()<", strconv.FormatFloat(1/float64(oneIn), 'e', -1, 64))
	if list.testsLossy { // or it would be chance whether such a key ends the run
		st.Add(" AND NOT (", mysql.IsLossy(r.boundKey...), ")")
	}
	keys, err := r.readBounds(ctx, list, st.Add(r.orderByKey(""), " LIMIT ", strconv.Itoa(count)))
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	return keys, r.refuseStandstill(span, keys[len(keys)-1])
}

// sumsOfPieces is a query for the number, count and sum of each piece.
func (r *Reader) sumsOfPieces(pieces []tables.Span) *mysql.Statement {
	st := mysql.SQL()
	for i, piece := range pieces {
		st.Separate(i, " UNION ALL ").Add("SELECT ", strconv.Itoa(i), ",COUNT(*),BIT_XOR(", r.rowHash, ") FROM ", r.table, " WHERE ", r.where)
		r.addSpan(st, piece)
	}
	return st
}

// addPieces narrows a query to the wanted pieces.
func (r *Reader) addPieces(st *mysql.Statement, pieces []tables.Span, wanted []int) {
	st.Add(" AND (")
	for i, piece := range wanted {
		r.addSpan(st.Separate(i, " OR ").Add("TRUE"), pieces[piece])
	}
	st.Add(")")
}
