package cli

import (
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// usualColumns is the width of the help, and of a terminal that doesn't tell its own.
const usualColumns = 80

// indent sets off the later lines of a message.
const indent = "  "

// columnsOf returns the width of a terminal, or 0 if the file is none or doesn't tell.
func columnsOf(file *os.File) int {
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return columns
}

// colourCode matches an escape sequence that sets the colour.
var colourCode = regexp.MustCompile(`\x1b\[\d*m`)

// displayWidth is how many columns a terminal takes for text that has no control characters but those of colours.
func displayWidth(text string) int {
	if strings.Contains(text, "\x1b") {
		text = colourCode.ReplaceAllString(text, "")
	}
	total := 0
	for _, r := range text {
		total += runeWidth(r)
	}
	return total
}

func runeWidth(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// unbroken matches the next piece of a message that one may want to copy whole: a quoted
// text, a path with a few spaces in it, a redirection, or else a word.
var unbroken = regexp.MustCompile(`^ *(?:` +
	`[(\[]?(?:"[^"]*"|'[^']*'|` + "`[^`]*`" + `)[^ ]*` +
	`|[^ ]*/[^ ]*[^ /:;,](?:(?: [^ /:;,]+){0,3} [^ :;,]*(?:/|\.\w)[^ :;,]*)+[^ ]*` +
	`|[<>] [^ ]+` +
	`|[^ ]+)`)

// wrap breaks a message at spaces into lines of at most so many columns, or leaves it whole for 0.
// A word that is longer than a line is left to the terminal, from which it is copied in one piece.
func wrap(message string, columns int) string {
	if columns <= len(indent) || displayWidth(message) <= columns {
		return message
	}
	var out strings.Builder
	used := 0
	for rest := strings.TrimRight(message, " "); rest != ""; {
		piece := nextPiece(rest, columns-len(indent))
		rest = rest[len(piece):]
		if used > 0 && used+displayWidth(piece) > columns {
			piece = strings.TrimLeft(piece, " ")
			if len(indent)+displayWidth(piece) <= columns {
				piece = indent + piece
			}
			out.WriteByte('\n')
			used = 0
		}
		out.WriteString(piece)
		used += displayWidth(piece)
	}
	return out.String()
}

// nextPiece returns the start of text that is to stay on one line, with the spaces before it.
func nextPiece(text string, room int) string {
	piece := unbroken.FindString(text)
	trimmed := strings.TrimLeft(piece, " ")
	if displayWidth(trimmed) <= room {
		return piece
	}
	word, _, _ := strings.Cut(trimmed, " ")
	return piece[:len(piece)-len(trimmed)+len(word)]
}

// A lineWrapper wraps each line that is written to it. It holds back a line until that has its newline.
type lineWrapper struct {
	out     io.Writer
	columns func() int

	mu      sync.Mutex
	unended string
}

func (w *lineWrapper) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lines := strings.Split(w.unended+string(p), "\n")
	last := len(lines) - 1
	w.unended, lines[last] = lines[last], ""
	columns := w.columns()
	for i, line := range lines {
		lines[i] = wrap(line, columns)
	}
	if _, err := io.WriteString(w.out, strings.Join(lines, "\n")); err != nil {
		return 0, err
	}
	return len(p), nil
}

// shorten cuts a line down to so many columns, at a space if it has one.
func shorten(line string, columns int) string {
	used := 0
	for i, r := range line {
		used += runeWidth(r)
		if used <= columns {
			continue
		}
		if space := strings.LastIndexByte(line[:i+1], ' '); space > 0 && !strings.HasSuffix(line[:space], ":") {
			return strings.TrimRight(beforeOpenBracket(line[:space]), ",;")
		}
		return beforeOpenBracket(line[:i])
	}
	return line
}

// beforeOpenBracket drops a remark whose end has been cut off.
func beforeOpenBracket(line string) string {
	if open := strings.LastIndex(line, " ("); open > strings.LastIndexByte(line, ')') {
		return line[:open]
	}
	return line
}
