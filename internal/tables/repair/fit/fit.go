// Package fit says which values a column can store exactly.
package fit

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"syncpipe/internal/tables"
	"syncpipe/internal/wire"
)

var (
	errRounded   = errors.New("it would be rounded")
	errNotNumber = errors.New("it is not a number")

	numberPattern = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?$`)
)

// Value returns the value to send for a column. It refuses one that even a strict server would
// silently store as something else, because that row would differ again on every run.
func Value(c *tables.Column, v wire.Value) (wire.Value, error) {
	if v.Form == wire.Null {
		if !c.Nullable { // a TIMESTAMP or AUTO_INCREMENT column would take NULL, and invent a value
			return v, errors.New("it is null, and the column is NOT NULL")
		}
		return v, nil
	}
	if v.Form == wire.Encoded {
		return v, fitEncoded(c, v)
	}
	var err error
	switch c.Class {
	case tables.Integer:
		v.Text, err = fitDigits(v.Text, 0)
		isShortYear := c.Base == "year" && len(v.Text) <= 2 && v.Text != "0"
		if err == nil && isShortYear {
			err = errors.New("it would be given a century")
		}
	case tables.Decimal:
		v.Text, err = fitDigits(v.Text, c.Scale)
	case tables.Float:
		err = fitFloat(c, v.Text)
	case tables.Time:
		err = fitTime(c, v.Text)
	case tables.Text:
		err = fitText(c, v.Text)
	case tables.Binary:
		if c.Base == "binary" && len(v.Text) < c.Length {
			err = errors.New("it would be padded")
		}
	case tables.JSON:
		err = fitJSON(v.Text)
	}
	return v, err
}

// fitEncoded refuses bytes that would mean other text in the column.
func fitEncoded(c *tables.Column, v wire.Value) error {
	if charset, _ := v.Encoding(); charset != c.Charset {
		return fmt.Errorf("it is in the bytes of the character set %q", charset)
	}
	return nil
}

// Spelling returns the text that the server would give back for a key's value.
func Spelling(c *tables.Column, v wire.Value) string {
	if c.Class == tables.Integer || c.Class == tables.Decimal {
		if text, err := fitDigits(v.Text, max(c.Scale, 0)); err == nil {
			v.Text = text
		}
	}
	return c.Canonical(v.Text)
}

// IsNumber reports whether text is a number in decimal notation, with or without an exponent.
func IsNumber(text string) bool { return tables.SpellsInteger(text) || numberPattern.MatchString(text) }

// fitDigits spells a number plainly, with at most scale digits after the point.
func fitDigits(text string, scale int) (string, error) {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	fractionFits := !hasPoint || (tables.IsDigits(fraction) && len(fraction) <= scale)
	if tables.SpellsInteger(whole) && fractionFits {
		return text, nil
	}
	if !numberPattern.MatchString(text) {
		return text, errNotNumber
	}
	unsigned := strings.TrimPrefix(whole, "-")
	hasLeadingZero := len(unsigned) > 1 && unsigned[0] == '0'
	if hasLeadingZero || text[0] == '+' {
		return text, errors.New("it would lose its leading zeros or sign")
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return text, errNotNumber
	}
	if digits, _ := exact.FloatPrec(); digits > scale {
		return text, errRounded
	}
	return exact.FloatString(scale), nil
}

func fitFloat(c *tables.Column, text string) error {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return errNotNumber
	}
	tolerance := 0x1p-51
	if c.Base == "float" {
		if math.Abs(f) > math.MaxFloat32 {
			return errors.New("it is out of range")
		} else if float64(float32(f)) != f {
			return errRounded
		}
		tolerance = 0x1p-23
	}
	// FLOAT(M,D) and DOUBLE(M,D) round to D digits. The server's rounding may be off in the last bit, hence the tolerance.
	if c.Scale >= 0 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'f', c.Scale, 64), 64)
		if math.Abs(rounded-f) > max(math.Abs(f), 1)*tolerance {
			return errRounded
		}
	}
	return nil
}

// fitJSON refuses a document with a number that MySQL can store neither as a decimal nor as a double.
func fitJSON(document string) error {
	for _, number := range tables.FragileNumbers(document) {
		if _, fits := number.DecimalScale(); !fits && !number.IsDouble() {
			return fmt.Errorf("the number at %s would be rounded", number.Path)
		}
	}
	return nil
}
