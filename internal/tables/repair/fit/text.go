package fit

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"syncpipe/internal/tables"
)

var (
	errSpelling = errors.New("it would be stored in another spelling")

	timePattern = regexp.MustCompile(`^-?\d{2,3}:\d\d:\d\d$`)
	uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

	// textCapacity is the bytes that each type holds.
	textCapacity = map[string]int{"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1}
)

func fitTime(c *tables.Column, text string) error {
	whole, fraction, _ := strings.Cut(text, ".")
	switch {
	case len(strings.TrimRight(fraction, "0")) > c.Scale:
		return errRounded
	case c.Base == "time" && strings.Count(text, "-") > 1:
		return errors.New("it would lose its date")
	case c.Base == "time" && !timePattern.MatchString(whole):
		return errors.New("want a time as 23:59:59")
	case c.Base != "time" && !isDate(whole):
		return errors.New("want a date as 2001-12-31 or 2001-12-31 23:59:59")
	case c.Base == "date" && strings.Contains(c.Canonical(text), ":"):
		return errors.New("it would lose its time of day")
	}
	return nil
}

// isDate reports whether text has the length and the separators of a date, with or without a time.
// The server checks the digits.
func isDate(text string) bool {
	if len(text) != len(time.DateOnly) && len(text) != len(time.DateTime) {
		return false
	}
	dateIsRight := text[4] == '-' && text[7] == '-'
	if len(text) == len(time.DateOnly) {
		return dateIsRight
	}
	timeIsRight := text[10] == ' ' && text[13] == ':' && text[16] == ':'
	return dateIsRight && timeIsRight
}

func fitText(c *tables.Column, text string) error {
	endsInSpace := strings.HasSuffix(text, " ")
	switch c.Base {
	case "char", "varchar":
		if c.Base == "char" && endsInSpace {
			return errors.New("it would lose the spaces at its end")
		} else if len(text) > c.Length && utf8.RuneCountInString(text) > c.Length {
			return errors.New("it is too long") // the server would silently cut off white space
		}
	case "tinytext", "text", "mediumtext":
		leastBytes := len(text)
		if !c.UTF8() { // another character set may need as little as one byte for a character
			leastBytes = utf8.RuneCountInString(text)
		}
		if leastBytes > textCapacity[c.Base] {
			return errors.New("it is too long")
		}
	case "enum":
		if text == "" { // a member, or else the error value
			return nil
		}
		return fitMember(c, text)
	case "set":
		for member := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
			if err := fitMember(c, member); err != nil {
				return err
			}
		}
	case "uuid":
		if !uuidPattern.MatchString(text) {
			return errSpelling
		}
	case "inet4", "inet6":
		address, err := netip.ParseAddr(text)
		mayEmbedIPv4 := strings.HasPrefix(text, "::") // the server spells those otherwise than Go does
		if err == nil && address.String() != text && !mayEmbedIPv4 {
			return errSpelling
		}
	}
	return nil
}

// fitMember refuses a text that is not exactly a member of an ENUM or SET. The server would
// take a number as a position in the list, and a word as any member that its collation finds equal.
func fitMember(c *tables.Column, text string) error {
	// The server lists a character as '?' or an escape where it can't show it.
	listIsGarbled := strings.ContainsAny(c.Type, `?\`) || strings.Contains(c.Type, "x'") || !utf8.ValidString(c.Type)
	isListed := strings.Contains(c.Type, "'"+strings.ReplaceAll(text, "'", "''")+"'")
	mayBeListed := listIsGarbled && !tables.IsDigits(text)
	if isListed || mayBeListed {
		return nil
	}
	return errors.New("it is not in the list, as it is spelled")
}
