// Package jsonscan finds the end of a JSON value, and checks its syntax on the way.
//
// It keeps no state for error messages and looks for no repeated names, which makes
// it much faster than a decoder. What it refuses is for a decoder to explain.
package jsonscan

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is the number of bits in the word that tells open objects from open arrays.
const maxDepth = 64

// invalid stands for a position, where the syntax is wrong. No value ends there.
const invalid = 0

// Length returns the length of the value at the very start of text. It returns 0 unless
// that is strict JSON in UTF-8, with no lone surrogate, and at most 64 levels deep.
func Length(text []byte) int {
	var (
		i, depth int
		objects  uint64 // a bit for each open level, the innermost lowest: 1 for an object
		atName   bool
	)
	for i < len(text) {
		switch c := text[i]; {
		case c == '"':
			// Most strings have only plain bytes, and are passed without a call.
			i++
			for i+8 <= len(text) {
				if odd := oddBytes(binary.LittleEndian.Uint64(text[i : i+8])); odd != 0 {
					i += bits.TrailingZeros64(odd) / 8
					break
				}
				i += 8
			}
			if i < len(text) && text[i] == '"' {
				i++
			} else {
				i = endOfString(text, i)
			}
		case isSpace(c) && depth > 0:
			i++
			continue
		case atName:
			return invalid
		case c == '{' || c == '[':
			i = skipSpace(text, i+1)
			if i < len(text) && text[i] == closing(c) {
				i++
				break
			}
			if depth == maxDepth {
				return invalid
			}
			depth++
			objects <<= 1
			if c == '{' {
				objects |= 1
				atName = true
			}
			continue
		case c == 't':
			i = endOfWord(text, i, "true")
		case c == 'f':
			i = endOfWord(text, i, "false")
		case c == 'n':
			i = endOfWord(text, i, "null")
		default:
			i = endOfNumber(text, i)
		}
		if i == invalid {
			return invalid
		}

		// A name or a value has ended. Closing brackets may follow, and then what leads to the next.
	punctuation:
		for ; depth > 0; i++ {
			if i >= len(text) {
				return invalid
			}
			inObject := objects&1 == 1
			switch c := text[i]; {
			case c == ':' && atName:
				atName = false
				break punctuation
			case c == ',' && !atName:
				atName = inObject
				break punctuation
			case c == '}' && inObject && !atName, c == ']' && !inObject:
				depth--
				objects >>= 1
			case !isSpace(c):
				return invalid
			}
		}
		if depth == 0 {
			return i
		}
		i++
	}
	return invalid
}

// closing returns the bracket that matches an opening one. In ASCII, both kinds stand two apart.
func closing(bracket byte) byte { return bracket + 2 }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(text []byte, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// oddBytes takes eight bytes, and sets the high bit of the first that is a quote, a
// backslash, a control character or no ASCII. The bits of later ones mean nothing.
func oddBytes(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// A byte that is below what is taken from it gets its high bit set, and one that is
	// no ASCII keeps it in one term or the other. With its second bit flipped, a quote
	// comes right after the control characters.
	quoteOrControl := (word ^ 2*ones) - (' '+1)*ones
	backslash := (word ^ '\\'*ones) - ones
	return (quoteOrControl | backslash) & highs
}

// endOfString starts inside a string, between two characters.
func endOfString(text []byte, i int) int {
	for i < len(text) {
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case c < ' ':
			return invalid
		case c == '\\':
			length := escapeLength(text[i:])
			if length == 0 {
				return invalid
			}
			i += length
		case c >= utf8.RuneSelf:
			_, length := utf8.DecodeRune(text[i:])
			if length == 1 {
				return invalid
			}
			i += length
		case i+8 <= len(text):
			i += bits.TrailingZeros64(oddBytes(binary.LittleEndian.Uint64(text[i:]))) / 8
		default:
			i++
		}
	}
	return invalid
}

// escapeLength takes text that starts with a backslash, and returns 0 if that starts no valid escape.
func escapeLength(text []byte) int {
	if len(text) < 2 {
		return 0
	}
	switch text[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	}
	first, ok := codeUnit(text)
	if !ok {
		return 0
	}
	if !utf16.IsSurrogate(first) {
		return unitLength
	}
	second, ok := codeUnit(text[unitLength:])
	if !ok || utf16.DecodeRune(first, second) == utf8.RuneError {
		return 0
	}
	return 2 * unitLength
}

const unitLength = len(`\u0000`)

// codeUnit reads an escape of four hexadecimal digits.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < unitLength || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:unitLength])
	return rune(binary.BigEndian.Uint16(unit[:])), err == nil
}

func endOfWord(text []byte, i int, word string) int {
	end := i + len(word)
	if end > len(text) || string(text[i:end]) != word {
		return invalid
	}
	return end
}

func endOfNumber(text []byte, i int) int {
	if text[i] == '-' {
		i++
	}
	if i < len(text) && text[i] == '0' {
		i++
	} else {
		i = endOfDigits(text, i)
	}
	if i != invalid && i < len(text) && text[i] == '.' {
		i = endOfDigits(text, i+1)
	}
	if i != invalid && i < len(text) && (text[i] == 'e' || text[i] == 'E') {
		i++
		if i < len(text) && (text[i] == '+' || text[i] == '-') {
			i++
		}
		i = endOfDigits(text, i)
	}
	return i
}

// endOfDigits wants at least one.
func endOfDigits(text []byte, start int) int {
	i := start
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
