package manual

import (
	"fmt"
	"slices"
	"strings"
)

// Man returns the page in roff, for section 1. It points to the others of the family.
func Man(p Page, family []Page, version, date string) string {
	var b strings.Builder
	fmt.Fprintf(&b, ".TH %s 1 %s \"syncpipe %s\"\n.nh\n.ad l\n", strings.ToUpper(p.SafeName()), date, version)
	fmt.Fprintf(&b, ".SH NAME\n%s \\- %s\n", p.SafeName(), roff(p.Summary))
	b.WriteString(".SH SYNOPSIS\n" + hanging(p.Usage) + ".SH DESCRIPTION\n" + manProse(p))
	if p.clashes() {
		fmt.Fprintf(&b, ".PP\nThe system may have another \\fB%s\\fR. This one is also called \\fB%s\\fR.\n", p.Name, roff(p.SafeName()))
	}
	b.WriteString(".SH OPTIONS\n" + manOptions(p.Options))
	examples := slices.Clone(p.Examples)
	for _, command := range p.Commands {
		own := slices.DeleteFunc(slices.Clone(command.Options), func(o Option) bool {
			return slices.ContainsFunc(p.Options, func(shared Option) bool { return shared.Long == o.Long })
		})
		fmt.Fprintf(&b, ".SH %q\n%s.PP\n", strings.ToUpper(p.Name+" "+command.Name), hanging(command.Usage))
		b.WriteString(manProse(command) + manOptions(own))
		for _, example := range command.Examples {
			if !slices.Contains(examples, example) {
				examples = append(examples, example)
			}
		}
	}
	if len(examples) > 0 {
		b.WriteString(".SH EXAMPLES\n" + hanging(examples))
	}
	var others []string
	for _, other := range family {
		if other.Name != p.Name {
			others = append(others, `\fB`+roff(other.SafeName())+`\fR(1)`)
		}
	}
	return b.String() + ".SH \"SEE ALSO\"\n" + strings.Join(others, ",\n") + "\n"
}

func manProse(p Page) string {
	var texts []string
	for _, paragraph := range p.Prose {
		texts = append(texts, roff(paragraph)+"\n")
	}
	text := strings.Join(texts, ".PP\n")
	for _, operand := range p.Operands {
		text += fmt.Sprintf(".TP\n\\fI%s\\fR\n%s\n", roff(operand.Name), roff(operand.Help))
	}
	return text
}

// manOptions puts those without a group first, and then each group under its title.
func manOptions(options []Option) string {
	groups, texts := []string{""}, map[string]string{}
	for _, o := range options {
		if !slices.Contains(groups, o.Group) {
			groups = append(groups, o.Group)
			texts[o.Group] = ".SS\n" + roff(o.Group) + "\n"
		}
		tag := `\fB` + roff(strings.Join(o.spellings(), ", ")) + `\fR`
		if o.Value != "" {
			tag += ` \fI` + roff(o.Value) + `\fR`
		}
		texts[o.Group] += ".TP\n" + tag + "\n" + roff(o.Help) + "\n"
	}
	var b strings.Builder
	for _, group := range groups {
		b.WriteString(texts[group])
	}
	return b.String()
}

// hanging sets command lines so that a long one wraps under itself.
func hanging(lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(".HP 4\n" + roff(strings.Join(strings.Fields(line), " ")) + "\n")
	}
	return b.String()
}

// Left alone, roff turns these into typographic signs, which a shell doesn't take.
var roffSigns = strings.NewReplacer(`\`, `\e`, `-`, `\-`, `'`, `\(aq`, "`", `\(ga`, `"`, `\(dq`, `~`, `\(ti`, `^`, `\(ha`)

// roff escapes text, which may then also start a line.
func roff(text string) string { return `\&` + roffSigns.Replace(text) }
