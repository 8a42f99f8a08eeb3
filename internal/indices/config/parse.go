package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"syncpipe/internal/indices"
)

func parseFile(path string) (node, error) {
	raw, err := indices.ReadFile(path)
	if err != nil {
		return node{}, err
	}
	// The parser miscounts lines that end in CRLF.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(raw))
	tokens, err := tokenize(path, text)
	if err != nil {
		return node{}, err
	}
	if !utf8.Valid(raw) {
		if err := checkEncoding(path, tokens); err != nil {
			return node{}, err
		}
	}
	file, err := parser.Parse(tokens, 0)
	// The error's own text shows the lines around, passwords and all.
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return node{}, syntaxError(path, syntax)
	} else if err != nil {
		return node{}, fmt.Errorf("%s: bad YAML", path)
	}
	b, root := builder{path, map[string]node{}}, node{at: path}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		if root.shape != empty {
			return node{}, fmt.Errorf("%s: a second YAML document; remove the --- above", b.place(doc.Body))
		}
		root, err = b.build(doc.Body)
		if err != nil {
			return node{}, err
		}
	}
	return root, nil
}

// checkEncoding finds a value in which the lexer has replaced bytes that are not UTF-8. As an id
// or in a query it would match nothing, and the sides would look equal. A comment does no harm.
func checkEncoding(path string, tokens token.Tokens) error {
	for _, t := range tokens {
		if t.Type != token.CommentType && strings.ContainsRune(t.Value, utf8.RuneError) {
			return fmt.Errorf("%s:%d: this is not UTF-8; save the file as UTF-8", path, t.Position.Line)
		}
	}
	return nil
}

// quotedInput matches where a message of the parser quotes a character of a value.
var quotedInput = regexp.MustCompile(`(character) '.*'$|^'.*' (is a reserved character)$`)

func syntaxError(path string, syntax yaml.Error) error {
	at, message := syntax.GetToken(), syntax.GetMessage()
	if quotedInput.MatchString(message) {
		message = "a special character; put the value in single quotes"
	}
	// A quote left open ends at the next one, and the parser stumbles only there.
	if before := at.Prev; before != nil && strings.Contains(strings.TrimSpace(before.Origin), "\n") &&
		(before.Type == token.SingleQuoteType || before.Type == token.DoubleQuoteType) {
		at, message = before, "a quote is not closed on its line"
	}
	return fmt.Errorf("%s:%d: bad YAML: %s", path, at.Position.Line, message)
}
