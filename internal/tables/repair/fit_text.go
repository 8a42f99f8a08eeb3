package repair

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"
	"unicode/utf8"

	"syncpipe/internal/tables"
)

var (
	errSpelling = errors.New("it would be stored in another spelling")

	timePattern = regexp.MustCompile(`^-?\d{2,3}:\d\d:\d\d$`)
	uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

	// textRoom is the bytes that each type holds.
	textRoom = map[string]int{"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1}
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

// isDate looks only at the shape, and leaves the digits to the server.
func isDate(text string) bool {
	return (len(text) == 10 || len(text) == 19 && text[10] == ' ' && text[13] == ':' && text[16] == ':') && text[4] == '-' && text[7] == '-'
}

func fitText(c *tables.Column, text string) error {
	spaced := strings.HasSuffix(text, " ")
	switch c.Base {
	case "char", "varchar":
		if c.Base == "char" && spaced {
			return errors.New("it would lose the spaces at its end")
		} else if len(text) > c.Length && utf8.RuneCountInString(text) > c.Length {
			return errors.New("it is too long") // the server drops white space past the end unasked
		}
	case "tinytext", "text", "mediumtext":
		if room := textRoom[c.Base]; len(text) > room && (c.UTF8() || utf8.RuneCountInString(text) > room) {
			return errors.New("it is too long")
		}
	case "enum":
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
		// The server has a spelling of its own for IPv4 inside IPv6.
		if address, err := netip.ParseAddr(text); err == nil && address.String() != text && !strings.HasPrefix(text, "::") {
			return errSpelling
		}
	}
	return nil
}

// fitMember is needed because the server takes a number for a place in the
// list, and a word for the nearest that its collation finds.
func fitMember(c *tables.Column, text string) error {
	// The server lists a character as '?' or an escape where it can't show it.
	unsure := strings.ContainsAny(c.Type, `?\`) || strings.Contains(c.Type, "x'") || !utf8.ValidString(c.Type)
	if strings.Contains(c.Type, "'"+strings.ReplaceAll(text, "'", "''")+"'") || unsure && !isDigits(text) {
		return nil
	}
	return errors.New("it is not in the list, as it is spelled")
}
