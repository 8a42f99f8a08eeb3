package config

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"syncpipe/internal/indices"
)

// The parser's time and memory grow with the square of the depth, and of the
// keys in one mapping, so the length of a file alone doesn't bound them.
const (
	maxDepth     = 32
	maxKeys      = 20_000
	maxMarks     = 500_000
	maxAddresses = 256
	// maxPath bounds the keys that lead to a value, of which the parser keeps a copy with each.
	maxPath = 512
	// maxExpanded is the most bytes of keys and values, with every alias written out.
	maxExpanded = 2 * indices.MaxFile
)

// tokenize refuses a file with too many marks before the lexer, which keeps a token for each, sees it.
func tokenize(path, text string) (token.Tokens, error) {
	marks := 0
	for _, mark := range ",[]{}:&!?\n" {
		marks += strings.Count(text, string(mark))
	}
	if marks+strings.Count(text, "- ") > maxMarks {
		return nil, fmt.Errorf("%s has more than the limit of %d lines and punctuation marks", path, maxMarks)
	}
	tokens := lexer.Tokenize(text)
	return tokens, checkTokens(path, tokens)
}

// checkTokens refuses a file that would cost too much to parse.
func checkTokens(path string, tokens token.Tokens) error {
	// prefixes counts marks in a row that each open a level, as in "- - - a".
	var brackets, prefixes, keys int
	var above keyPath
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType, token.TagType:
			prefixes++
		case token.MappingValueType:
			prefixes = 0
			keys++
			above.enter(t.Prev, brackets)
		default:
			prefixes = 0
		}
		switch {
		case brackets+prefixes > maxDepth:
			return fmt.Errorf("%s:%d: values are nested deeper than the limit of %d levels", path, t.Position.Line, maxDepth)
		case above.bytes > maxPath:
			return fmt.Errorf("%s:%d: this key and those above it are longer than the limit of %d bytes", path, t.Position.Line, maxPath)
		case keys > maxKeys:
			return fmt.Errorf("%s:%d: the file has more than the limit of %d keys", path, t.Position.Line, maxKeys)
		}
	}
	return nil
}

// A keyPath is the keys that lead to the token at hand.
type keyPath struct {
	steps []keyStep
	bytes int
}

type keyStep struct{ brackets, column, bytes int }

// enter takes the next key, which stands within so many brackets.
func (p *keyPath) enter(key *token.Token, brackets int) {
	if key == nil {
		return
	}
	next := keyStep{brackets, key.Position.Column, len(key.Value) + len(".")}
	for len(p.steps) > 0 {
		last := p.steps[len(p.steps)-1]
		nextIsInBrackets := last.brackets < brackets
		nextIsIndented := last.brackets == 0 && last.column < next.column
		if nextIsInBrackets || nextIsIndented {
			break
		}
		p.steps, p.bytes = p.steps[:len(p.steps)-1], p.bytes-last.bytes
	}
	p.steps, p.bytes = append(p.steps, next), p.bytes+next.bytes
}

// grow adds the size of a value to that of the list or mapping that holds it.
func (n *node) grow(child node) error {
	n.nestedBytes += len(child.key) + len(child.text) + len(": ") + child.nestedBytes
	if n.nestedBytes > maxExpanded {
		return fmt.Errorf("%s: with its aliases written out, this is longer than the limit of %d MiB", n.at, maxExpanded>>20)
	}
	return nil
}
