// Package decimal compares numbers by their exact value, as they are written.
package decimal

import (
	"bytes"
	"math/big"
	"strconv"
)

// AppendCanonical appends the one spelling that all equal numbers share: the
// significant digits and a power of ten. number is in JSON's or SQL's form.
func AppendCanonical(dst, number []byte) []byte {
	var exponent []byte
	if i := bytes.IndexAny(number, "eE"); i >= 0 {
		number, exponent = number[:i], number[i+1:]
	}
	number, negative := bytes.CutPrefix(number, []byte("-"))
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	shift := -len(fraction)
	switch {
	case len(whole) == 0 && len(fraction) == 0:
		return append(dst, '0')
	case len(whole) == 0:
		fraction = bytes.TrimLeft(fraction, "0")
	case len(fraction) == 0:
		digits := bytes.TrimRight(whole, "0")
		whole, shift = digits, len(whole)-len(digits)
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(append(append(dst, whole...), fraction...), 'e')
	if len(exponent) > 0 {
		if power, ok := new(big.Int).SetString(string(exponent), 10); ok {
			return power.Add(power, big.NewInt(int64(shift))).Append(dst, 10)
		}
	}
	return strconv.AppendInt(dst, int64(shift), 10)
}

// Equal reports whether two numbers have the same value.
func Equal(a, b string) bool {
	return bytes.Equal(AppendCanonical(nil, []byte(a)), AppendCanonical(nil, []byte(b)))
}
