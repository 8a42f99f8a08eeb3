package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// "  -u, --user NAME   the account"
	optionLine = regexp.MustCompile(`^(?:  -(\w), |      )--([\w.-]+)(?: (\S+))?(?: +(.*))?$`)
	// "  apply mysql   --create -j/--jobs"
	stageLine = regexp.MustCompile(`^  (\w[\w -]*?)  +-`)
	passedOn  = regexp.MustCompile(`(?:-(\w)/)?--([\w.-]*\w)`)
)

// FromHelp describes a front end by its --help. An option that the help only
// lists under the name of a stage is looked up among the programs.
func FromHelp(name, help string, programs []Page) (Page, error) {
	page := Page{Name: name}
	for _, paragraph := range paragraphs(help) {
		lines := strings.Split(paragraph, "\n")
		switch {
		case optionLine.MatchString(lines[0]):
			page.addOptions(lines)
		case len(lines) > 1 && stageLine.MatchString(lines[1]):
			if err := page.addStageOptions(lines[1:], programs); err != nil {
				return page, fmt.Errorf("%s --help: %w", name, err)
			}
		default:
			page.addParagraph(paragraph)
		}
	}
	if len(page.Usage) == 0 || len(page.Options) == 0 {
		return page, fmt.Errorf("%s --help has no usage line or no options", name)
	}
	return page, nil
}

func (p *Page) addOptions(lines []string) {
	for _, line := range lines {
		if match := optionLine.FindStringSubmatch(line); match != nil {
			p.Options = append(p.Options, Option{Short: match[1], Long: match[2], Value: match[3], Help: match[4]})
		} else {
			last := &p.Options[len(p.Options)-1]
			last.Help = strings.TrimSpace(last.Help + " " + strings.TrimSpace(line))
		}
	}
}

func (p *Page) addStageOptions(lines []string, programs []Page) error {
	var stage string
	var known []Option // of the stages so far, the latest first; "both" adds none
	for _, line := range lines {
		if match := stageLine.FindStringSubmatch(line); match != nil {
			stage = match[1]
			known = slices.Concat(optionsOf(stage, programs), known)
		}
		for _, match := range passedOn.FindAllStringSubmatch(line, -1) {
			i := slices.IndexFunc(known, func(o Option) bool { return o.Long == match[2] || slices.Contains(o.Aliases, match[2]) })
			if i < 0 {
				return fmt.Errorf("no stage has the option --%s", match[2])
			}
			option := known[i]
			option.Long, option.Short, option.Group = match[2], match[1], "Passed to "+stage
			p.Options = append(p.Options, option)
		}
	}
	return nil
}

// optionsOf takes a command such as "apply mysql".
func optionsOf(command string, pages []Page) []Option {
	name, rest, nested := strings.Cut(command, " ")
	for _, page := range pages {
		if page.Name == name && nested {
			return optionsOf(rest, page.Commands)
		} else if page.Name == name {
			return page.Options
		}
	}
	return nil
}
