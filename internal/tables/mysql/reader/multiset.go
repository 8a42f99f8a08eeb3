package reader

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

var _ tables.MultisetReader = (*Reader)(nil)

// summand is an expression for a hash of some columns that can be summed.
func (h hasher) summand(columns tables.Pairs) string {
	switch {
	case len(columns) == 0:
		return "0"
	case h.hash == tables.CRC32:
		// CRCs are nearly linear, so a sum may miss two rows that swap values. The CRC of their digits is not.
		return "CRC32(IFNULL(CRC32(" + h.text(columns) + ")," + unmatchable + "))"
	}
	return h.row(columns)
}

// repeatable makes an expression give a row the same value in each query, so that it can find the row again.
func repeatable(expression string) string { return strings.ReplaceAll(expression, unmatchable, "''") }

func (r *Reader) crcOf(columns tables.Pairs) string {
	if len(columns) == 0 {
		return "0"
	}
	return "IFNULL(CRC32(" + repeatable(r.hasher.text(columns)) + "),0)"
}

// markOfRow returns the expressions for the two parts of a tables.Mark.
func (r *Reader) markOfRow(spread tables.Spread) (crc, hash string) {
	var columns tables.Pairs
	for _, place := range spread.Columns {
		columns = append(columns, r.selection.Compared[place])
	}
	byHash, _ := r.selection.Compared.ByComparison()
	return r.crcOf(columns), repeatable(r.hasher.summand(byHash))
}

func (r *Reader) bucketIn(spread tables.Spread) string {
	crc, _ := r.markOfRow(spread)
	return fmt.Sprintf("(%s&%d)", crc, spread.Buckets-1)
}

// numbers reads cells that hold whole numbers, and keeps the errors.
type numbers struct{ err error }

func (n *numbers) unsigned(cell []byte) uint64 {
	value, err := parseUint(cell)
	n.err = errors.Join(n.err, err)
	return value
}

func (n *numbers) count(cell []byte) int64 { return int64(n.unsigned(cell)) }

func (n *numbers) mark(cells [][]byte) tables.Mark {
	return tables.Mark{CRC: uint32(n.unsigned(cells[0])), Hash: n.unsigned(cells[1])}
}

// Sample implements tables.MultisetReader.
func (r *Reader) Sample(ctx context.Context, columns tables.Pairs, rows int) (tables.Sample, error) {
	counts, crcs := []string{"COUNT(*)", "COUNT(DISTINCT whole)"}, []string{r.crcOf(r.selection.Compared) + " whole"}
	for i := range columns {
		name := "c" + strconv.Itoa(i)
		counts, crcs = append(counts, "COUNT(DISTINCT "+name+")"), append(crcs, r.crcOf(columns[i:i+1])+" "+name)
	}
	st := mysql.SQL("SELECT ", strings.Join(counts, ","), " FROM (SELECT ", strings.Join(crcs, ","),
		" FROM ", r.table, " WHERE ", r.where, " LIMIT ", strconv.Itoa(rows), ") first_rows")
	var sample tables.Sample
	err := r.query(ctx, st, func(cells [][]byte) error {
		var read numbers
		sample.Rows, sample.DistinctRows = read.count(cells[0]), read.count(cells[1])
		for _, cell := range cells[2:] {
			sample.Distinct = append(sample.Distinct, read.count(cell))
		}
		return read.err
	})
	return sample, err
}

// Totals implements tables.MultisetReader.
func (r *Reader) Totals(ctx context.Context, spread tables.Spread) ([]tables.Total, error) {
	st := r.selectIn(tables.Span{}, r.bucketIn(spread), "COUNT(*)", "SUM("+r.hasher.summand(r.selection.Compared)+")")
	totals := make([]tables.Total, spread.Buckets)
	err := r.query(ctx, st.Add(" GROUP BY 1 ORDER BY NULL"), func(cells [][]byte) error {
		var read numbers
		bucket := read.unsigned(cells[0]) % uint64(len(totals))
		totals[bucket] = tables.Total{Rows: read.count(cells[1]), Sum: string(cells[2])}
		return read.err
	})
	return totals, err
}

