package ddl

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A token is a word, a quoted string or name, or a sign.
type token struct {
	space, text string // space stands before it
	// since is the version in the comment /*!80023 ... */ around it, or 0.
	since       int
	mariaDBOnly bool
}

type tokens []token

// tokenPattern matches white space, and then the next token or comment.
var tokenPattern = regexp.MustCompile(`(?s)^(\s*)(` + strings.Join([]string{
	"`(?:[^`]|``)*`",          // a quoted name
	`'(?:[^'\\]|\\.|'')*'`,    // a string
	`"(?:[^"\\]|\\.|"")*"`,    // a string in double quotes
	`/\*M?!\d*`,               // the start of a versioned comment
	`/\*.*?\*/`,               // a whole plain comment
	`\*/`,                     // the end of a versioned comment
	`[\w$\x{80}-\x{10FFFF}]+`, // a word or a number
	`--|/\*|.`,                // a sign
}, "|") + `)`)

// straySigns could end the statement, start a comment or a string, or be taken for a placeholder.
var straySigns = []string{";", "#", "--", "/*", `\`, "'", `"`, "`", "?", "\x00"}

// tokenize drops comments, and the marks of versioned ones. What is run is put
// together from the tokens, so the server can't read anything else into it.
func tokenize(sql string) (tokens, error) {
	var list tokens
	var next token
	for rest := strings.TrimRight(sql, "; \t\r\n"); rest != ""; {
		parts := tokenPattern.FindStringSubmatch(rest)
		rest = rest[len(parts[0]):]
		next.space, next.text = next.space+parts[1], parts[2]
		switch text := next.text; {
		case slices.Contains(straySigns, text):
			return nil, fmt.Errorf("it has a stray %s", text)
		case text == "*/":
			next = token{space: " "}
		case strings.HasPrefix(text, "/*!"), strings.HasPrefix(text, "/*M!"):
			next = token{space: " ", mariaDBOnly: text[2] == 'M'}
			next.since, _ = strconv.Atoi(strings.TrimLeft(text, "/*M!"))
		case strings.HasPrefix(text, "/*"):
			next.space = " "
		default:
			list = append(list, next)
			next.space = ""
		}
	}
	return list, nil
}

// words makes tokens of our own SQL.
func words(sql string) tokens {
	list, _ := tokenize(" " + sql)
	return list
}

func (t token) is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.text, word) })
}

// at returns the token at i, or an empty one.
func (list tokens) at(i int) token {
	if i < 0 || i >= len(list) {
		return token{}
	}
	return list[i]
}

// find returns where a run of words starts outside any parentheses, or -1.
func (list tokens) find(run ...string) int {
	isWord := func(t token, word string) bool { return t.is(word) }
	for i := 0; i+len(run) <= len(list); i = list.after(i) {
		if slices.EqualFunc(list[i:i+len(run)], run, isWord) {
			return i
		}
	}
	return -1
}

// after returns the place after the token at i, or after all that its parenthesis holds.
func (list tokens) after(i int) int {
	depth := 0
	for ; i < len(list); i++ {
		if list[i].is("(") {
			depth++
		} else if list[i].is(")") {
			depth--
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return i
}

// without removes a run of words.
func (list tokens) without(run ...string) tokens { return list.remove(list.find(run...), len(run)) }

// withoutClause removes a run of words and the value after it, as in COLLATE latin1_bin.
func (list tokens) withoutClause(run ...string) tokens {
	return list.remove(list.find(run...), len(run)+1)
}

// withoutOption removes a table's option, with its equals sign and its value.
func (list tokens) withoutOption(name string) tokens { return list.remove(list.find(name), 3) }

// remove does nothing if start is negative.
func (list tokens) remove(start, count int) tokens {
	if start < 0 {
		return list
	}
	return slices.Delete(list, start, min(start+count, len(list)))
}

func (list tokens) String() string {
	var sql strings.Builder
	for _, t := range list {
		sql.WriteString(t.space + t.text)
	}
	return sql.String()
}
