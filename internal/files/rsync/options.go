package rsync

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

// A Names is a set of options' long names.
type Names []string

// NameSet splits a list of names at white space.
func NameSet(list string) Names { return strings.Fields(list) }

// Has reports whether the option is in the set.
func (n Names) Has(o Option) bool { return slices.Contains(n, o.Name) }

var longNames = map[byte]string{
	'v': "verbose", 'q': "quiet", 'c': "checksum", 'a': "archive", 'r': "recursive", 'R': "relative",
	'b': "backup", 'u': "update", 'd': "dirs", 'l': "links", 'L': "copy-links", 'k': "copy-dirlinks",
	'K': "keep-dirlinks", 'H': "hard-links", 'p': "perms", 'E': "executability", 'A': "acls", 'X': "xattrs",
	'o': "owner", 'g': "group", 't': "times", 'U': "atimes", 'N': "crtimes", 'O': "omit-dir-times",
	'J': "omit-link-times", 'S': "sparse", 'n': "dry-run", 'W': "whole-file", 'x': "one-file-system",
	'B': "block-size", 'e': "rsh", 'm': "prune-empty-dirs", 'I': "ignore-times", '@': "modify-window",
	'T': "temp-dir", 'y': "fuzzy", 'z': "compress", 'C': "cvs-exclude", 'f': "filter", '0': "from0",
	's': "secluded-args", '8': "8-bit-output", 'h': "human-readable", 'i': "itemize-changes",
	'M': "remote-option", '4': "ipv4", '6': "ipv6", 'V': "version", 'D': "D", 'F': "F", 'P': "P",
}

var takesValue = NameSet(`info debug stderr modify-window confine-root chmod max-size min-size max-alloc max-delete
	filter exclude include exclude-from include-from checksum-choice cc block-size compare-dest copy-dest link-dest
	compress-choice zc skip-compress compress-level zl compress-threads zt partial-dir log-file log-file-format
	out-format log-format bwlimit backup-dir suffix read-batch write-batch only-write-batch files-from usermap
	groupmap chown timeout contimeout stop-after time-limit stop-at rsh rsync-path temp-dir iconv copy-as address
	port sockopts password-file early-input outbuf remote-option protocol checksum-seed config dparam`)

var longOption = regexp.MustCompile(`^--[a-z][a-z0-9-]*`)

// ParseOptions reads RSYNC-OPTIONS. A long option that it doesn't know passes
// as it is, for a newer rsync.
func ParseOptions(args []string) (Options, error) {
	var options Options
	for i := 0; i < len(args); i++ {
		parsed, err := parseWord(args[i])
		if err != nil {
			return nil, err
		}
		last := &parsed[len(parsed)-1]
		if valueIsNextWord := takesValue.Has(*last) && !last.hasValue; valueIsNextWord {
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

func parseWord(word string) (Options, error) {
	if len(word) < 2 || word[0] != '-' || word == "--" {
		return nil, fmt.Errorf("%q among the rsync options is not an option; SRC and DST go before the --", word)
	}
	if long, ok := strings.CutPrefix(word, "--"); ok {
		var o Option
		o.Name, o.Value, o.hasValue = strings.Cut(long, "=")
		if short, ok := strings.CutPrefix(o.Name, "no-"); ok && len(short) == 1 && longNames[short[0]] != "" {
			o.Name = "no-" + longNames[short[0]]
		}
		if len(o.Name) < 2 {
			return nil, fmt.Errorf("unknown rsync option %s", word)
		}
		return Options{o}, nil
	}
	var options Options
	for i := 1; i < len(word); i++ {
		o := Option{Name: longNames[word[i]]}
		if o.Name == "" {
			return nil, fmt.Errorf("unknown rsync option -%c in %s", word[i], word)
		}
		if takesValue.Has(o) && i+1 < len(word) {
			o.Value, o.hasValue = strings.TrimPrefix(word[i+1:], "="), true
			return append(options, o), nil
		}
		options = append(options, o)
	}
	return options, nil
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

// Only returns the options that are in any of the sets.
func (opts Options) Only(sets ...Names) Options {
	all := slices.Concat(sets...)
	return slices.DeleteFunc(slices.Clone(opts), func(o Option) bool { return !all.Has(o) })
}

// Without returns the options that are not in the set.
func (opts Options) Without(names Names) Options {
	return slices.DeleteFunc(slices.Clone(opts), names.Has)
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

// Check refuses the first option for which why gives a reason, also behind
// --remote-option. It knows those that no stage can work with.
func (opts Options) Check(why func(Option) string) error {
	for _, o := range opts {
		reason := why(o)
		switch {
		case o.Name == "remote-option":
			inner, err := parseWord(o.Value)
			if err == nil {
				err = inner.Check(why)
			}
			if err != nil {
				return err
			}
		case noTransfer.Has(o):
			reason = "it turns rsync to another job than this transfer"
		case o.Name == "stderr", o.Name == "msgs2stderr":
			reason = "it changes the output that is read from rsync"
		case o.Name == "ignore-errors":
			reason = "it would hide what could not be read"
		}
		if reason != "" {
			return fmt.Errorf("rsync option %s is refused: %s", o, reason)
		}
	}
	return nil
}

var noTransfer = NameSet("list-only read-batch write-batch only-write-batch daemon server sender config version help")

var (
	// Network holds the options that are meant for a job's remote side. rsync
	// refuses some of them in a run between two local folders.
	Network = NameSet(`rsync-path port password-file timeout contimeout address sockopts ipv4 ipv6 blocking-io
		no-blocking-io protocol iconv secluded-args no-secluded-args protect-args no-protect-args old-args no-old-args early-input remote-option trust-sender`)
	// Access holds the other options that any run needs to reach the files.
	Access = NameSet("copy-as insecure-links confine-root")
	// Chatter holds the options that only add to rsync's output. Stages drop them.
	Chatter = NameSet("verbose itemize-changes human-readable no-verbose no-itemize-changes")
)
