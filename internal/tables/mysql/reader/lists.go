package reader

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

// Each type here is the list of a SELECT, together with the code that reads its cells.

// A valueList selects some columns. If one of them could be lossy, a last cell says whether it is.
type valueList struct {
	sql        string
	columns    int
	testsLossy bool
}

func newValueList(columns []*tables.Column) valueList {
	list := valueList{sql: mysql.SelectList(columns), columns: len(columns), testsLossy: slices.ContainsFunc(columns, mysql.MayBeLossy)}
	if list.testsLossy {
		list.sql += "," + mysql.IsLossy(columns...)
	}
	return list
}

func (l valueList) read(cells [][]byte) tables.Row {
	return tables.Row{Values: cells[:l.columns], Lossy: l.testsLossy && string(cells[l.columns]) != "0"}
}

// A copiedList selects the values of a record, and then the key's, if those could be lossy.
type copiedList struct {
	sql     string
	columns tables.Pairs
	values  mysql.ExactList
	key     valueList
}

func newCopiedList(selection tables.Selection) copiedList {
	key := selection.Key.Own()
	list := copiedList{columns: selection.Copied, values: mysql.NewExactList(selection.Copied.Own(), key), key: newValueList(key)}
	list.sql = list.values.SQL
	if list.key.testsLossy {
		list.sql += "," + list.key.sql
	}
	return list
}

func (l copiedList) read(cells [][]byte) tables.Row {
	row, rest := l.values.Read(cells)
	row.Lossy = l.key.testsLossy && l.key.read(rest).Lossy
	for _, place := range row.Encoded {
		row.Lossy = row.Lossy || l.columns[place].Own.Charset != l.columns[place].Other.Charset
	}
	return row
}

// A fingerprintList selects a row's hash, its two hashes for foreign keys, its columns' sums, its key, and the columns that are compared by value.
type fingerprintList struct {
	sql     string
	key     []*tables.Column
	byValue int
}

func newFingerprintList(selection tables.Selection, h hasher) fingerprintList {
	byHash, byValue := selection.Compared.ByComparison()
	referencedHash, referringHash := "''", "''"
	if len(selection.Referenced) > 0 {
		referencedHash = h.row(slices.Concat(selection.Key, selection.Referenced))
		referringHash = h.row(slices.Concat(selection.Key, selection.Referring))
	}
	values := mysql.SelectList(slices.Concat(selection.Key, byValue).Own())
	return fingerprintList{
		sql:     strings.Join([]string{h.row(byHash), referencedHash, referringHash, h.columnSums(byHash), values}, ","),
		key:     selection.Key.Own(),
		byValue: len(byValue),
	}
}

// read also returns the cells that follow the list.
func (l fingerprintList) read(cells [][]byte) (f tables.Fingerprint, rest [][]byte) {
	f.Hash, f.ReferencedHash, f.ReferringHash = string(cells[0]), string(cells[1]), string(cells[2])
	f.ColumnSums, rest = string(cells[3]), cells[4:]
	f.Key, rest = tables.KeyOf(l.key, rest), rest[len(l.key):]
	f.Values, rest = rest[:l.byValue], rest[l.byValue:]
	return f, rest
}
