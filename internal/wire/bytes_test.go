package wire

import (
	"strings"
	"testing"
)

func TestPlainPrefixStopsAtTheFirstOddByte(t *testing.T) {
	for b := range 256 {
		for _, filler := range []string{" ", "!", "#", "]", "\x7f"} {
			for at := range 20 {
				text, want := strings.Repeat(filler, at)+string([]byte{byte(b)})+strings.Repeat(filler, 19-at), 20
				if b < ' ' || b > 0x7f || b == '"' || b == '\\' {
					want = at
				}
				if got := PlainPrefix(text); got != want {
					t.Fatalf("%q: got %d, want %d", text, got, want)
				}
			}
		}
	}
}
