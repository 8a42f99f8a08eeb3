package writer

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/wire"
)

const (
	// valueOverhead covers a value's quotes and comma.
	valueOverhead = 16
	// exactJSON is the first release of MySQL known to parse doubles right.
	exactJSON = 90600
)

// Weigh returns at most how much a value adds to a statement, and whether its
// row needs an UPDATE of its own.
func (t *Target) Weigh(column *tables.Column, v wire.Value) (size int, alone bool) {
	size = 2*len(v.Text) + valueOverhead
	// In a CASE beside raw bytes, the other rows' text would turn to bytes too, and not be converted.
	alone = column.Class != tables.Binary && (v.Form == wire.Encoded || !utf8.ValidString(v.Text))
	for _, number := range t.misreadNumbers(column, v) {
		size += 2*len(number.Path) + len(number.Text) + 3*valueOverhead
		alone = true // a CASE would turn the document back into text
	}
	return size, alone
}

// misreadNumbers returns the numbers that the server's JSON parser would round.
func (t *Target) misreadNumbers(column *tables.Column, v wire.Value) []tables.JSONNumber {
	if column.Class != tables.JSON || t.server.MariaDB {
		return nil
	}
	numbers := tables.FragileNumbers(v.Text)
	if t.server.Version >= exactJSON {
		return slices.DeleteFunc(numbers, tables.JSONNumber.IsDouble)
	}
	return numbers
}

// addValue appends a value to be stored. The server's SQL is exact where its
// JSON parser isn't, so misread numbers are put in again with JSON_REPLACE.
func (t *Target) addValue(st *mysql.Statement, column *tables.Column, v wire.Value) {
	numbers := t.misreadNumbers(column, v)
	if len(numbers) == 0 {
		st.Value(column, v)
		return
	}
	st.Add("JSON_REPLACE(CAST(").Bind(v.Text).Add(" AS JSON)")
	for _, number := range numbers {
		st.Add(",").Bind(number.Path).Add(",")
		if number.IsDouble() {
			st.Bind(number.Text).Add("+0e0")
		} else {
			scale, _ := number.DecimalScale()
			st.Add("CAST(").Bind(number.Text).Add(" AS DECIMAL(65,", strconv.Itoa(scale), "))")
		}
	}
	st.Add(")")
}
