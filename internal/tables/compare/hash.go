package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// A Hash is the function that the servers make checksums with.
type Hash string

const crc32 Hash = "crc32"

var hashCalls = map[Hash]string{"sha256": "SHA2(%s,256)", "sha1": "SHA1(%s)", "md5": "MD5(%s)", crc32: "CRC32(%s)"}

func (h Hash) of(text string) string { return fmt.Sprintf(hashCalls[h], text) }

// unmatchable stands in for what outgrows max_allowed_packet, and so turns NULL.
const unmatchable = "CAST(UUID() AS BINARY)"

// row is an expression for 64 bits that stand for a row, and can be XORed.
func (h Hash) row(key, columns []pair, maxPacket int) string {
	text := h.text(columns)
	if longestText(columns) > maxPacket {
		text = "IFNULL(" + text + "," + unmatchable + ")"
	}
	sum := h.of(text)
	if h == crc32 {
		// CRCs are linear: alone, they cancel when two rows swap values.
		return sum + "*(" + h.keyCRC(key) + "|1)"
	}
	return "CAST(CONV(LEFT(" + sum + ",16),16,10) AS UNSIGNED)"
}

// longestText is more than the bytes of any row's text. A large value stands there by its hash.
func longestText(columns []pair) (bytes int) {
	for _, p := range columns {
		bytes += 1024 + 4*max(p.own.Length, len(p.own.Type))
	}
	return bytes
}

func (h Hash) keyCRC(key []pair) string { return crc32.of(h.text(key)) }

// text is an expression for bytes that two rows share only if their values are equal.
func (h Hash) text(columns []pair) string {
	var parts []string
	plain := sharesCollation(columns)
	for _, p := range columns {
		if p.own.Nullable || p.other.Nullable {
			parts = append(parts, "ISNULL("+p.own.SQL()+")")
		}
		if plain && p.own.Class == tables.Text {
			parts = append(parts, "LENGTH("+p.own.SQL()+")", p.own.SQL())
		} else {
			parts = append(parts, h.value(p))
		}
	}
	if len(parts) == 1 && columns[0].own.Class == tables.Integer {
		return parts[0]
	}
	return "CONCAT_WS(','," + strings.Join(parts, ",") + ")"
}

// sharesCollation reports whether the columns join into the same bytes without
// a cast each, which would take a sixth of the servers' time.
func sharesCollation(columns []pair) bool {
	collation := ""
	return !slices.ContainsFunc(columns, func(p pair) bool {
		if isExact(p.own) || p.own.Class == tables.Time {
			return false
		}
		collation = cmp.Or(collation, p.own.Collation)
		return p.own.Class != tables.Text || p.own.Large() || p.other.Large() ||
			p.own.Charset != p.other.Charset || p.own.Collation != collation || !p.own.UTF8() && p.own.Charset != "latin1"
	})
}

func (h Hash) value(p pair) string {
	switch p.own.Class {
	case tables.Float:
		return "POINT(" + p.own.Select() + ",0)" // the exact bytes, and faster than text
	case tables.Integer, tables.Decimal, tables.Time:
		if padding := p.padding(); padding != "" {
			return "CONCAT(" + p.own.Select() + ",'" + padding + "')"
		}
		return p.own.Select()
	default:
		return h.stringValue(p)
	}
}

// stringValue casts each string by itself, for mixed collations spoil a CONCAT.
func (h Hash) stringValue(p pair) string {
	value, flag := p.own.SQL(), ""
	if p.own.Class == tables.Text && p.own.Charset == "" {
		value = "CAST(" + value + " AS CHAR)" // UUID, INET6
	}
	if p.own.Charset != p.other.Charset {
		if p.own.Charset != "" && !p.own.UTF8() {
			value = "CONVERT(" + value + " USING utf8mb4)"
		}
		if mayLose(p.own) || mayLose(p.other) {
			flag = lossy(p.own) + ","
		}
	}
	bytes := "CAST(" + value + " AS BINARY)"
	if p.own.Large() || p.other.Large() {
		bytes = fmt.Sprintf("IFNULL(IF(LENGTH(%s)>512,CAST(%s AS BINARY),%s),IF(ISNULL(%s),'',%s))", value, h.of(value), bytes, p.own.SQL(), unmatchable)
	}
	return flag + "LENGTH(" + value + ")," + bytes
}

// mayLose reports whether a column can hold bytes that utf8mb4 doesn't bring back.
func mayLose(c *tables.Column) bool { return c.Charset != "" && c.Charset != "latin1" && !c.UTF8() }

// lossy is an expression that is 1 if a value would not survive the trip through utf8mb4.
func lossy(columns ...*tables.Column) string {
	var tests []string
	for _, c := range columns {
		if mayLose(c) {
			tests = append(tests, fmt.Sprintf("NOT(CAST(CONVERT(CONVERT(%s USING utf8mb4) USING %s) AS BINARY)<=>CAST(%[1]s AS BINARY))", c.SQL(), c.Charset))
		}
	}
	if len(tests) == 0 {
		return "0"
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}
