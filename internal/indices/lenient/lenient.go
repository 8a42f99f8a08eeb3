// Package lenient reads the not-quite-JSON that a server accepts as a document.
//
// A document may have comments, a byte-order mark, a name twice, or bytes that
// aren't UTF-8. The server stores it as it came, and puts it into its answers unchanged.
package lenient

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Options make jsontext accept what a server does, once the comments are blanked.
var Options = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// NewDecoder returns a decoder that reads comments and byte-order marks as
// spaces. Its offsets are therefore those of the original text.
func NewDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(&commentBlanker{reader: r}, Options...)
}

// Compact returns a copy of a document without comments, byte-order marks and
// white space. Numbers and strings stay as they are written.
func Compact(document []byte) (jsontext.Value, error) {
	blanked, err := io.ReadAll(&commentBlanker{reader: bytes.NewReader(document)})
	if err != nil {
		return nil, err
	}
	value := jsontext.Value(blanked)
	if err := value.Compact(Options...); err != nil {
		return nil, err
	}
	if value.Kind() != '{' {
		return nil, errors.New("want a JSON object")
	}
	return value, nil
}

// A commentBlanker replaces each byte of a comment or a byte-order mark with a space.
type commentBlanker struct {
	reader io.Reader
	state  state
}

func (b *commentBlanker) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p)
	for i, c := range p[:n] {
		before := b.state
		b.state = before.next(c)
		partOfComment := before.inComment() || b.state.inComment()
		partOfByteOrderMark := before == betweenStrings && c >= utf8.RuneSelf
		if partOfComment || partOfByteOrderMark {
			p[i] = ' '
		}
	}
	return n, err
}

// A state is where in the text the last byte has left us.
type state int

const (
	betweenStrings state = iota
	inString
	afterBackslash // in a string
	afterSlash     // which opens a comment of either kind
	inLineComment
	inBlockComment
	afterStar // in a block comment, which a slash would end
)

func (s state) inComment() bool { return s >= afterSlash }

func (s state) next(c byte) state {
	switch s {
	case betweenStrings:
		switch c {
		case '"':
			return inString
		case '/':
			return afterSlash
		}
	case inString:
		switch c {
		case '"':
			return betweenStrings
		case '\\':
			return afterBackslash
		}
	case afterBackslash:
		return inString
	case afterSlash:
		if c == '/' {
			return inLineComment
		}
		return inBlockComment
	case inLineComment:
		if c == '\n' || c == '\r' {
			return betweenStrings
		}
	case inBlockComment:
		if c == '*' {
			return afterStar
		}
	case afterStar:
		if c == '/' {
			return betweenStrings
		}
		if c != '*' {
			return inBlockComment
		}
	}
	return s
}
