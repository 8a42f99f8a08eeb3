package ddl

import (
	"encoding/hex"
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
	hasWidth := list.At(0).Is("tinyint", "smallint", "mediumint", "int", "bigint") && list.At(1).Is("(") || list.HasAt(0, "year", "(", "4")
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
	if column[1].Is("json") {
		columnType = "json utf8mb4_bin"
	} else if isMariaDBJSON(column) {
		columnType = "json " + d.collationOf(column)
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
// It does so for bytes too, which MySQL prints in hexadecimal. Within an expression, both would mean something else.
func valueMeaning(value sqltext.Tokens, rules meaning.Rules) string {
	text := strings.Trim(value.Line(), "() ")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return strconv.Quote(text)
	}
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex {
		if bytes, err := hex.DecodeString(digits); err == nil {
			return strconv.Quote(string(bytes))
		}
	}
	return rules.Of(value)
}

// HiddenCharacters returns a note on each column or check in which a question mark may stand for a character of four
// bytes. Both engines print one so in an ENUM or a SET, MariaDB in a plain default, and MySQL 8 in an expression.
func (d *Definition) HiddenCharacters() (notes []string) {
	for _, item := range d.items {
		if d.mayHideCharacter(item) {
			what := kindOf(item) + " " + nameOf(item)
			if isColumn(item) {
				what = "column " + item[0].Name()
			}
			notes = append(notes, "a ? in "+what+" may stand for a character that the server can't show, such as an emoji")
		}
	}
	return notes
}

func (d *Definition) mayHideCharacter(item sqltext.Tokens) bool {
	for i, t := range item {
		if t.Is("_utf8mb4") && strings.Contains(item.At(i+1).Text, "????") { // one for each byte
			return true
		}
	}
	if !isColumn(item) {
		return false
	}
	charset, _, _ := strings.Cut(d.collationOf(item), "_")
	holdsFourBytes := slices.Contains([]string{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030"}, charset)
	return holdsFourBytes && strings.Contains(item[1:typeEnd(item)].Line()+item.ValueAfter("DEFAULT"), "?")
}
