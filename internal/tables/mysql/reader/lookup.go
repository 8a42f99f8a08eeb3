package reader

import (
	"context"
	"strconv"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// Within returns a Reader that finds a row by its key only if that is in a span.
func (r *Reader) Within(span tables.Span) *Reader {
	narrower := *r
	narrower.keySpan = span
	return &narrower
}

// A Lookup asks for the rows that have certain values, as the columns' collations see it.
type Lookup struct {
	// Columns are those to read.
	Columns []*tables.Column
	By      []*tables.Column
	Values  []tables.Key
	// SelectedOnly leaves out the rows outside the user's condition, or outside the span of Within.
	SelectedOnly bool
	// Limit, if not 0, is the most rows to read.
	Limit int
}

// lookupBytes keeps a query well below any max_allowed_packet.
const lookupBytes = 256 << 10

// Find returns the values of the rows that a Lookup asks for.
func (r *Reader) Find(ctx context.Context, lookup Lookup) ([]tables.Image, error) {
	list := mysql.NewExactList(lookup.Columns, r.key)
	size := func(value tables.Key) int { return value.Size(len(lookup.By)) }
	var found []tables.Image
	for values := range tables.Chunks(lookup.Values, tables.KeysPerQuery, lookupBytes, size) {
		st := r.selectWhere("TRUE", tables.Span{}, list.SQL)
		if lookup.SelectedOnly {
			st = r.selectIn(r.keySpan, list.SQL)
		}
		st.Add(" AND ").In(lookup.By, values...)
		if lookup.Limit > 0 {
			st.Add(" LIMIT ", strconv.Itoa(lookup.Limit-len(found)))
		}
		err := r.query(ctx, st, func(cells [][]byte) error {
			row, _ := list.Read(cells)
			image := make(tables.Image, len(lookup.Columns))
			for i, column := range lookup.Columns {
				image[i] = row.Value(i, column)
			}
			found = append(found, image)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
