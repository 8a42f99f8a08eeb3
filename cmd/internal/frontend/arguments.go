package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A use is one appearance of a flag on the command line.
type use struct {
	*flag
	value    string
	hasValue bool
}

func (u use) String() string {
	if u.hasValue {
		return "--" + u.stageName + "=" + u.value
	}
	return "--" + u.stageName
}

// isOn reports whether the use says anything. As in kong, a switch may be given =false.
func (u use) isOn() bool {
	return u.Value != "" || !slices.Contains([]string{"false", "no", "0"}, strings.ToLower(u.value))
}

// words is what is left of a command line.
type words []string

func (w *words) pop() string {
	first := (*w)[0]
	*w = (*w)[1:]
	return first
}

// notPassword is what the stages don't take for the value of -p.
var notPassword = regexp.MustCompile(`^(-|(?i)https?://)`)

// readArguments sorts words into flags and operands. readOption is given each word that starts with a dash.
// It reads on after an error, since a --report further along is to tell of that.
func (p *plan) readArguments(rest words, readOption func(word string, rest *words) error) error {
	var first error
	for len(rest) > 0 {
		switch word := rest.pop(); {
		case word == "--":
			p.operands = append(p.operands, rest...)
			return first
		case len(word) < 2 || word[0] != '-':
			p.operands = append(p.operands, word)
		default:
			first = cmp.Or(first, readOption(word, &rest))
		}
	}
	return first
}

// readFlag reads a long flag, or a group of short ones, as the stages would.
func (p *plan) readFlag(word string, rest *words) error {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		name, value, hasValue := strings.Cut(long, "=")
		f := p.flags.long(name)
		if f == nil {
			return p.unknownFlag("--" + name)
		}
		return p.take(use{f, value, hasValue}, rest)
	}
	for letters := word[1:]; letters != ""; letters = letters[1:] {
		f := p.flags.short(letters[:1])
		if f == nil {
			return fmt.Errorf("unknown flag -%s", letters[:1])
		}
		if f.Value != "" {
			return p.take(use{f, letters[1:], len(letters) > 1}, rest)
		}
		if f.Long == "help" {
			p.shortHelp = true
		} else if err := p.take(use{flag: f}, rest); err != nil {
			return err
		}
	}
	return nil
}

// unknownFlag prefers the finder's words, which may name the flag that was meant.
func (p *plan) unknownFlag(name string) error {
	err := p.checkCommand(context.Background(), []string{p.store.finder, name})
	// find-diff would send the user to syncpipe, and a hidden flag draws another complaint.
	if err == nil || p.store.name == "files" || !strings.HasPrefix(err.Error(), "unknown flag") {
		return errors.New("unknown flag " + name)
	}
	return err
}

// take notes a use, with the next word for its value if it needs one.
func (p *plan) take(u use, rest *words) error {
	if why := notOffered[u.Long]; why != "" {
		return fmt.Errorf("--%s is refused: %s", u.Long, why)
	}
	switch {
	case u.Value == "" && u.hasValue && u.to == 0:
		return fmt.Errorf("--%s takes no value", u.Long)
	case u.Value == "" || u.hasValue:
	case u.isPassword() && (len(*rest) == 0 || notPassword.MatchString((*rest)[0])): // it is to be asked for
	case len(*rest) == 0:
		return fmt.Errorf("--%s needs a value", u.Long)
	case looksLikeFlag.MatchString((*rest)[0]): // after an unset variable, --dry-run would else be lost
		next, _, _ := strings.Cut((*rest)[0], "=")
		return fmt.Errorf("--%s needs a value, and %s looks like a flag; if it is the value, join the two with =", u.Long, next)
	default:
		u.value, u.hasValue = rest.pop(), true
	}
	p.uses = append(p.uses, u)
	return nil
}

var looksLikeFlag = regexp.MustCompile(`^--?[a-zA-Z]`)

// given reports whether any of these flags is set.
func (p *plan) given(names ...string) bool {
	return slices.ContainsFunc(p.uses, func(u use) bool { return slices.Contains(names, u.Long) && u.isOn() })
}

// value returns the last value of a flag, or "".
func (p *plan) value(name string) string {
	for _, u := range slices.Backward(p.uses) {
		if u.Long == name {
			return u.value
		}
	}
	return ""
}

// set adds a switch as if it had been typed.
func (p *plan) set(name string) { p.uses = append(p.uses, use{flag: p.flags.long(name)}) }

// setTo adds a flag as if it had been typed, but for these stages.
func (p *plan) setTo(to stages, name, value string) {
	p.uses = append(p.uses, use{&flag{Option: p.flags.long(name).Option, stageName: name, to: to}, value, true})
}

// remove takes every use of a flag off the command line, and returns them.
func (p *plan) remove(name string) []use {
	var removed []use
	p.uses = slices.DeleteFunc(p.uses, func(u use) bool {
		if u.Long == name {
			removed = append(removed, u)
		}
		return u.Long == name
	})
	return removed
}

// keepFrom withholds a flag from some stages.
func (p *plan) keepFrom(s stages, name string) {
	for _, u := range p.uses {
		if u.Long == name {
			u.to &^= s
		}
	}
}

// flagsFor spells the flags that go to a stage.
func (p *plan) flagsFor(s stages) []string {
	var args []string
	for _, u := range p.uses {
		if u.to&s != 0 {
			args = append(args, u.String())
		}
	}
	return args
}
