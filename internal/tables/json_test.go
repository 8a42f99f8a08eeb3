package tables

import (
	"slices"
	"testing"
)

func TestOnlyFragileNumbersArePutInAgain(t *testing.T) {
	for document, want := range map[string][]JSONNumber{
		`[1, 0.5, -12345678.9012345, 18446744073709551615, "0.9999999999999999"]`: nil,
		`0.9999999999999999`:                {{"$", "0.9999999999999999"}},
		`[[0, 1e23], 18446744073709551616]`: {{"$[0][1]", "1e23"}, {"$[1]", "18446744073709551616"}},
		`{"0": {"a\"/~b": [5e-324]}}`:       {{`$."0"."a\"/~b"[0]`, "5e-324"}},
	} {
		if got := FragileNumbers(document); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", document, got, want)
		}
	}
}
