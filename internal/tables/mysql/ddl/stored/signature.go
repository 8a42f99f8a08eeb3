package stored

import (
	"slices"

	"syncpipe/internal/tables/mysql/ddl/sqltext"
)

// A signature is what stands between a routine's name and its body.
type signature struct {
	parameters, returns, characteristics sqltext.Tokens
	// end is the place of the body, or -1.
	end int
}

// characteristics are the clauses that may stand before a routine's body. "" is any one token.
var characteristics = [][]string{
	{"COMMENT", ""}, {"LANGUAGE", "SQL"}, {"DETERMINISTIC"}, {"NOT", "DETERMINISTIC"}, {"SQL", "SECURITY", ""},
	{"CONTAINS", "SQL"}, {"NO", "SQL"}, {"READS", "SQL", "DATA"}, {"MODIFIES", "SQL", "DATA"},
}

// typeAttributes are the clauses that may follow the type that a function returns.
var typeAttributes = [][]string{
	{"UNSIGNED"}, {"SIGNED"}, {"ZEROFILL"}, {"BINARY"}, {"PRECISION"}, {"CHARSET", ""}, {"CHARACTER", "SET", ""}, {"COLLATE", ""},
}

// readSignature takes all but the parameters of a routine in Oracle mode for its body.
func readSignature(list sqltext.Tokens, isPLSQL bool) signature {
	if !list.At(0).Is("(") && isPLSQL {
		return signature{}
	} else if !list.At(0).Is("(") {
		return signature{end: -1}
	}
	at := list.After(0)
	s := signature{parameters: list[:at]}
	if list.At(at).Is("RETURNS") && at+1 < len(list) {
		end := at + 2
		if list.At(end).Is("(") {
			end = list.After(end)
		}
		end = skipClauses(list, end, typeAttributes)
		s.returns, at = list[at+1:end], end
	}
	s.end = skipClauses(list, at, characteristics)
	s.characteristics = list[at:s.end]
	return s
}

// skipClauses returns the place after any number of these clauses.
func skipClauses(list sqltext.Tokens, at int, clauses [][]string) int {
	for {
		i := slices.IndexFunc(clauses, func(clause []string) bool {
			fits := func(t sqltext.Token, word string) bool { return t.Is(word) || word == "" && !t.Is(":") }
			return at+len(clause) <= len(list) && slices.EqualFunc(list[at:at+len(clause)], clause, fits)
		})
		if i < 0 {
			return at
		}
		at += len(clauses[i])
	}
}
