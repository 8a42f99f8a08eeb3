package reader

import (
	"context"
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
