// Package reader reads one side of a comparison from a MySQL table.
package reader

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// A Reader is a tables.Reader.
type Reader struct {
	server    *mysql.Server
	link      mysql.Link
	selection tables.Selection
	hasher    hasher

	table string // its quoted name
	where string // the user's condition in parentheses, or TRUE
	key   []*tables.Column
	// boundKey is the key as a bound has it.
	boundKey []*tables.Column
	// rowHash is an expression for the hash of all the compared columns.
	rowHash string
	// keySpan bounds the rows that are asked for by their keys.
	keySpan      tables.Span
	fingerprints fingerprintList
	copied       copiedList
	short        shortList
}

var _ tables.Reader = (*Reader)(nil)

// New returns a Reader that runs all its statements on link. It asks the server nothing yet.
func New(server *mysql.Server, link mysql.Link, selection tables.Selection, hash tables.Hash) *Reader {
	h := hasher{hash: hash, key: selection.Key, maxPacket: server.MaxPacket}
	r := &Reader{
		server: server, link: link, selection: selection, hasher: h,
		table:        selection.Table.Name.Quoted(),
		where:        "TRUE",
		key:          selection.Key.Own(),
		rowHash:      h.row(selection.Compared),
		fingerprints: newFingerprintList(selection, h),
		copied:       newCopiedList(selection),
		short:        newShortList(selection.Compared.Own()),
	}
	if selection.Where != "" {
		r.where = "(" + selection.Where + "\n)" // it may end in a comment
	}
	for _, c := range r.key {
		r.boundKey = append(r.boundKey, c.Ordered())
	}
	return r
}

func (r *Reader) query(ctx context.Context, st *mysql.Statement, each func(cells [][]byte) error) error {
	return r.server.QueryOn(ctx, r.link, st, each)
}

func (r *Reader) strings(ctx context.Context, st *mysql.Statement) ([][]string, error) {
	return r.server.StringsOn(ctx, r.link, st)
}

// selectIn starts a query of the rows in a span that meet the user's condition.
func (r *Reader) selectIn(span tables.Span, list ...string) *mysql.Statement {
	return r.selectWhere(r.where, span, list...)
}

func (r *Reader) selectWhere(condition string, span tables.Span, list ...string) *mysql.Statement {
	st := mysql.SQL("SELECT ", strings.Join(list, ","), " FROM ", r.table, " WHERE ", condition)
	return r.addSpan(st, span)
}

func (r *Reader) addSpan(st *mysql.Statement, span tables.Span) *mysql.Statement {
	if span.Empty {
		return st.Add(" AND FALSE")
	}
	if span.After != "" {
		st.Add(" AND ").After(r.boundKey, span.After)
	}
	if span.UpTo != "" {
		st.Add(" AND ").UpTo(r.boundKey, span.UpTo)
	}
	return st
}

// orderByKey qualifies the names, which would else mean the columns of the result.
func (r *Reader) orderByKey(direction string) string {
	names := make([]string, len(r.key))
	for i, c := range r.key {
		names[i] = r.table + "." + c.Quoted() + direction
	}
	return " ORDER BY " + strings.Join(names, ",")
}

// Bound implements tables.Reader.
func (r *Reader) Bound(ctx context.Context, span tables.Span, n int) (tables.Key, error) {
	nthAndNext := " LIMIT " + strconv.Itoa(n-1) + ",2"
	list := newValueList(r.boundKey)
	keys, err := r.readBounds(ctx, list, r.selectIn(span, list.sql).Add(r.orderByKey(""), nthAndNext))
	if err != nil || len(keys) < 2 {
		return "", err
	}
	return keys[0], r.refuseStandstill(span, keys[0])
}

// refuseStandstill stops at a bound that the scan would never get past.
func (r *Reader) refuseStandstill(span tables.Span, bound tables.Key) error {
	if bound != span.After {
		return nil
	}
	return fmt.Errorf("%s: the server sorts the key %s of %s after itself; choose another key with --key",
		r.server.Label, bound.Fields(r.boundKey), r.selection.Table.Name)
}

// BoundNear implements tables.Reader.
func (r *Reader) BoundNear(ctx context.Context, span tables.Span, key tables.Key) (tables.Key, error) {
	list := newValueList(r.boundKey)
	st := r.selectIn(span, list.sql).Add(" AND ").UpTo(r.boundKey, key).Add(r.orderByKey(" DESC"), " LIMIT 1")
	keys, err := r.readBounds(ctx, list, st)
	if err != nil || len(keys) == 0 {
		return "", err
	}
	return keys[0], nil
}

func (r *Reader) readBounds(ctx context.Context, list valueList, st *mysql.Statement) ([]tables.Key, error) {
	var keys []tables.Key
	err := r.query(ctx, st, func(cells [][]byte) error {
		key := list.read(cells)
		keys = append(keys, tables.KeyOf(r.boundKey, key.Values))
		return r.refuseLossyKey(key)
	})
	return keys, err
}

// refuseLossyKey stops at a key that no query could find again.
func (r *Reader) refuseLossyKey(key tables.Row) error {
	if !key.Lossy {
		return nil
	}
	return fmt.Errorf("%s: the key %s has bytes that don't convert to Unicode and back; correct the row or the column's character set",
		r.selection.Table.Name, tables.KeyOf(r.key, key.Values).Fields(r.key))
}

// Count returns the number of selected rows in a span.
func (r *Reader) Count(ctx context.Context, span tables.Span) (int64, error) {
	rows, err := r.strings(ctx, r.selectIn(span, "COUNT(*)"))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

// HasSelectedRows reports whether any row of the table meets the user's condition.
func (r *Reader) HasSelectedRows(ctx context.Context) (bool, error) {
	return r.exists(ctx, r.selectIn(tables.Span{}, "1"))
}

// HasRowsIn reports whether a span has any row, whatever the user's condition says.
func (r *Reader) HasRowsIn(ctx context.Context, span tables.Span) (bool, error) {
	return r.exists(ctx, r.selectWhere("TRUE", span, "1"))
}

// CountErrorValues counts the selected rows of a span in which an ENUM holds no member of its list.
func (r *Reader) CountErrorValues(ctx context.Context, enum *tables.Column, span tables.Span) (int64, error) {
	var count int64
	err := r.query(ctx, r.selectIn(span, "COUNT(*)").Add(" AND ", enum.Quoted(), "+0=0"), func(cells [][]byte) error {
		var read numbers
		count = read.count(cells[0])
		return read.err
	})
	return count, err
}

func (r *Reader) exists(ctx context.Context, st *mysql.Statement) (bool, error) {
	rows, err := r.strings(ctx, st.Add(" LIMIT 1"))
	return len(rows) > 0, err
}