// HashesIn implements tables.MultisetReader.
func (r *Reader) HashesIn(ctx context.Context, spread tables.Spread, wanted []int, each func(tables.HashedCopies) error) error {
	crc, markHash := r.markOfRow(spread)
	hash := r.hasher.summand(r.selection.Compared)
	if hash == markHash { // as it is for most tables, and then it need not be worked out twice
		hash = "0"
	}
	count, grouping := "1", ""
	if spread.Repetitive {
		count, grouping = "COUNT(*)", " GROUP BY 1,2,3 ORDER BY NULL"
	}
	st := r.selectIn(tables.Span{}, crc, markHash, hash, count)
	if len(wanted) < spread.Buckets {
		st.Add(" AND ", inSet(r.bucketIn(spread), wanted, spread.Buckets))
	}
	return r.query(ctx, st.Add(grouping), func(cells [][]byte) error {
		var read numbers
		copies := tables.HashedCopies{Mark: read.mark(cells), Hash: read.unsigned(cells[2]), Count: read.count(cells[3])}
		if read.err != nil {
			return read.err
		}
		if hash == "0" {
			copies.Hash = copies.Mark.Hash
		}
		return each(copies)
	})
}

// inSet is a condition that an expression, whose values are below size, has a wanted one.
// It looks the value up in a string of flags, which takes one step however many are wanted.
func inSet(expression string, wanted []int, size int) string {
	flags := []byte(strings.Repeat("0", size))
	for _, value := range wanted {
		flags[value] = '1'
	}
	return fmt.Sprintf("SUBSTRING(_binary'%s',%s+1,1)='1'", flags, expression)
}

// CopiesOf implements tables.MultisetReader.
func (r *Reader) CopiesOf(ctx context.Context, spread tables.Spread, marks []tables.Mark, each func(tables.RowCopies) error) error {
	crc, hash := r.markOfRow(spread)
	return r.readCopies(ctx, spread, func(st *mysql.Statement) { st.Add(hasMark(crc, hash, marks)) }, true, each)
}

// hasMark is a condition that holds for the rows with one of the marks, and for few others. It drops a hash's last bit,
// since MariaDB reads a list that has both signed and unsigned numbers from end to end, for each row.
func hasMark(crc, hash string, marks []tables.Mark) string {
	crcs, hashes := make([]string, len(marks)), make([]string, len(marks))
	for i, mark := range marks {
		crcs[i], hashes[i] = strconv.FormatUint(uint64(mark.CRC), 10), strconv.FormatUint(mark.Hash>>1, 10)
	}
	// Within IF, MariaDB doesn't turn a long list into a join, for which it would hash every row.
	return fmt.Sprintf("IF(%s IN (%s),((%s)>>1) IN (%s),FALSE)", crc, strings.Join(crcs, ","), hash, strings.Join(hashes, ","))
}

// CopiesLike implements tables.MultisetReader.
func (r *Reader) CopiesLike(ctx context.Context, columns []*tables.Column, rows [][]wire.Value, each func(tables.RowCopies) error) error {
	return r.readCopies(ctx, tables.Spread{}, func(st *mysql.Statement) { st.Like(columns, rows) }, true, each)
}

// AllCopies implements tables.MultisetReader.
func (r *Reader) AllCopies(ctx context.Context, spread tables.Spread, each func(tables.RowCopies) error) error {
	// To count the copies, the server would have to put the whole table into a temporary one.
	return r.readCopies(ctx, spread, func(st *mysql.Statement) { st.Add(r.where) }, spread.Repetitive, each)
}

func (r *Reader) readCopies(ctx context.Context, spread tables.Spread, addCondition func(*mysql.Statement), counted bool, each func(tables.RowCopies) error) error {
	crc, hash := r.markOfRow(spread)
	count, selected, grouping := "1", r.where+" IS TRUE", ""
	if counted {
		count, selected = "COUNT(*)", "SUM("+selected+")"
		grouping = " GROUP BY " + mysql.ExactHash(r.selection.Copied.Own()) + " ORDER BY NULL"
	}
	st := r.selectWhere("", tables.Span{}, crc, hash, count, selected, r.copied.sql)
	addCondition(st)
	return r.query(ctx, st.Add(grouping), func(cells [][]byte) error {
		var read numbers
		copies := tables.RowCopies{Mark: read.mark(cells), Count: read.count(cells[2]), Selected: read.count(cells[3]), Row: r.copied.read(cells[4:])}
		if read.err != nil {
			return read.err
		}
		return each(copies)
	})
}
