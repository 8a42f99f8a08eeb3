// Package manual turns a command's description of itself into the files that are installed with it.
// The description is a program's kong grammar, or a front end's --help. The files are man pages
// and shell completions.
package manual

import (
	"regexp"
	"slices"
	"strings"
)

// A Page describes a command or a subcommand.
type Page struct {
	Name     string
	Summary  string
	Usage    []string // lines
	Prose    []string // paragraphs
	Examples []string // lines
	Operands []Operand
	Options  []Option
	Commands []Page
}

// An Operand is a positional argument.
type Operand struct {
	Name, Help string
}

// An Option is a flag. Its names have no dashes in front.
type Option struct {
	Long, Short string
	Value       string // the placeholder; empty for a switch
	Choices     []string
	Group, Help string
	Default     string
	Aliases     []string // older long names
	Narrows     bool     // it chooses a part of the data
}

// clashes reports whether the system may have a command of this name.
func (p Page) clashes() bool { return p.Name == "batch" || p.Name == "apply" }

// SafeName is the name under which the command is never taken for another.
func (p Page) SafeName() string {
	if p.clashes() {
		return "syncpipe-" + p.Name
	}
	return p.Name
}

func (p Page) takesFiles() bool {
	return len(p.Commands) == 0 && slices.ContainsFunc(p.Usage, func(line string) bool {
		return strings.Contains(line, "SRC") || strings.Contains(line, "COMMAND")
	})
}

func (p Page) commandNames() []string {
	var names []string
	for _, command := range p.Commands {
		names = append(names, command.Name)
	}
	return names
}

func (o Option) takesFile() bool { return o.Value == "FILE" || o.Value == "PATH" }

func (o Option) spellings() []string {
	if o.Short == "" {
		return []string{"--" + o.Long}
	}
	return []string{"-" + o.Short, "--" + o.Long}
}

// FromText describes a command by the text that opens its help.
func FromText(name, text string) Page {
	page := Page{Name: name}
	for _, paragraph := range paragraphs(text) {
		page.addParagraph(paragraph)
	}
	return page
}

// addParagraph files a paragraph of help under examples, usage or prose.
func (p *Page) addParagraph(text string) {
	if rest, ok := strings.CutPrefix(text, "Examples:\n"); ok {
		p.Examples = commandLines(rest)
	} else if rest, ok := strings.CutPrefix(text, "Usage:"); ok {
		p.Usage = commandLines(rest)
	} else {
		p.Prose = append(p.Prose, strings.Join(trimmedLines(text), " "))
		if p.Summary == "" {
			p.Summary = firstSentence(p.Prose[0])
		}
	}
}

func paragraphs(text string) []string { return strings.Split(strings.TrimSpace(text), "\n\n") }

func trimmedLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// commandLines joins a line to the one before, if that ends in a pipe or a backslash.
func commandLines(text string) []string {
	joined := strings.NewReplacer("|\n", "| ", "\\\n", " ").Replace(text)
	return trimmedLines(joined)
}

// sentence doesn't end at the dots of "SRC... DST".
var sentence = regexp.MustCompile(`^(.*?[^.])\.( |$)`)

func firstSentence(text string) string {
	if match := sentence.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return text
}
