package filter

import (
	"runtime"
	"strings"
)

// hasNamespaces says that the name of an extended attribute starts with who may use it.
const hasNamespaces = runtime.GOOS == "linux"

// A question asks what the rules say of one path, or of the name of an extended attribute.
type question struct {
	path         string
	isDir, xattr bool
	side         Side
	inDeletedDir bool
	// view is nil if neither the merge files nor the absolute path is known.
	view *View
	// absolute is the path from the machine's root, without the first slash.
	absolute string
}

type verdict uint8

const (
	noMatch verdict = iota
	included
	excluded
	// unknown is the verdict of a rule that needs a view, where there is none.
	unknown
)

// decide returns the verdict of the first rule that matches. anchor is the
// absolute path, with its last slash, of the directory whose merge file r is, or else empty.
func (r *Rules) decide(q *question, anchor string) verdict {
	if len(r.list) <= fewRules {
		for i := range r.list {
			if v := r.list[i].decide(q, anchor); v != noMatch {
				return v
			}
		}
		return noMatch
	}
	first, result := len(r.list), noMatch
	text := q.path
	if anchor != "" {
		text = q.absolute // the anchor may lie above the top
	}
	r.index.candidates(text, func(i int) {
		if i >= first {
			return
		}
		if v := r.list[i].decide(q, anchor); v != noMatch {
			first, result = i, v
		}
	})
	return result
}

func (r *rule) decide(q *question, anchor string) verdict {
	if !r.holdsFor(q.side) || r.perishable && q.inDeletedDir || r.xattr != q.xattr {
		return noMatch
	}
	path := q.path
	switch {
	case q.xattr:
		if r.dirMerge != nil {
			return noMatch
		}
	case q.view == nil && (r.dirMerge != nil || r.absolute):
		return unknown
	case r.dirMerge != nil:
		return q.view.decideByFiles(r.dirMerge, q)
	case r.absolute:
		path = q.absolute
	case anchor != "" && r.pattern[0] == '/':
		path = strings.TrimPrefix(q.absolute, anchor[1:])
	}
	switch {
	case r.matches(path, q.isDir) == r.negated:
		return noMatch
	case r.include:
		return included
	}
	return excluded
}
