package rsyncopts

import (
	"slices"
	"strings"
)

// Knows reports whether rsync has a long option of this name, or one that it turns off.
func Knows(name string) bool {
	positive, isNegation := strings.CutPrefix(name, "no-")
	_, known := rowsByName[positive]
	return known && (isNegation || len(name) > 1)
}

// ReadFirst reads the first word of a command line, and the second if that is its value. It returns how many it has read.
func ReadFirst(args []string) (options Options, used int, err error) {
	options, err = readWord(args[0])
	if err != nil {
		return nil, 0, err
	}
	if last := options[len(options)-1]; !last.wantsValue() || last.hasValue {
		return options, 1, nil
	}
	options, err = Read(args[:min(2, len(args))])
	return options, 2, err
}

// WithValue returns the option --name=value.
func WithValue(name, value string) Option { return Option{Name: name, Value: value, hasValue: true} }

// ForFinder leaves out the options that are only about what is printed. Those are apply's to honour, or to warn of.
func (opts Options) ForFinder() Options {
	return slices.DeleteFunc(opts.Without(prints), func(o Option) bool { return o.Name == "itemize-changes" })
}

// Recursive reports whether the options have rsync descend into directories.
func (p *Parsed) Recursive() bool { return p.recursive }
