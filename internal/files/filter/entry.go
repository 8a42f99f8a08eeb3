package filter

import (
	"errors"
	"strings"
)

type entryKind uint8

const (
	patternRule entryKind = iota
	clearRule
	cvsRule
	mergeRule
	dirMergeRule
)

// An entry is a rule of --filter, taken apart.
type entry struct {
	kind    entryKind
	include bool
	modifiers
	// operand is the pattern, or the name of a file.
	operand        string
	file           mergeFile
	excludesItself bool
}

var ruleNames = []struct {
	long, short string
	entry       entry
}{
	{"exclude", "-", entry{}},
	{"include", "+", entry{include: true}},
	{"hide", "H", entry{modifiers: modifiers{sides: Sender}}},
	{"show", "S", entry{include: true, modifiers: modifiers{sides: Sender}}},
	{"protect", "P", entry{modifiers: modifiers{sides: Receiver}}},
	{"risk", "R", entry{include: true, modifiers: modifiers{sides: Receiver}}},
	{"merge", ".", entry{kind: mergeRule}},
	{"dir-merge", ":", entry{kind: dirMergeRule}},
	{"clear", "!", entry{kind: clearRule}},
}

var errNoPattern = errors.New("the rule has no pattern")

// parseEntry reads RULE[,MODIFIERS] [PATTERN].
func parseEntry(text string) (entry, error) {
	head, operand := text, ""
	if end := strings.IndexAny(text, " _"); end >= 0 {
		head, operand = text[:end], text[end+1:]
	}
	e, letters, known := cutRuleName(head)
	if !known {
		return entry{}, errors.New(`it is no filter rule; one starts with its kind, as in "- *.tmp"`)
	}
	e.operand = operand
	nameHasSide := e.sides != 0
	for _, letter := range letters {
		fits := e.modify(letter, nameHasSide)
		if !fits {
			return entry{}, errors.New("the rule has a modifier that is unknown, or not for its kind; a space must stand before the pattern")
		}
	}
	takesNothing := e.kind == clearRule || e.kind == cvsRule
	switch {
	case takesNothing && operand != "":
		return entry{}, errors.New("the rule takes no pattern")
	case operand == "" && e.file.cvs:
		e.operand = ".cvsignore"
	case operand == "" && !takesNothing:
		return entry{}, errNoPattern
	}
	return e, nil
}

func cutRuleName(head string) (e entry, modifierLetters string, known bool) {
	long, afterComma, _ := strings.Cut(head, ",")
	for _, name := range ruleNames {
		if long == name.long {
			return name.entry, afterComma, true
		}
		if rest, found := strings.CutPrefix(head, name.short); found {
			return name.entry, strings.TrimPrefix(rest, ","), true
		}
	}
	return entry{}, "", false
}

// modify takes one modifier, and reports whether the rule may have it.
func (e *entry) modify(letter rune, nameHasSide bool) (fits bool) {
	isMerge := e.kind == mergeRule || e.kind == dirMergeRule
	switch {
	case e.kind == clearRule:
		return false
	case letter == '/':
		e.absolute = true
	case letter == 'p':
		e.perishable = true
	case letter == 'x':
		e.xattr = true
	case letter == 's' && !nameHasSide:
		e.sides |= Sender
	case letter == 'r' && !nameHasSide:
		e.sides |= Receiver
	case letter == '!' && !isMerge:
		e.negated = true
	case letter == 'C' && !isMerge && !nameHasSide:
		e.kind = cvsRule
	default:
		return isMerge && e.modifyMerge(letter)
	}
	return true
}

func (e *entry) modifyMerge(letter rune) (fits bool) {
	switch {
	case letter == 'e':
		e.excludesItself = true
	case letter == 'n':
		e.file.notInherited = true
	case letter == 'w':
		e.file.words = true
	case letter == 'C' && !e.file.bare:
		e.file = mergeFile{bare: true, words: true, notInherited: true, cvs: true}
	case (letter == '-' || letter == '+') && !e.file.bare:
		e.file.bare, e.include = true, letter == '+'
	default:
		return false
	}
	return true
}
