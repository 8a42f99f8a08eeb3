// Package condition tells what a user's WHERE condition depends on.
package condition

import (
	"slices"
	"strings"

	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// steady are the words that may stand before a parenthesis: operators, types, and functions of nothing but their arguments.
var steady = strings.Fields(`AND OR XOR NOT IN IS LIKE RLIKE REGEXP BETWEEN CASE WHEN THEN ELSE INTERVAL DIV MOD ROW OF FROM
	BINARY CHAR DECIMAL DATETIME CAST CONVERT IF IFNULL ISNULL NULLIF COALESCE GREATEST LEAST
	ABS CEIL CEILING FLOOR ROUND TRUNCATE SIGN POW POWER SQRT CONV CRC32 MD5 SHA1 SHA2 HEX UNHEX BIT_COUNT
	ASCII CHAR_LENGTH LENGTH CONCAT CONCAT_WS FIELD FIND_IN_SET INSTR LOCATE LEFT RIGHT MID LOWER UPPER LCASE UCASE LPAD RPAD
	TRIM LTRIM RTRIM REPLACE REVERSE STRCMP SUBSTR SUBSTRING SUBSTRING_INDEX REGEXP_LIKE INET_ATON INET6_ATON UUID_TO_BIN BIN_TO_UUID
	DATE TIME TIMESTAMP YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND DAYOFMONTH DAYOFWEEK DAYOFYEAR WEEKDAY YEARWEEK LAST_DAY EXTRACT
	DATE_ADD DATE_SUB ADDDATE SUBDATE DATEDIFF TIMESTAMPADD TIMESTAMPDIFF DATE_FORMAT STR_TO_DATE TO_DAYS FROM_UNIXTIME UNIX_TIMESTAMP
	JSON_CONTAINS JSON_CONTAINS_PATH JSON_EXTRACT JSON_LENGTH JSON_TYPE JSON_UNQUOTE JSON_VALID JSON_VALUE`)

// unsteady are the words that need no parenthesis to bring in the time, the session or other tables.
var unsteady = strings.Fields(`SELECT TABLE @ CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP
	UTC_DATE UTC_TIME UTC_TIMESTAMP CURRENT_USER CURRENT_ROLE FOR`)

// Unsteady returns a word by which a row could come to meet the condition, or cease to, without being changed.
// It returns "" if there is none. A function that isn't known here counts as one.
func Unsteady(condition string) string {
	words, err := sqltext.ScanProgram(condition, sqltext.Mode{})
	if err != nil {
		return "/*!" // the server has taken it, so that is what can't be read
	}
	for i, word := range words {
		isCall := word.IsName() && words.At(i+1).Is("(")
		isKnown := word.Is(steady...) && !words.At(i-1).Is(".")
		if word.Is(unsteady...) || isCall && !isKnown || words.HasAt(i, "UNIX_TIMESTAMP", "(", ")") {
			return word.Text
		}
	}
	return ""
}

// Mentions reports whether a condition may read a column.
func Mentions(condition, column string) bool {
	words, err := sqltext.ScanProgram(condition, sqltext.Mode{})
	return err != nil || slices.ContainsFunc(words, func(word sqltext.Token) bool { return strings.EqualFold(word.Name(), column) })
}
