package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
)

type ruleFlags struct {
	Exclude     ruleFlag `group:"Rules, as for rsync; the first that matches decides:" placeholder:"PATTERN" help:"Leave out what matches, on both sides."`
	Include     ruleFlag `group:"Rules, as for rsync; the first that matches decides:" placeholder:"PATTERN" help:"Keep what matches from later rules."`
	ExcludeFrom ruleFlag `group:"Rules, as for rsync; the first that matches decides:" placeholder:"FILE" help:"Read --exclude patterns from a file, or from stdin for -."`
	IncludeFrom ruleFlag `group:"Rules, as for rsync; the first that matches decides:" placeholder:"FILE" help:"Read --include patterns from a file, or from stdin for -."`
}

// A ruleFlag keeps the place of each use, for the four flags make one list.
type ruleFlag struct {
	uses []ruleUse
}

type ruleUse struct {
	flag, value string
	argsLeft    int // on the command line after it, so an earlier use has more
}

func (f *ruleFlag) Decode(ctx *kong.DecodeContext) error {
	value, err := cli.PopString(ctx)
	f.uses = append(f.uses, ruleUse{ctx.Value.Name, value, ctx.Scan.Len()})
	return err
}

func (f *ruleFlags) rules(stdin io.Reader) (filter.Rules, error) {
	uses := slices.Concat(f.Exclude.uses, f.Include.uses, f.ExcludeFrom.uses, f.IncludeFrom.uses)
	slices.SortFunc(uses, func(a, b ruleUse) int { return cmp.Compare(b.argsLeft, a.argsLeft) })
	var rules filter.Rules
	for _, use := range uses {
		if err := use.addTo(&rules, stdin); err != nil {
			return rules, fmt.Errorf("--%s %s: %w", use.flag, use.value, files.Cause(err))
		}
	}
	return rules, nil
}

func (u ruleUse) addTo(rules *filter.Rules, stdin io.Reader) error {
	include := strings.HasPrefix(u.flag, "include")
	if !strings.HasSuffix(u.flag, "-from") {
		return rules.Add(include, u.value)
	}
	if u.value == "-" {
		return rules.AddFrom(include, stdin)
	}
	file, err := os.Open(u.value)
	if err != nil {
		return err
	}
	defer file.Close()
	return rules.AddFrom(include, file)
}
