package writer

import (
	"context"
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

func (x *serverTx) Fold(ctx context.Context, columns []*tables.Column, values []tables.Key) ([]tables.Key, error) {
	if !slices.ContainsFunc(columns, isCollated) {
		return values, nil
	}
	// One column at a time: rest has what is left of each value, and folded what is done.
	folded, rest := make([]tables.Key, len(values)), slices.Clone(values)
	for _, column := range columns {
		texts := make([]string, len(values))
		for i := range rest {
			text, others := tables.CutPacked(string(rest[i]))
			texts[i], rest[i] = text, tables.Key(others)
		}
		if err := x.foldTexts(ctx, column, texts); err != nil {
			return nil, err
		}
		for i, text := range texts {
			folded[i] = tables.Key(tables.AppendPacked([]byte(folded[i]), text))
		}
	}
	return folded, nil
}

// isCollated reports whether a column takes different texts as equal.
func isCollated(c *tables.Column) bool { return c.Collation != "" && !c.Listed() }

// ignoresTrailingSpaces reports a PAD SPACE collation.
func ignoresTrailingSpaces(collation string) bool {
	return !strings.Contains(collation, "_nopad_") && !strings.Contains(collation, "_0900_")
}

// foldTexts replaces each text by what the column's collation compares.
func (x *serverTx) foldTexts(ctx context.Context, column *tables.Column, texts []string) error {
	if !isCollated(column) {
		return nil
	}
	if ignoresTrailingSpaces(column.Collation) {
		for i, text := range texts {
			texts[i] = strings.TrimRight(text, " ")
		}
	}
	if strings.HasSuffix(column.Collation, "_bin") {
		return nil
	}
	size := func(text string) int { return tables.Key(text).Size(1) }
	for chunk := range tables.Chunks(texts, tables.KeysPerQuery, x.target.MaxStatement(), size) {
		if err := x.replaceByWeights(ctx, column, chunk); err != nil {
			return err
		}
	}
	return nil
}

// replaceByWeights leaves a text that has no weight, such as bytes of another character set, as it is.
func (x *serverTx) replaceByWeights(ctx context.Context, column *tables.Column, texts []string) error {
	st := mysql.SQL("SELECT ")
	for i, text := range texts {
		st.Separate(i, ",").Add("WEIGHT_STRING(CONVERT(").Value(column, wire.Value{Form: wire.String, Text: text})
		st.Add(" USING ", tables.Quote(column.Charset), ") COLLATE ", tables.Quote(column.Collation), ") w")
	}
	err := x.classify(ctx, x.query(ctx, st, noLock, func(cells [][]byte) {
		for i, cell := range cells {
			if cell != nil {
				texts[i] = string(cell)
			}
		}
	}))
	if tables.CauseOf(err) == tables.Invalid {
		return nil
	}
	return err
}
