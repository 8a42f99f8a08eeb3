package indices

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Lenient are the options under which jsontext takes what the servers take,
// once Blank has been over it.
var Lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// Blank turns comments and byte-order marks into spaces. A server keeps them in
// a document, and sends them in the midst of its answer.
func Blank(r io.Reader) io.Reader { return &blanker{r: r} }

type blanker struct {
	r     io.Reader
	state blankState
}

type blankState int

const (
	outside blankState = iota
	inString
	afterBackslash
	afterSlash
	inLineComment
	inComment
	afterStar
)

func (b *blanker) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	for i, c := range p[:n] {
		before := b.state
		b.state = before.next(c)
		if before >= afterSlash || b.state == afterSlash || before == outside && c >= 0x80 {
			p[i] = ' '
		}
	}
	return n, err
}

func (s blankState) next(c byte) blankState {
	switch {
	case s == outside && c == '"', s == afterBackslash:
		return inString
	case s == inString && c == '\\':
		return afterBackslash
	case s == outside && c == '/':
		return afterSlash
	case s == afterSlash && c == '/':
		return inLineComment
	case (s == inComment || s == afterStar) && c == '*':
		return afterStar
	case s == inString && c == '"', s == inLineComment && (c == '\n' || c == '\r'), s == afterStar && c == '/':
		return outside
	case s == afterSlash, s == afterStar:
		return inComment
	}
	return s
}
