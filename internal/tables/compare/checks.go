package compare

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"unicode/utf8"

	"syncpipe/internal/tables"
)

// checkWhere tries the condition bare too, or "a) OR (b" would leave its parentheses.
func (s *side) checkWhere(ctx context.Context, flag string) error {
	if !utf8.ValidString(s.where) {
		return fmt.Errorf("%s is not UTF-8, and would match other rows than it seems to; if it is from a file, save that as UTF-8", flag)
	}
	for _, condition := range []string{s.where, strings.TrimSuffix(strings.TrimPrefix(s.where, "("), ")")} {
		if _, err := s.Strings(ctx, tables.SQL("SELECT 1 FROM ", s.table.Name.SQL(), " WHERE ", condition, " LIMIT 0")); err != nil {
			return fmt.Errorf("%s on %s: %w", flag, s.table.Name, err)
		}
	}
	return nil
}

// checkOrder refuses keys that MariaDB sorts one way in its index, where it pads
// a CHAR, and another in a condition: a range would skip the rows around them.
func (s *side) checkOrder(ctx context.Context) error {
	for _, c := range s.key {
		if c.Base != "char" || !strings.Contains(c.Collation, "nopad") {
			continue
		}
		st := s.selectIn(span{}, tables.SelectList(s.key)).Add(" AND CONVERT(", c.SQL(), " USING utf8mb4) REGEXP ").Bind(`[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]`).Add(" LIMIT 1")
		err := s.Query(ctx, st, func(cells []sql.RawBytes) error {
			return fmt.Errorf("the key %s of %s has a control character, which the server's index misplaces in a CHAR with a NO PAD collation; make %s a VARCHAR",
				tables.KeyOf(s.key, cells).Fields(s.key), s.table.Name, c.Name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnique makes sure that the key names one row, where the schema doesn't.
func (s *side) checkUnique(ctx context.Context) error {
	for _, c := range s.key {
		if !c.Nullable {
			continue
		}
		if rows, err := s.Strings(ctx, s.selectIn(span{}, "1").Add(" AND ", c.SQL(), " IS NULL LIMIT 1")); err != nil {
			return err
		} else if len(rows) > 0 {
			return fmt.Errorf("%s: key column %s is NULL in a row of %s, so it can't identify rows", s.Label, c.Name, s.table.Name)
		}
	}
	if s.table.Enforces(s.key) {
		return nil
	}
	st := s.selectIn(span{}, tables.SelectList(s.key)).Add(" GROUP BY ", tables.NameList(s.key), " HAVING COUNT(*)>1 LIMIT 1")
	return s.Query(ctx, st, func(cells []sql.RawBytes) error { return s.repeated(tables.KeyOf(s.key, cells)) })
}

func (s *side) repeated(key tables.Key) error {
	return fmt.Errorf("the key %s is repeated in %s, so it can't identify rows", key.Fields(s.key), s.table.Name)
}
