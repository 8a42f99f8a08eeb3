package ddl

import (
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/tables/mysql/ddl/meaning"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// isMariaDBJSON reports whether a column is a LONGTEXT with the check by which MariaDB spells JSON.
func isMariaDBJSON(column sqltext.Tokens) bool {
	return column[1].Is("longtext") && column.Find("CHECK", "(", "json_valid", "(", column[0].Text, ")", ")") >= 0
}

// TypeMeaning spells a type and what follows it without the display width of an integer, which MySQL 8 forgets.
// It keeps tinyint(1), which drivers take for a boolean, and a width that ZEROFILL fills.
func TypeMeaning(list sqltext.Tokens) string {
	isBoolean := list.HasAt(0, "tinyint", "(", "1", ")") && list.Find("unsigned") < 0
	hasWidth := list.At(0).Is("tinyint", "smallint", "mediumint", "int", "bigint", "year") && list.At(1).Is("(")
	if hasWidth && !isBoolean && list.Find("zerofill") < 0 {
		list = slices.Concat(list[:1], list[list.After(1):])
	}
	return meaning.Rules{}.Of(list)
}

// columnMeaning spells a column without its name and its check. The engines print its attributes in different orders.
func (d *Definition) columnMeaning(column sqltext.Tokens, rules meaning.Rules) string {
	at := typeEnd(column)
	for column.At(at).Is("unsigned", "zerofill") {
		at++
	}
	columnType := TypeMeaning(column[1:at]) + " " + d.collationOf(column)
	if column[1].Is("json") || isMariaDBJSON(column) {
		columnType = "json"
	}
	var attributes []string
	for at < len(column) {
		end := column.After(at)
		switch word := column[at]; {
		case word.Is("CHARACTER"):
			end = at + 3
		case word.Is("COLLATE", "CHARSET", "CHECK"):
			end = column.After(at + 1)
		case word.Is("NULL", "GENERATED", "ALWAYS", "ON"), column.HasAt(at, "DEFAULT", "NULL"): // they add nothing
		case word.Is("DEFAULT", "UPDATE", "AS", "COMMENT", "NOT") && end < len(column):
			end = valueEnd(column, end)
			attributes = append(attributes, strings.ToLower(word.Text)+" "+valueMeaning(column[at+1:end], rules))
		default:
			attributes = append(attributes, rules.Of(column[at:end]))
		}
		at = end
	}
	slices.Sort(attributes)
	return columnType + " " + strings.Join(attributes, " ")
}

// collationOf returns "" for a column that holds no text.
func (d *Definition) collationOf(column sqltext.Tokens) string {
	if !column[1].Is("char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set") {
		return ""
	}
	collation, named := namedCollation(column)
	if !named {
		collation, _ = namedCollation(d.options)
	}
	return UsualName(collation)
}

// valueEnd returns the place after a value. A server prints no space in one, except inside parentheses.
func valueEnd(list sqltext.Tokens, start int) int {
	end := list.After(start)
	for end < len(list) && list[end].Space == "" {
		end = list.After(end)
	}
	return end
}

// valueMeaning takes a number for a string, since MySQL prints a default in quotes and MariaDB without.
func valueMeaning(value sqltext.Tokens, rules meaning.Rules) string {
	text := strings.Trim(value.Line(), "() ")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return strconv.Quote(text)
	}
	return rules.Of(value)
}
