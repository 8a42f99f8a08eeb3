package writer

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

// The locks that a query may take.
const (
	noLock        = ""
	exclusiveLock = " FOR UPDATE"
	sharedLock    = " LOCK IN SHARE MODE"
)

// query takes the lock only inside a transaction that writes.
func (x *serverTx) query(ctx context.Context, st *mysql.Statement, lock string, each func([][]byte)) error {
	if !x.onlyReads() {
		st.Add(lock)
	}
	return st.Query(ctx, x.link, func(cells [][]byte) error {
		each(cells)
		return nil
	})
}

// selectSQL reads a list of expressions from the rows that have one of the values in a place.
func selectSQL(list string, from tables.Place, values []tables.Key) *mysql.Statement {
	st := mysql.SQL("SELECT ", list, " FROM ")
	if from.Prefixes == nil {
		st.Add(from.Table.Quoted())
	} else {
		addPrefixTable(st, from, values)
	}
	return st.Add(" WHERE ").In(from.Columns, values...)
}

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// addPrefixTable adds a derived table whose columns are cut as an index cuts
// them. It holds the rows that start like the values, which that index can find.
func addPrefixTable(st *mysql.Statement, index tables.Place, values []tables.Key) {
	st.Add("(SELECT ")
	for i, column := range index.Columns {
		st.Separate(i, ",")
		if length := index.Prefixes[i]; length > 0 {
			st.Add("LEFT(", column.Quoted(), ",", strconv.Itoa(length), ") ")
		}
		st.Add(column.Quoted())
	}
	st.Add(" FROM ", index.Table.Quoted(), " WHERE ")
	for n, value := range values {
		st.Separate(n, " OR ")
		for i, field := range value.Fields(index.Columns) {
			st.Separate(i, " AND ")
			if index.Prefixes[i] == 0 {
				st.In(index.Columns[i:i+1], tables.Key(tables.AppendPacked(nil, field.Text)))
				continue
			}
			// Unlike an index, LIKE never ignores spaces at the end.
			pattern := wire.Value{Form: wire.String, Text: likeEscaper.Replace(strings.TrimRight(field.Text, " ")) + "%"}
			st.Add(index.Columns[i].Quoted(), " LIKE ").Value(index.Columns[i], pattern).Add(" ESCAPE '!'")
		}
	}
	st.Add(") prefixes")
}

func (x *serverTx) Lock(ctx context.Context, table *tables.LinkedTable, keyColumns []*tables.Column, keys []tables.Key) (map[tables.Key]tables.Image, error) {
	x.undoable = table.Transactional
	rows := make(map[tables.Key]tables.Image, len(keys))
	st := selectSQL(mysql.SelectList(slices.Concat(keyColumns, table.Watched)), tables.Place{Table: table.ID, Columns: keyColumns}, keys)
	err := x.query(ctx, st, exclusiveLock, func(cells [][]byte) {
		row := make(tables.Image, len(table.Watched))
		for i, cell := range cells[len(keyColumns):] {
			if cell != nil {
				row[i] = table.Watched[i].Value(string(cell))
			}
		}
		rows[tables.KeyOf(keyColumns, cells)] = row
	})
	return rows, x.classify(ctx, err)
}

func (x *serverTx) Count(ctx context.Context, in tables.Place, values []tables.Key) ([]int64, error) {
	byValue := make(map[tables.Key]int64, len(values))
	size := func(value tables.Key) int { return value.Size(len(in.Columns)) }
	for chunk := range tables.Chunks(values, tables.KeysPerQuery, x.target.MaxStatement(), size) {
		err := x.countInto(ctx, byValue, in, chunk)
		if mysql.IsMissingTable(err) { // a foreign key may name a table that isn't there
			break
		} else if err != nil {
			return nil, x.classify(ctx, err)
		}
	}
	counts := make([]int64, len(values))
	for i, value := range values {
		counts[i] = byValue[value]
	}
	return counts, nil
}

// countInto asks about many values at once. The server answers in its own
// spelling, and only it knows which spellings a collation takes as equal. So
// where an answer can't be matched with a question, it asks about fewer.
func (x *serverTx) countInto(ctx context.Context, counts map[tables.Key]int64, in tables.Place, values []tables.Key) error {
	found := map[tables.Key]int64{}
	st := selectSQL(mysql.SelectList(in.Columns)+",COUNT(*)", in, values).Add(" GROUP BY ", tables.NameList(in.Columns))
	var total int64
	err := x.query(ctx, st, sharedLock, func(cells [][]byte) {
		count, _ := strconv.ParseInt(string(cells[len(in.Columns)]), 10, 64)
		found[tables.KeyOf(in.Columns, cells)] += count
		total += count
	})
	if err != nil || total == 0 {
		return err
	}
	if len(values) == 1 {
		counts[values[0]] = total
		return nil
	}
	var unanswered []tables.Key
	var matched int64
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		matched += found[value]
		if found[value] == 0 {
			unanswered = append(unanswered, value)
		}
	}
	someSpelledOtherwise := matched < total
	if someSpelledOtherwise {
		if err := x.countInto(ctx, counts, in, values[:len(values)/2]); err != nil {
			return err
		}
		return x.countInto(ctx, counts, in, values[len(values)/2:])
	}
	maps.Copy(counts, found)
	isNotNumeric := func(c *tables.Column) bool { return !c.Numeric() }
	if len(unanswered) > 0 && slices.ContainsFunc(in.Columns, isNotNumeric) {
		// Their rows may have been counted under another of the values.
		return x.countInto(ctx, counts, in, unanswered)
	}
	return nil
}

func (x *serverTx) Distinct(ctx context.Context, columns []*tables.Column, in tables.Place, values []tables.Key) ([]tables.Key, error) {
	var found []tables.Key
	size := func(value tables.Key) int { return value.Size(len(in.Columns)) }
	for chunk := range tables.Chunks(values, tables.KeysPerQuery, x.target.MaxStatement(), size) {
		st := selectSQL("DISTINCT "+mysql.SelectList(columns), in, chunk)
		for _, column := range columns {
			st.Add(" AND ", column.Quoted(), " IS NOT NULL")
		}
		err := x.query(ctx, st, sharedLock, func(cells [][]byte) { found = append(found, tables.KeyOf(columns, cells)) })
		if err != nil {
			return nil, x.classify(ctx, err)
		}
	}
	return found, nil
}

func (x *serverTx) Highest(ctx context.Context, table tables.Name, column *tables.Column) (int64, error) {
	var highest int64
	st := mysql.SQL("SELECT FLOOR(MAX(", column.Quoted(), ")+0) FROM ", table.Quoted())
	err := x.query(ctx, st, noLock, func(cells [][]byte) {
		// With 62 bits, a number leaves room to count on. A higher one is taken for 0.
		if n, err := strconv.ParseInt(string(cells[0]), 10, 62); err == nil {
			highest = n
		}
	})
	return highest, x.classify(ctx, err)
}

func (x *serverTx) Relations(ctx context.Context) (*tables.Relations, error) {
	relations, err := x.target.server.RelationsOn(ctx, x.link, "")
	if err != nil {
		return nil, x.aborted(err)
	}
	return relations, nil
}

func (x *serverTx) RecentRelations(ctx context.Context) (*tables.Relations, error) {
	relations, err := x.target.keys.recent(ctx, x.target.server, x.link)
	if err != nil {
		return nil, x.aborted(err)
	}
	return relations, nil
}
