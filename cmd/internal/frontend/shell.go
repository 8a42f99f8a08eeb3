package frontend

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+:,./=-]*$`)
	flagName  = regexp.MustCompile(`^--[\w.-]+=`)
)

// quote spells a word for bash or zsh, with nothing in it that a terminal would act on.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	name := flagName.FindString(word)
	value := word[len(name):]
	if utf8.ValidString(value) && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return name + "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(value) {
		if b < ' ' || b > '~' || strings.IndexByte(`\'!`, b) >= 0 {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return name + "$'" + escaped.String() + "'"
}

func quoteAll(words []string) []string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return quoted
}

func assignArray(name string, words []string) string {
	return name + "=(" + strings.Join(quoteAll(words), " ") + ")\n"
}

func printAndExit(text string) string {
	return "printf %s " + quote(text) + "\nexit\n"
}

// wrap fills lines of at most width columns. Each but the last gets lineEnd, and each but the first gets indent.
func wrap(start string, words []string, width int, lineEnd, indent string) string {
	var lines []string
	line, isEmpty := start, true
	for _, word := range words {
		switch {
		case isEmpty:
			line += word
		case len(line)+len(" ")+len(word)+len(lineEnd) > width:
			lines = append(lines, line+lineEnd)
			line = indent + word
		default:
			line += " " + word
		}
		isEmpty = false
	}
	return strings.Join(append(lines, line), "\n")
}
