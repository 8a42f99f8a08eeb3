// Package sqltext cuts SQL into tokens, and finds and edits runs of them.
package sqltext

import (
	"slices"
	"strings"

	"syncpipe/internal/tables"
)

// A Token is a word, a quoted string or name, or a sign.
type Token struct {
	// Space stands before the Text. In a program it includes the comments.
	Space, Text string
	// Quoted marks a name in quotes.
	Quoted bool
	// Since is the version in the comment /*!80023 ... */ around it, or 0.
	Since       int
	MariaDBOnly bool
}

// Is reports whether the token is one of these words or signs, in any letter case.
func (t Token) Is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.Text, word) })
}

// Name returns the text without the quotes of a name.
func (t Token) Name() string {
	if !t.Quoted {
		return t.Text
	}
	quote := t.Text[:1]
	return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
}

// IsName reports whether the token is a word or a quoted name.
func (t Token) IsName() bool { return t.Quoted || wholeWord.MatchString(t.Text) }

// IsString reports whether the token is a string in quotes.
func (t Token) IsString() bool {
	return !t.Quoted && (strings.HasPrefix(t.Text, "'") || strings.HasPrefix(t.Text, `"`))
}

// Rename makes the token another name.
func (t *Token) Rename(name string) { t.Text, t.Quoted = tables.Quote(name), true }

// Tokens are a statement, or a piece of one.
type Tokens []Token

// At returns the token at i, or an empty one.
func (list Tokens) At(i int) Token {
	if i < 0 || i >= len(list) {
		return Token{}
	}
	return list[i]
}

// HasAt reports whether a run of words starts at i.
func (list Tokens) HasAt(i int, run ...string) bool {
	isWord := func(t Token, word string) bool { return t.Is(word) }
	return i >= 0 && i+len(run) <= len(list) && slices.EqualFunc(list[i:i+len(run)], run, isWord)
}

// Find returns where a run of words starts outside any parentheses, or -1.
func (list Tokens) Find(run ...string) int {
	for i := 0; i < len(list); i = list.After(i) {
		if list.HasAt(i, run...) {
			return i
		}
	}
	return -1
}

// After returns the place after the token at i, or after all that its parenthesis holds.
func (list Tokens) After(i int) int {
	depth := 0
	for ; i < len(list); i++ {
		if list[i].Is("(") {
			depth++
		} else if list[i].Is(")") {
			depth--
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return i
}

// Split returns copies of the pieces between the commas that are outside any parentheses.
func (list Tokens) Split() []Tokens {
	var pieces []Tokens
	for len(list) > 0 {
		comma := list.Find(",")
		if comma < 0 {
			comma = len(list)
		}
		pieces = append(pieces, slices.Clone(list[:comma]))
		list = list[min(comma+1, len(list)):]
	}
	return pieces
}

// ValueAfter returns what follows some words and an optional equals sign, in lower case.
func (list Tokens) ValueAfter(words ...string) string {
	at := list.Find(words...)
	if at < 0 {
		return ""
	}
	at += len(words)
	if list.At(at).Is("=") {
		at++
	}
	return strings.ToLower(list.At(at).Name())
}

// NameAt reads a name that may have its database before it, and returns the place after it.
func (list Tokens) NameAt(i int) (name tables.Name, end int) {
	if list.At(i + 1).Is(".") {
		return tables.Name{Database: list.At(i).Name(), Table: list.At(i + 2).Name()}, min(i+3, len(list))
	}
	return tables.Name{Table: list.At(i).Name()}, min(i+1, len(list))
}

// MoveToDatabase points the references to the objects of one database at another. has says
// which names those objects have, since a table or an alias may be named like the database.
func (list Tokens) MoveToDatabase(from, to string, has func(object string) bool) {
	for i, t := range list {
		qualifies := list.At(i+1).Is(".") && !list.At(i-1).Is(".", "@")
		if from != to && qualifies && t.Name() == from && has(list.At(i+2).Name()) {
			list[i].Rename(to)
		}
	}
}

// Without removes a run of words.
func (list Tokens) Without(run ...string) Tokens { return list.remove(list.Find(run...), len(run)) }

// WithoutClause removes a run of words and the value after it, as in COLLATE latin1_bin.
func (list Tokens) WithoutClause(run ...string) Tokens {
	return list.remove(list.Find(run...), len(run)+1)
}

// WithoutOption removes a table's option, with its equals sign and its value.
func (list Tokens) WithoutOption(name string) Tokens { return list.remove(list.Find(name, "="), 3) }

// remove does nothing if start is negative.
func (list Tokens) remove(start, count int) Tokens {
	if start < 0 {
		return list
	}
	return slices.Delete(list, start, min(start+count, len(list)))
}

func (list Tokens) String() string {
	var sql strings.Builder
	for _, t := range list {
		sql.WriteString(t.Space + t.Text)
	}
	return sql.String()
}

// Line spells the tokens for a message, with one space wherever there was any.
func (list Tokens) Line() string {
	var line strings.Builder
	for i, t := range list {
		if i > 0 && t.Space != "" {
			line.WriteByte(' ')
		}
		line.WriteString(t.Text)
	}
	return line.String()
}
