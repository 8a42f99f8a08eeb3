// Package meaning gives one spelling to the SQL that servers print differently for the same expression or query.
//
// It errs on the side of a difference: it has rules for the ways in which MySQL
// and MariaDB are known to rewrite what they store, and leaves all else apart.
package meaning

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"syncpipe/internal/tables"
	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// Rules say what else is to count as the same.
type Rules struct {
	// Database is the one that a name without a database is in.
	Database string
	// AcrossReleases ignores the conversions to UTF-8 that MySQL 8 adds to what it stores.
	AcrossReleases bool
}

// Of returns a text that is equal for two pieces of SQL only if they mean the same. It is no SQL.
func (r Rules) Of(list sqltext.Tokens) string { return spell(r.read(list)) }

// A node is a word, a sign or a value, or else a group in parentheses.
type node struct {
	text  string
	inner []node
}

func (n node) isGroup() bool { return n.text == "" && n.inner != nil }

func group(inner ...node) node { return node{inner: append([]node{}, inner...)} }

func (n node) is(texts ...string) bool { return slices.Contains(texts, n.text) }

func at(nodes []node, i int) node {
	if i < 0 || i >= len(nodes) {
		return node{}
	}
	return nodes[i]
}

func spell(nodes []node) string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = n.text
		if n.isGroup() {
			texts[i] = "(" + spell(n.inner) + ")"
		}
	}
	return strings.Join(texts, " ")
}

// read turns tokens into nodes, and simplifies each group from the inside out.
func (r Rules) read(list sqltext.Tokens) []node {
	var nodes []node
	for i := 0; i < len(list); i = list.After(i) {
		t, last := list[i], at(nodes, len(nodes)-1)
		switch {
		case t.Is("("):
			nodes = append(nodes, group(r.read(list[i+1:max(list.After(i)-1, i+1)])...))
		case t.Name() == r.Database && list.At(i+1).Is("."):
			i++
		case isIdleIntroducer(t, list.At(i+1)):
		case slices.Contains(compounds, last.text+" "+strings.ToLower(t.Text)):
			nodes[len(nodes)-1].text += " " + strings.ToLower(t.Text)
		case slices.Contains(compounds, last.text+t.Text):
			nodes[len(nodes)-1].text += t.Text
		case t.Is("-") && !endsOperand(last):
			nodes = append(nodes, node{text: negative})
		case t.Is("true", "false") && last.is("is", "is not"):
			nodes = append(nodes, node{text: strings.ToLower(t.Text)})
		case t.IsName() && list.HasAt(i+1, "as", "(") && !t.Is("always"): // MariaDB doesn't quote the name of a WITH query
			nodes = append(nodes, node{text: tables.Quote(t.Name())})
		default:
			nodes = append(nodes, node{text: leaf(t)})
		}
	}
	return resolveSortKeys(simplifyTests(unwrap(r.rewriteCalls(nodes))))
}

// compounds are the operators of more than one token.
var compounds = []string{"<=", ">=", "<>", "<=>", "<<", ">>", "is not", "not in", "not like", "not regexp", "not between"}

var synonyms = map[string]string{
	"lcase": "lower", "ucase": "upper", "octet_length": "length", "substring": "substr", "character_length": "char_length",
	"current_timestamp": "now", "mod": "%", "rlike": "regexp", "true": "1", "false": "0", "utf8": "utf8mb3", "schema": "database",
}

// isIdleIntroducer reports whether a token names a character set in which the string after it reads as it is printed.
// MySQL 8 prints one before most strings.
func isIdleIntroducer(t, next sqltext.Token) bool {
	isASCII := !strings.ContainsFunc(next.Text, func(r rune) bool { return r > unicode.MaxASCII })
	return next.IsString() && (t.Is("_utf8mb4", "_utf8mb3", "_utf8") || t.Is("_latin1", "_ascii") && isASCII)
}

var escapes = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\"`, `"`, `\\`, `\`, `\0`, "\x00", `\n`, "\n", `\r`, "\r", `\t`, "\t", `\Z`, "\x1a")

func leaf(t sqltext.Token) string {
	switch {
	case t.Quoted:
		return tables.Quote(t.Name())
	case t.IsString() && len(t.Text) > 1:
		return strconv.Quote(escapes.Replace(t.Text[1 : len(t.Text)-1]))
	}
	word := strings.ToLower(t.Text)
	if usual, ok := synonyms[word]; ok {
		return usual
	}
	return word
}
