package main

import (
	"cmp"
	"slices"

	"github.com/alecthomas/kong"

	"syncpipe/internal/cli"
	"syncpipe/internal/files/filter"
)

type ruleFlags struct {
	Exclude        ruleFlag   `group:"Rules, as for rsync; the first that matches decides:" placeholder:"PATTERN" help:"Leave out what matches, on both sides."`
	Include        ruleFlag   `group:"Rules, as for rsync; the first that matches decides:" placeholder:"PATTERN" help:"Keep what matches from later rules."`
	ExcludeFrom    ruleFlag   `group:"Rules, as for rsync; the first that matches decides:" placeholder:"FILE" help:"Read --exclude patterns from a file, or from stdin for -."`
	IncludeFrom    ruleFlag   `group:"Rules, as for rsync; the first that matches decides:" placeholder:"FILE" help:"Read --include patterns from a file, or from stdin for -."`
	Filter         ruleFlag   `group:"Rules, as for rsync; the first that matches decides:" short:"f" placeholder:"RULE" help:"Add a filter rule, such as 'protect *.log' or 'merge FILE'."`
	FilterFiles    ruleSwitch `group:"Rules, as for rsync; the first that matches decides:" short:"F" help:"Obey each directory's .rsync-filter; given twice, leave those files out too."`
	DeleteExcluded bool       `group:"Rules, as for rsync; the first that matches decides:" help:"Report the target's excluded entries for deletion."`
}

// A ruleFlag keeps the place of each use, for the flags make one list.
type ruleFlag struct {
	uses []ruleUse
}

type ruleUse struct {
	option   filter.Option
	argsLeft int // on the command line after it, so an earlier use has more
}

func (f *ruleFlag) Decode(ctx *kong.DecodeContext) error {
	value, err := cli.PopString(ctx)
	f.uses = append(f.uses, ruleUse{filter.Option{Name: ctx.Value.Name, Value: value}, ctx.Scan.Len()})
	return err
}

// Accumulates implements cli.Accumulator.
func (*ruleFlag) Accumulates() {}

// A ruleSwitch is the ruleFlag of -F, which takes no value.
type ruleSwitch ruleFlag

func (f *ruleSwitch) Decode(ctx *kong.DecodeContext) error { //nolint:unparam // it implements kong.MapperValue
	f.uses = append(f.uses, ruleUse{filter.Option{Name: "F"}, ctx.Scan.Len()})
	return nil
}

// IsBool implements kong.BoolMapperValue.
func (*ruleSwitch) IsBool() bool { return true }

// Accumulates implements cli.Accumulator.
func (*ruleSwitch) Accumulates() {}

// options returns the uses in the order of the command line.
func (f *ruleFlags) options() []filter.Option {
	uses := slices.Concat(f.Exclude.uses, f.Include.uses, f.ExcludeFrom.uses, f.IncludeFrom.uses, f.Filter.uses, f.FilterFiles.uses)
	slices.SortStableFunc(uses, func(a, b ruleUse) int { return cmp.Compare(b.argsLeft, a.argsLeft) })
	options := make([]filter.Option, len(uses))
	for i, use := range uses {
		options[i] = use.option
	}
	return options
}
