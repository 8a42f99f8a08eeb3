package binlog

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// sqlModeOf reads a query event's status variables, which start with the session's flags and its sql_mode.
func sqlModeOf(status []byte) sqltext.Mode {
	const (
		flagsCode, flagsSize           = 0, 4
		modeCode, modeSize             = 1, 8
		ansiQuotes, noBackslashEscapes = 1 << 2, 1 << 20
	)
	if len(status) > flagsSize && status[0] == flagsCode {
		status = status[1+flagsSize:]
	}
	if len(status) <= modeSize || status[0] != modeCode {
		return sqltext.Mode{}
	}
	bits := binary.LittleEndian.Uint64(status[1:])
	return sqltext.Mode{ANSIQuotes: bits&ansiQuotes != 0, NoBackslashEscapes: bits&noBackslashEscapes != 0}
}

// lex cuts up a statement that a server has run. Unlike sqltext.Scan, it takes whatever a server takes,
// and keeps up with a log that is all statements. It returns false if it can't be sure of the names.
func lex(sql string, mode sqltext.Mode) (list sqltext.Tokens, ok bool) {
	isUTF8 := utf8.ValidString(sql)
	for rest := sql; rest != ""; {
		length, kept := 1, false
		quoted := rest[0] == '`' || rest[0] == '"' && mode.ANSIQuotes
		switch c := rest[0]; {
		case c <= ' ':
		case c == '#', strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
			length = lengthThrough(rest, "\n")
		case strings.HasPrefix(rest, "/*!"), strings.HasPrefix(rest, "/*M!"):
			// A server logs the versioned comments that it has skipped as plain ones.
			length = len(rest) - len(strings.TrimLeft(rest[lengthThrough(rest, "!"):], "0123456789"))
		case strings.HasPrefix(rest, "/*"):
			length = 2 + lengthThrough(rest[2:], "*/")
		case strings.HasPrefix(rest, "*/") && !strings.HasPrefix(rest, "*/*"):
			length = 2
		case c == '`', c == '"', c == '\'':
			length, kept = quotedLength(rest, !quoted && !mode.NoBackslashEscapes, isUTF8), true
		default:
			for isWordByte(c) && length < len(rest) && isWordByte(rest[length]) {
				length++
			}
			kept = true
		}
		token := sqltext.Token{Space: " ", Text: rest[:length], Quoted: quoted}
		if length == 0 || kept && !isUTF8 && !token.IsString() && !utf8.ValidString(token.Text) {
			return nil, false
		}
		if kept {
			list = append(list, token)
		}
		rest = rest[length:]
	}
	return list, true
}

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// lengthThrough counts up to the end of a mark, or of the text.
func lengthThrough(text, mark string) int {
	if at := strings.Index(text, mark); at >= 0 {
		return at + len(mark)
	}
	return len(text)
}

// quotedLength returns 0 if the end is in doubt.
func quotedLength(text string, escapes, isUTF8 bool) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && escapes:
			if !isUTF8 && text[i-1] >= utf8.RuneSelf {
				return 0 // in Shift JIS, GBK and Big5 it may be half of a character
			}
			i++
		case text[i] != quote:
		case i+1 < len(text) && text[i+1] == quote:
			i++
		default:
			return i + 1
		}
	}
	return 0
}
