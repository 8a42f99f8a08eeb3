package manual

import (
	"fmt"
	"strings"
)

// fishPlainName takes the plain name and the safe one.
const fishPlainName = `
# The plain name may be another program's. Then its own completion, which this file would hide, is read.
if command -q %[1]s; and command -q %[2]s
    and test (builtin realpath (command -s %[1]s)) = (builtin realpath (command -s %[2]s))
    complete -c %[1]s --wraps %[2]s
else if test (status basename) = %[1]s.fish
    for file in $fish_complete_path/%[1]s.fish
        if test -f $file; and not grep -q %[2]s $file
            source $file
            break
        end
    end
end
`

// Fish returns the completion for fish.
func Fish(p Page) string {
	start := "complete -c " + p.SafeName()
	var b strings.Builder
	if len(p.Commands) == 0 {
		b.WriteString(fishLines(start, p))
	} else {
		before := start + " -n " + fishQuote("not __fish_seen_subcommand_from "+strings.Join(p.commandNames(), " "))
		b.WriteString(fishLines(before, p))
		for _, command := range p.Commands {
			fmt.Fprintf(&b, "%s -a %s -d %s\n", before, command.Name, fishQuote(command.Summary))
			b.WriteString(fishLines(start+" -n "+fishQuote("__fish_seen_subcommand_from "+command.Name), command))
		}
	}
	if p.clashes() {
		fmt.Fprintf(&b, fishPlainName, p.Name, p.SafeName())
	}
	return b.String()
}

func fishLines(start string, p Page) string {
	var b strings.Builder
	if !p.takesFiles() {
		b.WriteString(start + " -f\n")
	}
	for _, o := range p.Options {
		b.WriteString(start + " -l " + o.Long)
		if o.Short != "" {
			b.WriteString(" -s " + o.Short)
		}
		switch {
		case o.takesFile():
			b.WriteString(" -r -F")
		case len(o.Choices) > 0:
			b.WriteString(" -x -a " + fishQuote(strings.Join(o.Choices, " ")))
		case o.Value != "":
			b.WriteString(" -x")
		}
		b.WriteString(" -d " + fishQuote(firstSentence(o.Help)) + "\n")
	}
	return b.String()
}

var fishSigns = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func fishQuote(text string) string { return "'" + fishSigns.Replace(text) + "'" }
