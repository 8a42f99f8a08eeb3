package canonjson

import (
	"strings"
	"testing"
)

func BenchmarkEncode(b *testing.B) {
	document := []byte(`{"n":1.50,"user":{"id":7,"tags":["a","b"]},"message":"` + strings.Repeat("text ", 90) + `"}`)
	encoder := NewEncoder(Options{})
	b.SetBytes(int64(len(document)))
	for b.Loop() {
		encoder.Encode(document)
	}
}
