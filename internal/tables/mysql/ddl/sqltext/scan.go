package sqltext

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	word         = `[\w$\x{80}-\x{10FFFF}]+`
	versionStart = `/\*M?!\d*`
	blockComment = `/\*.*?\*/`
	lineComment  = `(?:#|--[\x01-\x09\x0b-\x20])[^\n\x00]*|--\n|--$`
)

var wholeWord = regexp.MustCompile(`^` + word + `$`)

// quoted matches what stands between two such quotes.
func quoted(quote string, backslashEscapes bool) string {
	if backslashEscapes {
		return fmt.Sprintf(`%[1]s(?:[^%[1]s\\]|\\.|%[1]s%[1]s)*%[1]s`, quote)
	}
	return fmt.Sprintf(`%[1]s(?:[^%[1]s]|%[1]s%[1]s)*%[1]s`, quote)
}

// pattern matches white space, and then the first of the choices that fits.
func pattern(choices ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(\s*)(` + strings.Join(choices, "|") + `)`)
}

var plainPattern = pattern(quoted("`", false), quoted("'", true), quoted(`"`, true), versionStart, blockComment, `\*/`, word, `--|/\*|.`)

// straySigns could end the statement, start a comment or a string, or be taken for a placeholder.
var straySigns = []string{";", "#", "--", "/*", `\`, "'", `"`, "`", "?", "\x00"}

// Scan reads one plain statement. It drops comments, and the marks of versioned ones. What
// is run is put together from the tokens, so the server can't read anything else into it.
func Scan(sql string) (Tokens, error) {
	var list Tokens
	var next Token
	for rest := strings.TrimRight(sql, "; \t\r\n"); rest != ""; {
		parts := plainPattern.FindStringSubmatch(rest)
		rest = rest[len(parts[0]):]
		next.Space, next.Text = next.Space+parts[1], parts[2]
		switch text := next.Text; {
		case text == "--" && rest != "" && rest[0] > ' ': // MariaDB prints -(-n) so; with a space between, no edit can make it a comment
			next.Text = "-"
			list, rest, next.Space = append(list, next), " -"+rest, ""
		case slices.Contains(straySigns, text):
			return nil, fmt.Errorf("it has a stray %s", text)
		case text == "*/":
			next = Token{Space: " "}
		case isVersionStart(text):
			next = Token{Space: " ", MariaDBOnly: text[2] == 'M'}
			next.Since, _ = strconv.Atoi(strings.TrimLeft(text, "/*M!"))
		case strings.HasPrefix(text, "/*"):
			next.Space = " "
		default:
			next.Quoted = text[0] == '`'
			list = append(list, next)
			next.Space = ""
		}
	}
	return list, nil
}

func isVersionStart(text string) bool {
	return strings.HasPrefix(text, "/*!") || strings.HasPrefix(text, "/*M!")
}

// Words makes tokens of our own SQL.
func Words(sql string) Tokens {
	list, _ := Scan(" " + sql)
	return list
}

// A Mode has the parts of sql_mode that decide where a string ends, and what is one.
type Mode struct {
	ANSIQuotes, NoBackslashEscapes bool
}

// ScanProgram reads a statement that may hold others, such as a routine. Its tokens spell
// the text as it was, comments included, up to the last token that is not a semicolon.
func ScanProgram(sql string, mode Mode) (Tokens, error) {
	escapes := !mode.NoBackslashEscapes
	next := pattern(quoted("`", false), quoted("'", escapes), quoted(`"`, escapes && !mode.ANSIQuotes),
		versionStart, blockComment, lineComment, word, `/\*|.`)
	var list Tokens
	space := ""
	for rest := strings.TrimRight(sql, " \t\r\n"); rest != ""; {
		parts := next.FindStringSubmatch(rest)
		rest = rest[len(parts[0]):]
		space += parts[1]
		switch text := parts[2]; {
		case slices.Contains([]string{"/*", `\`, "'", `"`, "`", "\x00"}, text):
			return nil, fmt.Errorf("it has a stray %s", text)
		case isVersionStart(text): // a server stores a program without them
			return nil, errors.New("it has a versioned comment, which one server would run and another skip")
		case strings.HasPrefix(text, "/*"), strings.HasPrefix(text, "--"), text[0] == '#':
			space += text
		default:
			list = append(list, Token{Space: space, Text: text, Quoted: text[0] == '`' || text[0] == '"' && mode.ANSIQuotes})
			space = ""
		}
	}
	for list.At(len(list) - 1).Is(";") {
		list = list[:len(list)-1]
	}
	return list, nil
}
