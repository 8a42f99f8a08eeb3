package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// want is the error for a value of the wrong kind. It doesn't quote the value, which may be a password.
func (n node) want(what string) error {
	if n.key == "" {
		return fmt.Errorf("%s: want %s", n.at, what)
	}
	return fmt.Errorf("%s: %s: want %s", n.at, n.key, what)
}

// items takes a lone value for a list of one.
func (n node) items() []node {
	switch n.shape {
	case empty:
		return nil
	case list:
		items := slices.Clone(n.children)
		for i := range items {
			items[i].key = n.key
		}
		return items
	}
	return []node{n}
}

// A setter reads a key's value into its place.
type setter func(node) error

func ignore(node) error { return nil }

var plainKey = regexp.MustCompile(`^[\w-]+$`)

// decode hands each value of a mapping to its key's setter. A key without a value counts as left out.
func (n node) decode(what string, setters map[string]setter) error {
	keys := strings.Join(slices.Sorted(maps.Keys(setters)), ", ")
	if n.shape != mapping {
		return n.want(what + ", with keys from: " + keys)
	}
	for _, child := range n.children {
		set := setters[strings.ToLower(child.key)]
		switch {
		// A slip beside a password can turn a piece of it into a key.
		case set == nil && (setters["password"] != nil || !plainKey.MatchString(child.key)):
			return fmt.Errorf("%s: unknown key; %s takes: %s", child.at, what, keys)
		case set == nil:
			return fmt.Errorf("%s: unknown key %s; %s takes: %s", child.at, child.key, what, keys)
		case child.shape != empty:
			if err := set(child); err != nil {
				return err
			}
		}
	}
	return nil
}

// each reads every item of a list.
func each(set setter) setter {
	return func(n node) error {
		for _, item := range n.items() {
			if err := set(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func exactText(into *string) setter {
	return func(n node) error {
		if n.shape > scalar {
			return n.want("text; put it in quotes")
		}
		*into = n.text
		return nil
	}
}

func text(into *string) setter {
	return func(n node) error {
		n.text = strings.TrimSpace(n.text)
		return exactText(into)(n)
	}
}

// count takes 0 for "the default", as ela does.
func count(into *int) setter {
	return func(n node) error {
		number, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimSpace(n.text), "_", ""), 10, 24)
		if err != nil {
			return n.want("a whole number from 0 to 16777215, with no unit")
		}
		*into = int(number)
		return nil
	}
}

// oneOf looks a word up, whatever its case.
func oneOf[T any](into *T, words map[string]T, what string) setter {
	return func(n node) error {
		value, known := words[strings.ToLower(strings.TrimSpace(n.text))]
		if !known || n.shape != scalar {
			return n.want(what)
		}
		*into = value
		return nil
	}
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

func boolean(into *bool) setter { return oneOf(into, truths, "true or false") }
