package repair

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

// fit refuses what even a strict server would store as something else, without
// an error: such a row would differ again on every run. It returns the value to send.
func fit(c *tables.Column, v wire.Value) (wire.Value, error) {
	if v.Form == wire.Null {
		if !c.Nullable { // a TIMESTAMP or AUTO_INCREMENT would make a value up
			return v, errors.New("it is null, and the column is NOT NULL")
		}
		return v, nil
	}
	var err error
	switch c.Class {
	case tables.Integer:
		v.Text, err = fitDigits(v.Text, 0)
		if err == nil && c.Base == "year" && len(v.Text) <= 2 && v.Text != "0" {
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

// spell returns a key's value as the server would give it back.
func spell(c *tables.Column, v wire.Value) string {
	if c.Class == tables.Integer || c.Class == tables.Decimal {
		if text, err := fitDigits(v.Text, max(c.Scale, 0)); err == nil {
			v.Text = text
		}
	}
	return c.Canonical(v.Text)
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

func isPlainInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text == "0" || isDigits(digits) && digits[0] != '0'
}

// fitDigits spells a number plainly, with at most scale digits after the point.
func fitDigits(text string, scale int) (string, error) {
	whole, fraction, pointed := strings.Cut(text, ".")
	if isPlainInteger(whole) && (!pointed || isDigits(fraction) && len(fraction) <= scale) {
		return text, nil
	}
	if !numberPattern.MatchString(text) {
		return text, errNotNumber
	}
	if digits := strings.TrimPrefix(whole, "-"); len(digits) > 1 && digits[0] == '0' || text[0] == '+' {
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
	precision := 0x1p-51
	if c.Base == "float" {
		if math.Abs(f) > math.MaxFloat32 {
			return errors.New("it is out of range")
		} else if float64(float32(f)) != f {
			return errRounded
		}
		precision = 0x1p-23
	}
	if c.Scale >= 0 { // the server's own rounding to these digits may be a bit off
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'f', c.Scale, 64), 64)
		if math.Abs(rounded-f) > max(math.Abs(f), 1)*precision {
			return errRounded
		}
	}
	return nil
}

// fitJSON refuses a document with a number that MySQL can't keep in any way.
func fitJSON(document string) error {
	for _, number := range tables.FragileNumbers(document) {
		if _, fits := number.DecimalScale(); !fits && !number.IsDouble() {
			return fmt.Errorf("the number at %s would be rounded", number.Path)
		}
	}
	return nil
}
