package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// A RestTaker is a Command that has a meaning for the words after "--". For any
// other they are refused, and it can't get at them.
type RestTaker interface {
	// TakeRest is called before Run, if the command line has a "--".
	TakeRest(words []string) error
}

// cutRest splits a command line at its first "--". rest is nil if there is none.
func cutRest(args []string) (before, rest []string) {
	i := slices.Index(args, "--")
	if i < 0 {
		return args, nil
	}
	return args[:i], args[i+1:]
}

func handOverRest(command Command, rest []string) error {
	if taker, ok := command.(RestTaker); ok && rest != nil {
		return taker.TakeRest(rest)
	}
	if len(rest) > 0 {
		word, _, _ := strings.Cut(rest[0], "=") // the rest may be a password
		if !strings.HasPrefix(word, "--") {
			word = "every flag and operand"
		}
		return fmt.Errorf("this command takes nothing after --; put %s before it", word)
	}
	return nil
}

// checkOperands refuses an empty word for an operand that may be left out. From
// an unset variable, it would turn a comparison into a dump, or choose another cluster.
func checkOperands(ctx *kong.Context) error {
	var last *kong.Positional // an empty one before it holds a place
	for _, p := range ctx.Path {
		if p.Positional != nil {
			last = p.Positional
		}
	}
	if last != nil && !last.Required && last.Target.IsZero() {
		return fmt.Errorf("%s is empty; give it a value, or leave it out", strings.ToUpper(last.Name))
	}
	return nil
}

func hasOperands(ctx *kong.Context, rest []string) bool {
	return len(rest) > 0 || slices.ContainsFunc(ctx.Path, func(p *kong.Path) bool { return p.Positional != nil })
}

// checkShortHelp is for those who take -h for mysql's host, or rsync's --human-readable.
func checkShortHelp(ctx *kong.Context, rest []string) error {
	if hasOperands(ctx, rest) && !slices.Contains(ctx.Args, "--help") {
		return errors.New("-h prints the help and does no work, so it takes no operands")
	}
	return nil
}

// unusedOperands returns the warnings for a command line that --help or --version has answered.
func unusedOperands(ctx *kong.Context, rest []string) []string {
	if !hasOperands(ctx, rest) {
		return nil
	}
	return []string{"beside --help or --version the other arguments have no effect; nothing was done"}
}
