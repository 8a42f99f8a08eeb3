package cli

import (
	"slices"
	"strings"
)

// A wording is what is left of a message without the words that are plainly names or figures.
type wording struct {
	words []string
	// pivots are its flags and pivotWords. A message that has others is never a repeat.
	pivots string
	// cause is the last two parts of a message such as "NAME: cannot write: disk full", or else "".
	cause string
	// hasPath says that there may be a name of many words, as a file has.
	hasPath bool
}

// maxWords bounds the work of comparing two messages. The middle of a longer one is left out.
const maxWords = 60

// pivotWords each turn the meaning of a message, however many other words stay.
var pivotWords = strings.Fields("source target source's target's no not none never")

func wordingOf(message string) wording {
	w := wording{hasPath: strings.Contains(message, "/")}
	for word := range strings.FieldsSeq(message) {
		word = strings.Trim(word, ":;,()")
		isFlag := strings.HasPrefix(word, "-")
		if isFlag || slices.Contains(pivotWords, word) {
			w.pivots += " " + word
		}
		if !isFlag && !strings.ContainsAny(word, "0123456789/._\"'`") {
			w.words = append(w.words, word)
		}
	}
	if parts := strings.Split(message, ": "); len(parts) > 2 {
		w.cause = strings.Join(parts[len(parts)-2:], ": ")
	}
	if len(w.words) > maxWords {
		w.words = slices.Concat(w.words[:maxWords/2], w.words[len(w.words)-maxWords/2:])
	}
	return w
}

// like reports whether two messages seem to say the same of different things. A name may be plain
// words, so they need only share three words in four, or their cause, or round a path their first and last words.
func (w wording) like(other wording) bool {
	if w.pivots != other.pivots || len(w.words) < 2 || len(other.words) < 2 {
		return false
	}
	const edge = 2
	a, b := w.words, other.words
	sameEdges := slices.Equal(a[:edge], b[:edge]) && slices.Equal(a[len(a)-edge:], b[len(b)-edge:])
	if sameEdges && w.hasPath && other.hasPath || w.cause != "" && w.cause == other.cause {
		return true
	}
	shared := 0
	for _, word := range a {
		if slices.Contains(b, word) {
			shared++
		}
	}
	return 4*shared >= 3*max(len(a), len(b))
}
