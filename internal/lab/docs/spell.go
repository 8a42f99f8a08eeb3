package docs

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode/utf16"
)

// A speller writes JSON in no particular style.
type speller struct {
	*rand.Rand
	strings.Builder
	gaps []string // what may stand between tokens
}

func spell(r *rand.Rand, v value, gaps ...string) string {
	s := &speller{Rand: r, gaps: gaps}
	v.spell(s)
	return s.String()
}

func (s *speller) mark(punctuation string) {
	s.WriteString(pick(s.Rand, s.gaps...) + punctuation + pick(s.Rand, s.gaps...))
}

func (l literal) spell(s *speller) { s.WriteString(string(l)) }

func (n number) spell(s *speller) {
	if n.negative {
		s.WriteByte('-')
	}
	shown := pick(s.Rand, 0, 0, n.exponent, n.exponent+len(n.digits)-1, n.exponent-2, n.exponent+25)
	if n.exponent < -100 || n.exponent > 100 {
		shown = n.exponent + s.IntN(5)
	}
	digits, decimals := n.digits+strings.Repeat("0", max(n.exponent-shown, 0)), max(shown-n.exponent, 0)
	digits = strings.Repeat("0", decimals) + digits
	whole, fraction := strings.TrimLeft(digits[:len(digits)-decimals], "0"), digits[len(digits)-decimals:]+pick(s.Rand, "", "", "0", "000")
	if s.WriteString(whole); whole == "" {
		s.WriteByte('0')
	}
	if fraction != "" {
		s.WriteString("." + fraction)
	}
	if shown != 0 || s.IntN(10) == 0 {
		fmt.Fprintf(&s.Builder, pick(s.Rand, "e%d", "E%d", "e%+d", "E%+04d"), shown)
	}
}

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '/': `\/`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func (t text) spell(s *speller) {
	s.WriteByte('"')
	for _, c := range t {
		switch short := shortEscapes[c]; {
		case c >= ' ' && c != '"' && c != '\\' && s.IntN(4) > 0:
			s.WriteRune(c)
		case short != "" && s.IntN(4) > 0:
			s.WriteString(short)
		default:
			for _, unit := range utf16.Encode([]rune{c}) {
				fmt.Fprintf(&s.Builder, pick(s.Rand, `\u%04x`, `\u%04X`), unit)
			}
		}
	}
	s.WriteByte('"')
}

func (a array) spell(s *speller) {
	s.mark("[")
	for i, item := range a {
		if i > 0 {
			s.mark(",")
		}
		item.spell(s)
	}
	s.mark("]")
}

func (o object) spell(s *speller) {
	names := o.names()
	s.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	s.mark("{")
	for i, name := range names {
		if i > 0 {
			s.mark(",")
		}
		text(name).spell(s)
		s.mark(":")
		o[name].spell(s)
	}
	s.mark("}")
}
