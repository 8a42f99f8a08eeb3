package tables

import "strings"

// IsDigits reports whether text is one or more decimal digits, and nothing else.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// SpellsInteger reports whether text is an integer as a server prints it: no plus sign, no leading zero, and not "-0".
func SpellsInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text == "0" || (IsDigits(digits) && digits[0] != '0')
}
