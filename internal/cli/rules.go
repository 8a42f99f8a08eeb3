package cli

import (
	"fmt"
	"slices"
	"strings"
)

// A Rule says when some flags can't be honoured. It speaks only of those on the
// command line, since a config file serves many commands.
type Rule struct {
	// Flags are long names, with spaces between them.
	Flags string
	// When says that the rule holds in this run.
	When bool
	// Why completes the message, as in "neither side is remote".
	Why string
	// Refuse is for a flag whose loss would do harm, or change the job. Any other gets a warning.
	Refuse bool
}

// Check refuses the flags that the rules refuse, and warns once of each other flag that they name.
func (e *Env) Check(rules ...Rule) error {
	for _, rule := range rules {
		for name := range strings.FieldsSeq(rule.Flags) {
			if !rule.When || !e.Given(name) {
				continue
			}
			if rule.Refuse {
				return fmt.Errorf("--%s is refused: %s", e.asTyped(name), rule.Why)
			}
			if !slices.Contains(e.warnedOf, name) {
				e.warnedOf = append(e.warnedOf, name)
				e.Log.Warn(noEffect(e.asTyped(name), rule.Why))
			}
		}
	}
	return nil
}

// asTyped returns a flag's name as the command line spells it.
func (e *Env) asTyped(name string) string {
	for _, u := range e.uses {
		if u.flag.Name == name {
			return u.name
		}
	}
	return name
}

func noEffect(flag, why string) string { return "--" + flag + " has no effect: " + why }

// Given reports whether the command line sets a flag: not to nothing, and not a switch to false.
func (e *Env) Given(name string) bool {
	return slices.ContainsFunc(e.uses, func(u use) bool {
		switchedOff := u.flag.IsBool() && u.value == "false"
		return u.flag.Name == name && !u.empty() && !switchedOff
	})
}

// Words returns each value that the command line gives a flag.
func (e *Env) Words(name string) []string {
	var words []string
	for _, u := range e.uses {
		if u.flag.Name == name {
			words = append(words, u.word)
		}
	}
	return words
}

// FlagsBut returns, for a Rule, every flag on the command line but these.
func (e *Env) FlagsBut(names ...string) string {
	var others []string
	for _, u := range e.uses {
		if !slices.Contains(names, u.flag.Name) {
			others = append(others, u.flag.Name)
		}
	}
	return strings.Join(others, " ")
}
