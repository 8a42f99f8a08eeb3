package rsyncopts

import (
	"cmp"
	"regexp"
	"strings"

	"syncpipe/internal/files/filter"
)

// A RuleKind is the long name of the option that a Rule comes from.
type RuleKind string

// The kinds. -F is given as the --filter that it stands for.
const (
	Exclude     RuleKind = "exclude"
	Include     RuleKind = "include"
	ExcludeFrom RuleKind = "exclude-from"
	IncludeFrom RuleKind = "include-from"
	Filter      RuleKind = "filter"
	// CVSExclude has no text. Wherever -C stands, its rules come after all others.
	CVSExclude RuleKind = "cvs-exclude"
)

// A Rule is one filter option.
type Rule struct {
	Kind RuleKind
	// Text is the pattern, the rule, or the name of the file.
	Text string
	// NulSeparated says that --from0 is in force for a file that the rule reads.
	NulSeparated bool
}

var (
	// xattrRule matches a filter rule that picks extended attributes, not files.
	xattrRule    = regexp.MustCompile(`^([-+],?|(in|ex)clude,)[a-z!/]*x[a-z!/]*[ _]`)
	mergeRule    = regexp.MustCompile(`^(\.|merge)`)
	dirMergeRule = regexp.MustCompile(`^(:|dir-merge)`)
)

func (o Option) picksXattrs() bool { return o.Name == "filter" && xattrRule.MatchString(o.Value) }

// rulesOf returns the rules in the order in which rsync tries them.
func rulesOf(options Options) []Rule {
	var rules []Rule
	shorthands := []string{"dir-merge /.rsync-filter", "- .rsync-filter"} // for the first -F and the second
	for i, o := range options {
		switch kind := RuleKind(o.Name); {
		case kind == Exclude, kind == Include:
			rules = append(rules, Rule{Kind: kind, Text: o.Value})
		case kind == ExcludeFrom, kind == IncludeFrom, kind == Filter && mergeRule.MatchString(o.Value):
			rules = append(rules, Rule{Kind: kind, Text: o.Value, NulSeparated: options[:i].Has("from0")})
		case kind == Filter && dirMergeRule.MatchString(o.Value): // its files are read after all options
			rules = append(rules, Rule{Kind: kind, Text: o.Value, NulSeparated: options.Has("from0")})
		case kind == Filter:
			rules = append(rules, Rule{Kind: kind, Text: o.Value})
		case o.Name == "F" && len(shorthands) > 0:
			rules = append(rules, Rule{Kind: Filter, Text: shorthands[0], NulSeparated: options.Has("from0")})
			shorthands = shorthands[1:]
		}
	}
	if options.BacksUpInPlace() && !options.Has("delete-excluded") {
		suffix, _ := options.Last("suffix")
		rules = append(rules, Rule{Kind: Filter, Text: "P *" + cmp.Or(suffix, "~")})
	}
	if dir := options.partialDir(); dir != "" && !strings.HasPrefix(dir, "/") {
		rules = append(rules, Rule{Kind: Filter, Text: "-p " + strings.TrimSuffix(dir, "/") + "/"})
	}
	if options.Has("cvs-exclude") {
		rules = append(rules, Rule{Kind: CVSExclude})
	}
	return rules
}

// FilterOptions returns the Rules as package filter takes them.
func (p *Parsed) FilterOptions() []filter.Option {
	options := make([]filter.Option, len(p.Rules))
	for i, rule := range p.Rules {
		options[i] = filter.Option{Name: string(rule.Kind), Value: rule.Text}
	}
	return options
}

// BacksUpInPlace reports whether what is replaced or deleted stays in its directory, under another name.
func (opts Options) BacksUpInPlace() bool { return opts.Has("backup") && !opts.Has("backup-dir") }

// partialDir returns where rsync keeps unfinished files, or "".
func (opts Options) partialDir() string {
	dir, _ := opts.Last("partial-dir")
	if dir == "" && opts.Has("delay-updates") {
		return ".~tmp~"
	}
	if dir == "." {
		return ""
	}
	return strings.TrimPrefix(dir, "./")
}
