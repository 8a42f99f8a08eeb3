package rsyncopts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An Option is one of rsync's, under its long name if it has one.
type Option struct {
	Name, Value string
	hasValue    bool
}

// Options is a command line of rsync's without its operands.
type Options []Option

var longOption = regexp.MustCompile(`^--[a-z][a-z0-9-]*`)

// Read splits words into options. A long option that the table lacks passes as it is.
func Read(args []string) (Options, error) {
	var options Options
	for i := 0; i < len(args); i++ {
		parsed, err := readWord(args[i])
		if err != nil {
			return nil, err
		}
		last := &parsed[len(parsed)-1]
		if valueIsNextWord := last.wantsValue() && !last.hasValue; valueIsNextWord {
			i++
			if i == len(args) {
				return nil, fmt.Errorf("rsync option %s needs a value", last)
			}
			// After an unset variable, the next --exclude or --backup would be lost.
			if next := longOption.FindString(args[i]); next != "" && last.Name != "remote-option" {
				return nil, fmt.Errorf("rsync option %s needs a value, and %s looks like an option; if it is the value, join the two with =", last, next)
			}
			last.Value, last.hasValue = args[i], true
		}
		options = append(options, parsed...)
	}
	return options, nil
}

func readWord(word string) (Options, error) {
	if len(word) < 2 || word[0] != '-' || word == "--" {
		return nil, fmt.Errorf("%q among the rsync options is not an option; SRC and DST go before the --", word)
	}
	if long, ok := strings.CutPrefix(word, "--"); ok {
		o, err := readLong(long)
		return Options{o}, err
	}
	var options Options
	for i := 1; i < len(word); i++ {
		o := Option{Name: rowsByName[word[i:i+1]].longName()}
		if o.Name == "" {
			return nil, fmt.Errorf("unknown rsync option -%c in %s", word[i], word)
		}
		if o.wantsValue() && i+1 < len(word) {
			o.Value, o.hasValue = strings.TrimPrefix(word[i+1:], "="), true
			return append(options, o), nil
		}
		options = append(options, o)
	}
	return options, nil
}

func readLong(text string) (Option, error) {
	var o Option
	o.Name, o.Value, o.hasValue = strings.Cut(text, "=")
	if len(o.Name) < 2 {
		return o, fmt.Errorf("unknown rsync option --%s", text)
	}
	name, isNegation := o.positive()
	r, known := rowsByName[name]
	if !known {
		return o, nil
	}
	o.Name = r.longName()
	if isNegation {
		o.Name = "no-" + o.Name
	}
	if o.hasValue && !o.wantsValue() {
		return o, fmt.Errorf("rsync option --%s takes no value", o.Name)
	}
	return o, nil
}

// positive returns the name without a leading "no-", and whether it had one.
func (o Option) positive() (name string, isNegation bool) { return strings.CutPrefix(o.Name, "no-") }

func (o Option) row() row {
	name, _ := o.positive()
	if r, known := rowsByName[name]; known {
		return r
	}
	return unknown
}

func (o Option) is(traits Trait) bool { return o.row().traits&traits != 0 }

func (o Option) wantsValue() bool {
	_, isNegation := o.positive()
	return o.is(takesValue) && !isNegation
}

func (o Option) String() string {
	switch {
	case len(o.Name) == 1:
		return "-" + o.Name
	case o.hasValue:
		return "--" + o.Name + "=" + o.Value
	}
	return "--" + o.Name
}

// Args spells the options for rsync.
func (opts Options) Args() []string {
	args := make([]string, len(opts))
	for i, o := range opts {
		args[i] = o.String()
	}
	return args
}

// Only returns the options that have any of the traits.
func (opts Options) Only(traits Trait) Options {
	return slices.DeleteFunc(slices.Clone(opts), func(o Option) bool { return !o.is(traits) })
}

// Without returns the options that have none of the traits.
func (opts Options) Without(traits Trait) Options {
	return slices.DeleteFunc(slices.Clone(opts), func(o Option) bool { return o.is(traits) })
}

// Any reports whether some option has one of the traits.
func (opts Options) Any(traits Trait) bool { return len(opts.Only(traits)) > 0 }

// Named returns the options with these long names, and those that turn them off.
func (opts Options) Named(names ...string) Options {
	return slices.DeleteFunc(slices.Clone(opts), func(o Option) bool {
		name, _ := o.positive()
		return !slices.Contains(names, name)
	})
}

// Last returns the value that counts of an option, and whether the option is in force.
func (opts Options) Last(name string) (string, bool) {
	for _, o := range slices.Backward(opts) {
		if o.Name == name || o.Name == "no-"+name {
			return o.Value, o.Name == name
		}
	}
	return "", false
}

// Has reports whether an option is in force.
func (opts Options) Has(name string) bool {
	_, ok := opts.Last(name)
	return ok
}
