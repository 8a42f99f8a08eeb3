package filter

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxMergeDepth ends a file that merges itself.
const maxMergeDepth = 16

// A mergeFile is a file of rules, with how it is to be read.
type mergeFile struct {
	name string
	// bare says that each entry is just a pattern, and words that entries end at white space.
	bare, words  bool
	notInherited bool
	cvs          bool
}

// A format says how the entries of a file or an option are read.
type format struct {
	mergeFile
	// oldStyle is that of --exclude and --include: a pattern, perhaps after "+ " or "- ".
	oldStyle bool
	// These are what a rule has unless it says otherwise.
	include  bool
	defaults modifiers
}

// A parser adds to a list. Its errors quote no entry, since a directory's merge
// file may be a link to something that its owner is not to read.
type parser struct {
	rules *Rules
	// open opens the file of a merge rule.
	open  func(name string) (io.ReadCloser, error)
	depth int
	// file and line are the place being read, for warnings. file is empty unless an option or a merge rule has named it.
	file string
	line int
}

// readFile adds the entries of a file: one a line, with comments after '#' or ';', or else one a word.
func (p *parser) readFile(f format, file io.Reader) error {
	limited := &io.LimitedReader{R: file, N: maxFileSize + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	lines.Split(scanLine)
	for p.line = 1; lines.Scan(); p.line++ {
		if err := p.readLine(f, lines.Text()); err != nil {
			return fmt.Errorf("line %d: %w", p.line, err)
		}
	}
	switch {
	case limited.N == 0:
		return errLargeFile
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("line %d: %w", p.line, errLongPattern)
	}
	return lines.Err()
}

var errLargeFile = fmt.Errorf("a file of patterns may hold %d MiB at most", maxFileSize>>20)

// scanLine is bufio.ScanLines for lines that may also end in a lone CR.
func scanLine(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	endsInLoneCR := end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n'
	if endsInLoneCR {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (p *parser) readLine(f format, line string) error {
	if !f.words {
		if strings.IndexAny(line, "#;") == 0 {
			return nil
		}
		return p.read(f, line)
	}
	words := strings.Fields(line)
	for len(words) > 0 {
		count := 1
		// The space after a rule's name parts no entries.
		if !f.bare && len(words) > 1 && lacksPattern(words[0]) {
			count = 2
		}
		if err := p.read(f, strings.Join(words[:count], " ")); err != nil {
			return err
		}
		words = words[count:]
	}
	return nil
}

func lacksPattern(word string) bool {
	_, err := parseEntry(word)
	return errors.Is(err, errNoPattern)
}

// read adds one entry.
func (p *parser) read(f format, text string) error {
	e := entry{kind: patternRule, include: f.include, operand: text}
	switch {
	case text == "":
		return nil
	case strings.Contains(text, "\x00"):
		return errors.New("the pattern holds a NUL")
	case text == "!" && (f.oldStyle || f.cvs):
		e.kind = clearRule
	case f.oldStyle && (text == "+ " || text == "- "):
		return fmt.Errorf("the rule %q has no pattern", text)
	case f.oldStyle && (strings.HasPrefix(text, "+ ") || strings.HasPrefix(text, "- ")):
		e.include, e.operand = text[0] == '+', text[2:]
	case !f.oldStyle && !f.bare:
		var err error
		e, err = parseEntry(text)
		if err != nil {
			return err
		}
	}
	if e.sides != 0 && f.defaults.sides != 0 {
		return errors.New("the rule names a side, and so does the rule that merges its file")
	}
	e.sides |= f.defaults.sides
	e.absolute = e.absolute || f.defaults.absolute
	e.perishable = e.perishable || f.defaults.perishable
	return p.add(e)
}

func (p *parser) add(e entry) error {
	switch {
	case len(e.operand) >= maxPattern:
		return errLongPattern
	case len(p.rules.list) >= maxRules:
		return fmt.Errorf("there may be %d patterns at most", maxRules)
	}
	if e.excludesItself {
		p.addPattern(entry{operand: path.Base(e.operand)})
	}
	switch e.kind {
	case clearRule:
		*p.rules = Rules{deleteExcluded: p.rules.deleteExcluded, cleared: true, mergeNames: p.rules.mergeNames, warnings: p.rules.warnings}
	case patternRule:
		p.warnOfMistake(e.operand)
		p.addPattern(e)
	case cvsRule:
		return p.addCVSPatterns(e.modifiers)
	case dirMergeRule:
		e.file.name = e.operand
		p.rules.append(rule{dirMerge: &e.file, include: e.include, modifiers: e.modifiers})
	case mergeRule:
		return p.merge(e.operand, format{mergeFile: e.file, include: e.include, defaults: e.modifiers})
	}
	return nil
}

func (p *parser) addPattern(e entry) {
	next := newRule(e.include, e.operand)
	next.modifiers = e.modifiers
	if p.rules.deleteExcluded {
		next.sides = cmp.Or(next.sides, Sender)
	}
	p.rules.append(next)
}

func (p *parser) merge(name string, f format) error {
	if p.depth == maxMergeDepth {
		return errors.New("the merge files include each other")
	}
	file, err := p.open(name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	defer file.Close()
	inner := parser{rules: p.rules, open: p.open, depth: p.depth + 1, file: name}
	if err := inner.readFile(f, file); err != nil {
		return fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	return nil
}
