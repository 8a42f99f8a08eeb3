package filter

import (
	"regexp"
	"strings"
	"sync"
)

const wildcards = "*?["

// A step takes one byte of a path, or for stars any number. Up to 255, it is that very byte.
type step uint16

const (
	anyByte    step = 256 + iota // ?
	star                         // *
	doubleStar                   // **, which also takes slashes
	firstClass                   // and those after it: one of the glob's classes
)

func (s step) repeats() bool { return s == star || s == doubleStar }

// A class is a set of bytes.
type class [4]uint64

func (c *class) add(b byte)      { c[b/64] |= 1 << (b % 64) }
func (c *class) has(b byte) bool { return c[b/64]&(1<<(b%64)) != 0 }

// A glob is a compiled pattern with wildcards. It works on bytes, as rsync's do.
type glob struct {
	steps   []step
	classes []class
}

// compile reads a pattern. A malformed one matches nothing, as in rsync.
func compile(pattern string) *glob {
	g := &glob{steps: make([]step, 0, len(pattern))}
	for rest := pattern; rest != ""; {
		var s step
		switch {
		case strings.HasPrefix(rest, "**"):
			s, rest = doubleStar, strings.TrimLeft(rest, "*")
		case rest[0] == '*':
			s, rest = star, rest[1:]
		case rest[0] == '?':
			s, rest = anyByte, rest[1:]
		case rest[0] == '[':
			var members class
			members, rest = compileClass(rest[1:])
			s = firstClass + step(len(g.classes)) //nolint:gosec // maxPattern bounds it
			g.classes = append(g.classes, members)
		case rest == `\`:
			s, rest = 0, "" // no path holds a NUL
		case rest[0] == '\\':
			s, rest = step(rest[1]), rest[2:]
		default:
			s, rest = step(rest[0]), rest[1:]
		}
		g.steps = append(g.steps, s)
	}
	return g
}

// plainTexts returns the stretches between the wildcards.
func (g *glob) plainTexts() []string {
	text := make([]byte, len(g.steps))
	for i, s := range g.steps {
		if s < anyByte {
			text[i] = byte(s)
		}
	}
	return strings.Split(string(text), "\x00")
}

func (g *glob) takes(s step, b byte) bool {
	switch {
	case s < anyByte:
		return s == step(b)
	case s >= firstClass:
		return b != '/' && g.classes[s-firstClass].has(b)
	}
	return b != '/' || s == doubleStar
}

var namedClass = regexp.MustCompile(`^\[:([^\]]*):\]`)

// posixClasses holds the members of each class by its name, such as "[:digit:]".
var posixClasses = sync.OnceValue(func() map[string][]byte {
	classes := map[string][]byte{}
	for name := range strings.FieldsSeq("alnum alpha blank cntrl digit graph lower print punct space upper xdigit") {
		name = "[:" + name + ":]"
		members := regexp.MustCompile("[" + name + "]")
		for b := range byte(128) {
			if members.Match([]byte{b}) {
				classes[name] = append(classes[name], b)
			}
		}
	}
	return classes
})

// compileClass reads what follows a '[', and returns what follows its ']'.
func compileClass(rest string) (class, string) {
	var c class
	negated := strings.IndexAny(rest, "!^") == 0
	if negated {
		rest = rest[1:]
	}
	var low byte // the member before, if a range may start from it
	for first := true; rest != ""; first = false {
		if rest[0] == ']' && !first {
			if negated {
				c = class{^c[0], ^c[1], ^c[2], ^c[3]}
			}
			return c, rest[1:]
		}
		if name := namedClass.FindString(rest); name != "" {
			members, known := posixClasses()[name]
			if !known {
				break
			}
			for _, b := range members {
				c.add(b)
			}
			rest, low = rest[len(name):], 0
			continue
		}
		isRange := rest[0] == '-' && low > 0 && len(rest) > 1 && rest[1] != ']'
		if isRange {
			rest = rest[1:]
		}
		rest = strings.TrimPrefix(rest, `\`)
		if rest == "" {
			break
		}
		member := rest[0]
		rest = rest[1:]
		if !isRange {
			c.add(member)
			low = member
			continue
		}
		for b := member; b >= low; b-- {
			c.add(b)
		}
		low = 0
	}
	return class{}, ""
}

// mayEnd reports whether text has the plain bytes that the pattern ends with. Most paths fail on them.
func (g *glob) mayEnd(text string) bool {
	for i, at := len(g.steps)-1, len(text)-1; i >= 0 && g.steps[i] < anyByte; i, at = i-1, at-1 {
		if at < 0 || step(text[at]) != g.steps[i] {
			return false
		}
	}
	return true
}

// matches reports whether the pattern takes all of text, or with anyTail, all
// that follows some slash. It keeps every possible step at once, so that no
// pattern takes exponential time.
func (g *glob) matches(text string, anyTail bool) bool {
	if !g.mayEnd(text) {
		return false
	}
	var small [64]bool
	at := small[:] // at[i]: the steps before i can have taken the text so far
	if len(g.steps) >= len(small) {
		at = make([]bool, len(g.steps)+1)
	}
	at[0] = true
	for pos := 0; ; pos++ {
		for i, s := range g.steps {
			if at[i] && s.repeats() { // a star may also take nothing
				at[i+1] = true
			}
		}
		if pos == len(text) {
			return at[len(g.steps)]
		}
		at[len(g.steps)] = false
		alive := anyTail
		// Backward, so that no byte is taken by two steps in a row.
		for i := len(g.steps) - 1; i >= 0; i-- {
			s := g.steps[i]
			takes := at[i] && g.takes(s, text[pos])
			at[i] = takes && s.repeats() // a star stays, to take more
			if takes && !s.repeats() {
				at[i+1] = true
			}
			alive = alive || takes
		}
		if !alive {
			return false
		}
		if anyTail && text[pos] == '/' { // the pattern may start anew
			at[0] = true
		}
	}
}
