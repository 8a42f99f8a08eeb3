package reader

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// CheckWhere has the server try the user's condition, if there is one. flag is where that came from.
func (r *Reader) CheckWhere(ctx context.Context, flag string) error {
	if r.selection.Where == "" {
		return nil
	}
	if !utf8.ValidString(r.selection.Where) {
		return fmt.Errorf("%s is not UTF-8, and would match other rows than it seems to; if it is from a file, save that as UTF-8", flag)
	}
	// It must also be valid without our parentheses, or "a) OR (b" could break out of them.
	bare := r.selection.Where + "\n"
	for _, condition := range []string{r.where, bare} {
		if _, err := r.strings(ctx, mysql.SQL("SELECT 1 FROM ", r.table, " WHERE ", condition, " LIMIT 0")); err != nil {
			return fmt.Errorf("%s on %s: %w", flag, r.selection.Table.Name, err)
		}
	}
	return nil
}

// CheckKey makes sure that the key identifies every selected row, and that ranges of it skip none.
func (r *Reader) CheckKey(ctx context.Context) error {
	if err := r.checkOrder(ctx); err != nil {
		return err
	}
	if err := r.checkNotNull(ctx); err != nil {
		return err
	}
	return r.checkUnique(ctx)
}

const controlCharacter = `[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]`

// checkOrder refuses keys that MariaDB sorts one way in its index, where it pads
// a CHAR, and another in a condition: a range would skip the rows around them.
func (r *Reader) checkOrder(ctx context.Context) error {
	for _, c := range r.key {
		if c.Base != "char" || !strings.Contains(c.Collation, "nopad") {
			continue
		}
		st := r.selectIn(tables.Span{}, mysql.SelectList(r.key))
		st.Add(" AND CONVERT(", c.Quoted(), " USING utf8mb4) REGEXP ").Bind(controlCharacter).Add(" LIMIT 1")
		err := r.query(ctx, st, func(cells [][]byte) error {
			return fmt.Errorf("the key %s of %s has a control character, which the server's index misplaces in a CHAR with a NO PAD collation; make %s a VARCHAR",
				tables.KeyOf(r.key, cells).Fields(r.key), r.selection.Table.Name, c.Name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkNotNull(ctx context.Context) error {
	for _, c := range r.key {
		if !c.Nullable {
			continue
		}
		hasNull, err := r.exists(ctx, r.selectIn(tables.Span{}, "1").Add(" AND ", c.Quoted(), " IS NULL"))
		if err != nil {
			return err
		}
		if hasNull {
			return fmt.Errorf("%s: key column %s is NULL in a row of %s, so it can't identify rows", r.server.Label, c.Name, r.selection.Table.Name)
		}
	}
	return nil
}

// checkUnique looks for a repeated key, where no index rules that out.
func (r *Reader) checkUnique(ctx context.Context) error {
	if r.selection.Table.Enforces(r.key) {
		return nil
	}
	st := r.selectIn(tables.Span{}, mysql.SelectList(r.key)).Add(" GROUP BY ", tables.NameList(r.key), " HAVING COUNT(*)>1 LIMIT 1")
	return r.query(ctx, st, func(cells [][]byte) error { return r.selection.RepeatedKeyError(tables.KeyOf(r.key, cells)) })
}
