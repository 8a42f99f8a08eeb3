package compare

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices"
)

// ReadQuery returns a query clause, or "" for every document. It takes such a
// clause or a whole search body, as text or in the file that @FILE names.
func ReadQuery(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	path, isFile := strings.CutPrefix(text, "@")
	if !isFile {
		return parseQuery([]byte(text))
	}
	content, err := indices.ReadFile(path)
	if err != nil {
		return "", err
	}
	query, err := parseQuery(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return query, nil
}

func parseQuery(text []byte) (string, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var members map[string]jsontext.Value
	err := json.Unmarshal(text, &members)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return "", fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	if err != nil || members == nil {
		return "", errors.New(`want a JSON object, as in {"term":{"level":"warn"}}`)
	}
	if len(members) == 0 {
		return "", nil
	}
	query, isSearchBody := members["query"]
	if !isSearchBody {
		return string(text), nil
	}
	for name := range members {
		if name != "query" && name != "sort" { // the order makes no difference
			return "", fmt.Errorf("%q would change what a page holds; give the query alone", name)
		}
	}
	return string(query), nil
}

// queryFor returns what --query and --ids make together, or "" for every document.
func (s *scan) queryFor(index *indices.Index) string {
	if len(s.options.IDs) == 0 {
		return s.query
	}
	return indices.Both(s.query, indices.IDsQuery(index, s.options.IDs))
}

// dependentClauses can come to match other documents while those stay as they are: by
// reading other documents or indices, by running a script, or by going by scores.
var dependentClauses = []string{
	"has_child", "has_parent", "more_like_this", "percolate", "indexed_shape", "script", "script_score", "function_score",
	"min_score", "knn", "neural", "neural_sparse", "semantic", "sparse_vector", "text_expansion", "rule", "wrapper", "common", "cutoff_frequency",
}

var namesThePresent = regexp.MustCompile(`\bnow\b`)

// outsideDependence returns the part of a query that may depend on more than the document, or "". It errs towards finding one.
func outsideDependence(query string) string {
	dec := jsontext.NewDecoder(strings.NewReader(query))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return ""
		}
		if token.Kind() != '"' {
			continue
		}
		text := token.String()
		container, tokens := dec.StackIndex(dec.StackDepth())
		isName := container == '{' && tokens%2 == 1
		switch {
		case !isName && namesThePresent.MatchString(text):
			return `"now"`
		case isName && slices.Contains(dependentClauses, text):
			return strconv.Quote(text)
		case isName && text == "index" && dec.StackPointer().Parent().Parent().LastToken() == "terms":
			return "a terms lookup"
		}
	}
}
