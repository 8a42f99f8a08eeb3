package decimal

import (
	"math/big"
	"regexp"
	"testing"
)

func TestEqual(t *testing.T) {
	groups := [][]string{
		{"0", "-0", "0.000", "0e99", "000"},
		{"1", "1.0", "001", "10e-1", "0.1E+1"},
		{"-1", "-1.00"},
		{"100", "1e2", "100.0", "0.001e5"},
		{"100.5", "1005e-1"},
		{"0.05", "5e-2", "0.050"},
		{"9007199254740992"},
		{"9007199254740993", "9.007199254740993e15"},
		{"1e99999999999999999999", "10e99999999999999999998"},
		{"1e99999999999999999998"},
	}
	for i, group := range groups {
		for j, others := range groups {
			for _, a := range group {
				for _, b := range others {
					if got := Equal(a, b); got != (i == j) {
						t.Errorf("Equal(%s, %s) = %v", a, b, got)
					}
				}
			}
		}
	}
}

func FuzzCanonicalKeepsTheValue(f *testing.F) {
	for _, number := range []string{"-0.0", "1200", "10.010", "0.0012e-7", "-5E+3"} {
		f.Add(number)
	}
	wellFormed := regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d{1,3})?$`)
	shortest := regexp.MustCompile(`^(0|-?[1-9](\d*[1-9])?e(0|-?[1-9]\d*))$`)
	f.Fuzz(func(t *testing.T, number string) {
		canonical := string(AppendCanonical(nil, []byte(number)))
		if !wellFormed.MatchString(number) {
			return
		}
		want, _ := new(big.Rat).SetString(number)
		if got, ok := new(big.Rat).SetString(canonical); !ok || got.Cmp(want) != 0 || !shortest.MatchString(canonical) {
			t.Errorf("%s became %s", number, canonical)
		}
	})
}
