package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// A FlagGuide is a Command that knows where some flags that it lacks belong.
type FlagGuide interface {
	// Misplaced takes an unknown flag as it was typed, without a value after "=", or the
	// bundle of letters that holds one. It returns what to do about it, or "".
	Misplaced(word string) string
}

var unknownFlag = regexp.MustCompile(`^unknown flag (-[^\s,]+)(, did you mean .*)?`)

// explainUnknown improves on kong's words for an unknown flag, and returns any other text as it is. ctx may be nil.
func explainUnknown(ctx *kong.Context, args []string, text string) string {
	match := unknownFlag.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	flag, word := match[1], match[1]
	if !strings.HasPrefix(flag, "--") {
		text = "unknown flag " + flag // kong guesses every letter, since all are one step away
		word = bundleWith(flag, args)
	}
	if ctx == nil {
		return text
	}
	command, _ := selected(ctx)
	guide, ok := command.(FlagGuide)
	if !ok {
		return text
	}
	advice := guide.Misplaced(word)
	switch {
	case advice == "":
		return text
	case word != flag:
		return "unknown flag " + flag + " in " + word + ": " + advice
	}
	return "unknown flag " + flag + ": " + advice
}

var letters = regexp.MustCompile(`^-[0-9A-Za-z]+$`)

// bundleWith returns the word, such as -avz, in which a short flag stands.
func bundleWith(flag string, args []string) string {
	i := slices.IndexFunc(args, func(word string) bool { return letters.MatchString(word) && strings.Contains(word, flag[1:]) })
	if i < 0 {
		return flag
	}
	return args[i]
}

// Counterparts is a FlagGuide's table from another store's flags to what comes nearest here.
type Counterparts map[string]string

// Advice is for FlagGuide.Misplaced.
func (c Counterparts) Advice(word string) string {
	if nearest, ok := c[word]; ok {
		return "the nearest here is " + nearest
	}
	return ""
}
