package reader

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
)

var hashCalls = map[tables.Hash]string{
	tables.SHA256: "SHA2(%s,256)",
	tables.SHA1:   "SHA1(%s)",
	tables.MD5:    "MD5(%s)",
	tables.CRC32:  "CRC32(%s)",
}

func hashOf(hash tables.Hash, expression string) string {
	return fmt.Sprintf(hashCalls[hash], expression)
}

// CheckHash fails if a server lacks a hash function. It then refuses the call, or returns NULL.
func CheckHash(ctx context.Context, server *mysql.Server, hash tables.Hash) error {
	rows, err := server.Strings(ctx, mysql.SQL("SELECT ", hashOf(hash, "'a'")))
	if err != nil && !mysql.IsRefusal(err) {
		return err
	}
	if err != nil || rows[0][0] == "" {
		return fmt.Errorf("%s has no %s function; choose another --hash, such as sha256 or crc32", server.Label, hash)
	}
	return nil
}

// unmatchable replaces a text that has outgrown max_allowed_packet, and so has turned NULL.
// It equals nothing, so such a row counts as different rather than as the same.
const unmatchable = "CAST(UUID() AS BINARY)"

// binaryComma makes a whole CONCAT_WS binary, so that the server neither converts its parts nor checks their characters.
const binaryComma = "_binary',' COLLATE `binary`"

// A hasher writes the expressions with which a server hashes the rows of one table.
// Each side writes its own, so that equal values give equal bytes although their types differ.
type hasher struct {
	hash      tables.Hash
	key       tables.Pairs
	maxPacket int
}

// row is an expression for 64 bits that stand for these columns of a row, and can be XORed.
func (h hasher) row(columns tables.Pairs) string {
	text := h.text(columns)
	if maxTextLength(columns) > h.maxPacket {
		text = "IFNULL(" + text + "," + unmatchable + ")"
	}
	sum := hashOf(h.hash, text)
	if h.hash == tables.CRC32 {
		// CRCs are linear: alone, they cancel in the XOR when two rows swap values.
		return sum + "*(" + h.keyCRC() + "|1)"
	}
	return "CAST(CONV(LEFT(" + sum + ",16),16,10) AS UNSIGNED)"
}

// maxTextLength is more than the bytes of any row's text. A large value stands there by its hash.
func maxTextLength(columns tables.Pairs) (bytes int) {
	for _, p := range columns {
		bytes += 1024 + 4*max(p.Own.Length, len(p.Own.Type))
	}
	return bytes
}

func (h hasher) keyCRC() string { return hashOf(tables.CRC32, h.text(h.key)) }

// text is an expression for bytes that two rows share only if their values are equal.
// CONCAT_WS skips NULL and a string may hold commas, so the text says which values are NULL and how long each string is.
//
// It must go straight into a hash. Stored on the way, as by GROUP_CONCAT or a temporary table, it
// is silently cut to its declared length, in which a binary CONCAT_WS may count a character as one byte.
func (h hasher) text(columns tables.Pairs) string {
	var parts []string
	withoutCasts := joinWithoutCasts(columns)
	for _, p := range columns {
		name := p.Own.Quoted()
		if p.Own.Nullable || p.Other.Nullable {
			parts = append(parts, "ISNULL("+name+")")
		}
		if withoutCasts && p.Own.Class == tables.Text {
			parts = append(parts, "LENGTH("+name+")", name)
		} else {
			parts = append(parts, h.value(p))
		}
	}
	isOneInteger := len(parts) == 1 && columns[0].Own.Class == tables.Integer
	if isOneInteger {
		return parts[0]
	}
	return "CONCAT_WS(" + binaryComma + "," + strings.Join(parts, ",") + ")"
}

// joinWithoutCasts reports whether the columns give the same bytes on both sides
// even if no string is cast. The casts would take a sixth of the servers' time.
func joinWithoutCasts(columns tables.Pairs) bool {
	firstCollation := ""
	for _, p := range columns {
		if p.Own.IsExactNumber() || p.Own.Class == tables.Time {
			continue
		}
		firstCollation = cmp.Or(firstCollation, p.Own.Collation)
		isShortText := p.Own.Class == tables.Text && !p.Own.Large() && !p.Other.Large()
		sameBytes := p.Own.Charset == p.Other.Charset && (p.Own.UTF8() || p.Own.Charset == "latin1")
		if !isShortText || !sameBytes || p.Own.Collation != firstCollation {
			return false
		}
	}
	return true
}

// value is one column's share of a row's text.
func (h hasher) value(p tables.Pair) string {
	switch p.Own.Class {
	case tables.Float:
		return "POINT(" + mysql.Select(p.Own) + ",0)" // the exact bytes, and faster than text
	case tables.Integer, tables.Decimal, tables.Time:
		if p.Other.Class == tables.Text || p.Other.Class == tables.Binary || p.Other.Class == tables.JSON {
			// The other side has a string's length in this place, for which a bare number could pass.
			return "CONCAT('='," + mysql.Select(p.Own) + ")"
		}
		if suffix := padding(p); suffix != "" {
			return "CONCAT(" + mysql.Select(p.Own) + ",'" + suffix + "')"
		}
		return mysql.Select(p.Own)
	default:
		return h.stringValue(p)
	}
}

// padding is what makes this side's text as wide as the other's, for 1.5 against 1.50.
func padding(p tables.Pair) string {
	if p.ComparedByValue() {
		return ""
	}
	suffix := ""
	if p.Own.Base == "date" && p.Other.Base != "date" {
		suffix = " 00:00:00"
	}
	ownScale := max(p.Own.Scale, 0)
	if ownScale >= p.Other.Scale {
		return suffix
	}
	if ownScale == 0 {
		suffix += "."
	}
	return suffix + strings.Repeat("0", p.Other.Scale-ownScale)
}

// stringValue is a string's length and bytes. Each is cast by itself, for mixed collations spoil a CONCAT.
func (h hasher) stringValue(p tables.Pair) string {
	value := p.Own.Quoted()
	if p.Own.Class == tables.Text && p.Own.Charset == "" {
		value = "CAST(" + value + " AS CHAR)" // UUID, INET6
	}
	lossyFlag := ""
	if p.Own.Charset != p.Other.Charset {
		if p.Own.Charset != "" && !p.Own.UTF8() {
			value = "CONVERT(" + value + " USING utf8mb4)"
		}
		// A byte that doesn't convert becomes '?', and must not pass for a real one.
		if mysql.MayBeLossy(p.Own) || mysql.MayBeLossy(p.Other) {
			lossyFlag = mysql.IsLossy(p.Own) + ","
		}
	}
	bytes := mysql.AsBytes(value)
	if p.Own.Large() || p.Other.Large() {
		// A long value stands by its hash, so that the row's text fits max_allowed_packet.
		shortened := fmt.Sprintf("IF(LENGTH(%s)>512,%s,%s)", value, mysql.AsBytes(hashOf(h.hash, value)), bytes)
		bytes = fmt.Sprintf("IFNULL(%s,IF(ISNULL(%s),'',%s))", shortened, p.Own.Quoted(), unmatchable)
	}
	return lossyFlag + "LENGTH(" + value + ")," + bytes
}
