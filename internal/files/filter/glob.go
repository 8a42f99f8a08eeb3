package filter

import (
	"regexp"
	"strings"
)

const wildcards = "*?["

// A step takes one byte of its set, or any number of them.
type step struct {
	set     [256]bool
	repeats bool
}

// A glob is a compiled pattern. It works on bytes, as rsync's do.
type glob struct {
	steps []step
	// tail is the plain text that the pattern ends with. Most paths fail on it.
	tail string
}

func anyBut(bytes string) step {
	var s step
	for b := range s.set {
		s.set[b] = strings.IndexByte(bytes, byte(b)) < 0
	}
	return s
}

// compile reads a pattern. A malformed one matches nothing, as in rsync.
func compile(pattern string) glob {
	var g glob
	wild := strings.ContainsAny(pattern, wildcards) // a backslash escapes only then
	for rest := pattern; rest != ""; {
		var s step
		tail := ""
		switch {
		case rest[0] == '*':
			after := strings.TrimLeft(rest, "*")
			s = anyBut("/")
			s.set['/'], s.repeats, rest = len(rest)-len(after) > 1, true, after
		case rest[0] == '?':
			s, rest = anyBut("/"), rest[1:]
		case rest[0] == '[':
			s, rest = compileClass(rest[1:])
		case wild && rest == `\`:
			rest = ""
		default:
			if wild && rest[0] == '\\' {
				rest = rest[1:]
			}
			s.set[rest[0]], tail, rest = true, g.tail+rest[:1], rest[1:]
		}
		g.steps, g.tail = append(g.steps, s), tail
	}
	return g
}

var namedClass = regexp.MustCompile(`^\[:([^\]]*):\]`)

// compileClass reads what follows a '[', and returns what follows its ']'.
func compileClass(rest string) (step, string) {
	var s step
	negated := strings.IndexAny(rest, "!^") == 0
	if negated {
		rest = rest[1:]
	}
	low := -1 // the member before, if a range may start from it
	for first := true; rest != ""; first = false {
		if rest[0] == ']' && !first {
			for b, member := range s.set {
				s.set[b] = member != negated && b != '/'
			}
			return s, rest[1:]
		}
		if name := namedClass.FindString(rest); name != "" {
			// Go's patterns know POSIX's classes, and two of their own.
			class, err := regexp.Compile("[" + name + "]")
			if err != nil || name == "[:ascii:]" || name == "[:word:]" || name[2] == '^' {
				break
			}
			for b := range byte(128) {
				s.set[b] = s.set[b] || class.Match([]byte{b})
			}
			rest, low = rest[len(name):], -1
			continue
		}
		isRange := rest[0] == '-' && low >= 0 && len(rest) > 1 && rest[1] != ']'
		if isRange {
			rest = rest[1:]
		}
		if rest = strings.TrimPrefix(rest, `\`); rest == "" {
			break
		}
		member := int(rest[0])
		rest = rest[1:]
		if !isRange {
			s.set[member], low = true, member
			continue
		}
		for ; low <= member; low++ {
			s.set[low] = true
		}
		low = -1
	}
	return step{}, ""
}

// matches reports whether the pattern takes all of text, or with anyTail, all
// that follows some slash. It keeps every possible step at once, so that no
// pattern takes exponential time.
func (g *glob) matches(text string, anyTail bool) bool {
	if !strings.HasSuffix(text, g.tail) {
		return false
	}
	var small [64]bool
	at := small[:] // at[i]: the steps before i can have taken the text so far
	if len(g.steps) >= len(small) {
		at = make([]bool, len(g.steps)+1)
	}
	at[0] = true
	for pos := 0; ; pos++ {
		for i := range g.steps {
			at[i+1] = at[i+1] || at[i] && g.steps[i].repeats
		}
		if pos == len(text) {
			return at[len(g.steps)]
		}
		at[len(g.steps)] = false
		alive := anyTail
		for i := len(g.steps) - 1; i >= 0; i-- {
			s := &g.steps[i]
			takes := at[i] && s.set[text[pos]]
			at[i], at[i+1] = takes && s.repeats, at[i+1] || takes && !s.repeats
			alive = alive || takes
		}
		if !alive {
			return false
		}
		at[0] = at[0] || anyTail && text[pos] == '/'
	}
}
