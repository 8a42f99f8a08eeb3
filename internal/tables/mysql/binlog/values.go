package binlog

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"golang.org/x/text/encoding/charmap"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
	"syncpipe/internal/wire"
)

// A wantedColumn spells a column's logged values as a SELECT would.
type wantedColumn struct {
	*tables.Column
	server  *mysql.Server
	place   int
	logType byte
	// members is the list of an ENUM or SET.
	members []string
	virtual bool
}

// cell takes a value as go-mysql has decoded it.
func (c wantedColumn) cell(ctx context.Context, value any) (Cell, error) {
	// go-mysql misreads negative times in the format before MySQL 5.6, and prints some JSON values otherwise than the server.
	if c.virtual || c.logType == protocol.MYSQL_TYPE_TIME || c.logType == protocol.MYSQL_TYPE_JSON && value != nil {
		return Cell{}, nil
	}
	switch v := value.(type) {
	case nil:
		return Cell{Value: wire.Value{Form: wire.Null}, Known: true}, nil
	case int8:
		return c.integer(int64(v), 8), nil
	case int16:
		return c.integer(int64(v), 16), nil
	case int32:
		if c.Base == "mediumint" {
			return c.integer(int64(v), 24), nil
		}
		return c.integer(int64(v), 32), nil
	case int64:
		return c.integer(v, 64), nil
	case int: // a YEAR
		return known(strconv.Itoa(v)), nil
	case float32:
		return c.float(float64(v)), nil
	case float64:
		return c.float(v), nil
	case string:
		return c.text(ctx, strings.Clone(v)) // else it would keep the whole event in memory
	case []byte:
		return c.text(ctx, string(v))
	}
	return Cell{}, nil
}

func known(text string) Cell {
	return Cell{Value: wire.Value{Form: wire.String, Text: text}, Known: true}
}

// integer takes a number of so many bits, which the log gives as signed.
func (c wantedColumn) integer(n int64, bits int) Cell {
	switch {
	case c.Listed():
		return c.listed(uint64(n))
	case c.Base == "bit" || strings.Contains(c.Type, "unsigned"):
		return known(strconv.FormatUint(uint64(n)<<(64-bits)>>(64-bits), 10))
	}
	return known(strconv.FormatInt(n, 10))
}

func (c wantedColumn) float(f float64) Cell {
	if f == 0 {
		return known("0") // the sum in mysql.Select drops the sign
	}
	return known(c.Canonical(strconv.FormatFloat(f, 'g', -1, 64)))
}

// listed takes an ENUM's ordinal or a SET's bits.
func (c wantedColumn) listed(n uint64) Cell {
	var chosen []string
	for i, member := range c.members {
		if c.IsSet() && n>>i&1 == 1 || !c.IsSet() && n == uint64(i+1) {
			chosen = append(chosen, member)
		}
	}
	text := strings.Join(chosen, ",")
	// In a column's type, a server escapes some characters and prints others as '?'.
	isInexact := strings.ContainsAny(text, `\?`) || c.Charset == "binary" && !isASCII(text) || c.IsSet() && slices.Contains(chosen, "")
	if isInexact || n != 0 && len(chosen) == 0 {
		return Cell{}
	}
	return known(text)
}

func membersOf(c *tables.Column) (members []string) {
	if !c.Listed() {
		return nil
	}
	for _, token := range sqltext.Words(c.Type) {
		if token.IsString() {
			members = append(members, strings.ReplaceAll(token.Text[1:len(token.Text)-1], "''", "'"))
		}
	}
	return members
}

// text takes a string in the column's character set, or a decimal or a time in digits. The log drops the padding of fixed lengths.
func (c wantedColumn) text(ctx context.Context, raw string) (Cell, error) {
	switch {
	case c.Listed():
		return Cell{}, nil
	case c.Base == "binary":
		return known(padded(raw, c.Length)), nil
	case c.Base == "uuid":
		digits := hex.EncodeToString([]byte(padded(raw, 16)))
		return known(strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")), nil
	case c.Base == "inet4":
		return c.ask(ctx, fmt.Sprintf("CAST(X'%x' AS INET4)", padded(raw, 4)), "TRUE")
	case c.Base == "inet6":
		return c.ask(ctx, fmt.Sprintf("CAST(X'%x' AS INET6)", padded(raw, 16)), "TRUE")
	case c.Class != tables.Text:
		return known(c.Canonical(raw)), nil
	}
	cell, err := c.inUTF8(ctx, raw)
	if c.Base == "char" {
		cell.Text = strings.TrimRight(cell.Text, " ")
	}
	return cell, err
}

func padded(raw string, length int) string {
	return raw + strings.Repeat("\x00", max(length-len(raw), 0))
}

// unlikeASCII has the character sets in which some bytes below 128 are not ASCII's characters.
var unlikeASCII = []string{"ucs2", "utf16", "utf16le", "utf32", "swe7"}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func (c wantedColumn) inUTF8(ctx context.Context, raw string) (Cell, error) {
	switch {
	case c.UTF8(), isASCII(raw) && !slices.Contains(unlikeASCII, c.Charset):
		return known(raw), nil
	case c.Charset == "latin1":
		return known(fromLatin1(raw)), nil
	case 6*len(raw) > c.server.MaxPacket: // it would stand in the query twice, in hex
		return Cell{}, nil
	}
	// Other tables of characters differ from the server's here and there. A text that doesn't survive the way back is lossy.
	text := fmt.Sprintf("CONVERT(CONVERT(X'%x' USING %s) USING utf8mb4)", raw, c.Charset)
	return c.ask(ctx, text, fmt.Sprintf("%s=X'%x'", mysql.AsBytes("CONVERT(v USING "+c.Charset+")"), raw))
}

// fromLatin1 reads the server's latin1: Windows-1252, with control characters in its five holes.
func fromLatin1(raw string) string {
	text := make([]rune, len(raw))
	for i := range text {
		text[i] = charmap.Windows1252.DecodeByte(raw[i])
		if text[i] == utf8.RuneError {
			text[i] = rune(raw[i])
		}
	}
	return string(text)
}

// ask has the server spell a value. It is known if the condition, which calls it v, holds.
func (c wantedColumn) ask(ctx context.Context, expression, condition string) (Cell, error) {
	rows, err := c.server.Strings(ctx, mysql.SQL("SELECT v FROM (SELECT ", expression, " AS v) AS logged WHERE ", condition))
	if mysql.IsTransient(err) {
		return Cell{}, err
	} else if len(rows) == 0 {
		return Cell{}, nil
	}
	return known(rows[0][0]), nil
}
