package reader

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// selectKeys starts a query of the rows with these keys, whatever the user's condition says.
func (r *Reader) selectKeys(keys []tables.Key, list ...string) *mysql.Statement {
	st := mysql.SQL("SELECT ", strings.Join(list, ","), " FROM ", r.table, " WHERE ").In(r.key, keys...)
	return r.addSpan(st, r.keySpan)
}

// Fingerprints implements tables.Reader.
func (r *Reader) Fingerprints(ctx context.Context, keys []tables.Key, each func(row tables.Fingerprint, selected bool) error) error {
	st := r.selectKeys(keys, r.fingerprints.sql, r.where+" IS TRUE", r.short.sql)
	return r.query(ctx, st, func(cells [][]byte) error {
		fingerprint, rest := r.fingerprints.read(cells)
		fingerprint.Short = r.short.read(rest[1:])
		return each(fingerprint, string(rest[0]) == "1")
	})
}

// Rows implements tables.Reader.
func (r *Reader) Rows(ctx context.Context, keys []tables.Key, each func(tables.Fingerprint, tables.Row) error) error {
	st := r.selectKeys(keys, r.fingerprints.sql, r.copied.sql).Add(" AND ", r.where)
	return r.query(ctx, st, func(cells [][]byte) error {
		fingerprint, rest := r.fingerprints.read(cells)
		return each(fingerprint, r.copied.read(rest))
	})
}

// AllRows implements tables.Reader.
func (r *Reader) AllRows(ctx context.Context, span tables.Span, each func(tables.Row) error) error {
	st := r.selectIn(span, r.copied.sql).Add(r.orderByKey(""))
	return r.query(ctx, st, func(cells [][]byte) error { return each(r.copied.read(cells)) })
}

// CanPage reports whether LIMIT alone cuts the rows into pages. With other keys it could skip
// some: a sort without an index looks only at the start of a long key, and rows may share one.
func (r *Reader) CanPage() bool {
	isOther := func(c *tables.Column) bool { return !c.IsPlainInteger() || c.Nullable }
	return !slices.ContainsFunc(r.key, isOther) && r.selection.Table.Enforces(r.key)
}

// FirstRows is AllRows for at most n rows. It returns the key of the nth, or "" if there are fewer. It needs CanPage.
func (r *Reader) FirstRows(ctx context.Context, span tables.Span, n int, each func(tables.Row) error) (last tables.Key, err error) {
	st := r.selectIn(span, r.copied.sql).Add(r.orderByKey(""), " LIMIT ", strconv.Itoa(n))
	err = r.query(ctx, st, func(cells [][]byte) error {
		n--
		if n == 0 {
			var key [][]byte
			for _, p := range r.selection.Key {
				key = append(key, cells[slices.Index(r.selection.Copied, p)])
			}
			last = tables.KeyOf(r.key, key)
		}
		return each(r.copied.read(cells))
	})
	return last, err
}

// Spellings implements tables.Reader. Only the server knows which key a row
// matches, so each key has a SELECT of its own, marked with the key's index.
func (r *Reader) Spellings(ctx context.Context, keys []tables.Key) (map[tables.Key]tables.Key, error) {
	st := mysql.SQL()
	for i, key := range keys {
		st.Separate(i, " UNION ALL ")
		st.Add("SELECT ", strconv.Itoa(i), ",", mysql.SelectList(r.key), " FROM ", r.table, " WHERE ").In(r.key, key)
	}
	spellings := map[tables.Key]tables.Key{}
	err := r.query(ctx, st, func(cells [][]byte) error {
		index, err := parseUint(cells[0])
		if err != nil {
			return err
		}
		asked, stored := keys[index%uint64(len(keys))], tables.KeyOf(r.key, cells[1:])
		if stored != asked {
			spellings[asked] = stored
		}
		return nil
	})
	return spellings, err
}
