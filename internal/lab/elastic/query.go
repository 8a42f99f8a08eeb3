package elastic

import (
	"slices"
	"strings"
)

type predicate func(*document) bool

func badQuery(format string, args ...any) *failure {
	return refuse("parsing_exception", format, args...)
}

// compile takes match_all, ids, type, bool, and term and terms on a source's exact values.
func (s *Server) compile(query tree) (predicate, *failure) {
	if len(query) != 1 {
		return nil, badQuery("query malformed, want exactly one clause")
	}
	kind := names(query)[0]
	args := branch(query, kind)
	keys, known := map[string]vocabulary{
		"match_all": "", "ids": "values type@..8", "type": "value@..8", "bool": "must filter should must_not", "term": "*", "terms": "*",
	}[kind]
	if !known || args == nil {
		return nil, badQuery("unknown query [%s]", kind)
	} else if name, found := stranger(s.version, keys, args); found {
		return nil, badQuery("[%s] query does not support [%s]", kind, name)
	}
	switch kind {
	case "bool":
		return s.compileBool(args)
	case "ids":
		return oneOf("_id", args["values"]), nil
	case "type":
		return oneOf("_type", args["value"]), nil
	case "match_all":
		return func(*document) bool { return true }, nil
	}
	if len(args) != 1 {
		return nil, badQuery("[%s] query wants exactly one field", kind)
	}
	return oneOf(names(args)[0], args[names(args)[0]]), nil
}

// list reads one value as a list of one.
func list(value any) []any {
	if several, ok := value.([]any); ok || value == nil {
		return several
	}
	return []any{value}
}

func oneOf(field string, values any) predicate {
	wanted := map[string]bool{}
	for _, value := range list(values) {
		wanted[text(value)] = true
	}
	return func(d *document) bool {
		return slices.ContainsFunc(list(d.value(field)), func(value any) bool { return wanted[text(value)] })
	}
}

func (d *document) value(field string) (value any) {
	if meta, ok := map[string]string{"_id": d.id, "_type": d.docType, "_routing": d.routing}[field]; ok {
		return meta
	}
	_ = decode(d.source, &value) // it was checked when it was written
	for step := range strings.SplitSeq(field, ".") {
		within, _ := value.(tree)
		value = within[step]
	}
	return value
}

func (s *Server) compileBool(args tree) (predicate, *failure) {
	clauses := map[string][]predicate{}
	for occur, queries := range args {
		for _, query := range list(queries) {
			query, _ := query.(tree)
			test, f := s.compile(query)
			if f != nil {
				return nil, f
			}
			clauses[occur] = append(clauses[occur], test)
		}
	}
	musts := slices.Concat(clauses["must"], clauses["filter"])
	return func(d *document) bool {
		holds, fails := func(test predicate) bool { return test(d) }, func(test predicate) bool { return !test(d) }
		return !slices.ContainsFunc(musts, fails) && !slices.ContainsFunc(clauses["must_not"], holds) &&
			(len(musts) > 0 || len(clauses["should"]) == 0 || slices.ContainsFunc(clauses["should"], holds))
	}, nil
}
