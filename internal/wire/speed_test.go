package wire

import (
	"bytes"
	"io"
	"strings"
	"testing"
)

var (
	sampleFile = File{Op: Update, Path: "photos/2024/holiday/00000000001.jpg", Type: Regular, Size: 4096, Why: []Reason{WhyMtime}}
	sampleRow  = Row{Op: Create, Table: "shop.orders", Key: Fields{{"id", Value{Number, "7"}}}, Row: Fields{
		{"id", Value{Number, "7"}}, {"total", Value{String, "19.90"}}, {"note", Value{String, strings.Repeat("text ", 36)}},
	}}
)

func BenchmarkPrint(b *testing.B) {
	for _, d := range []Difference{sampleFile, sampleRow} {
		b.Run(string(d.Head().Kind), func(b *testing.B) {
			w := NewWriter(io.Discard, Style{Framing: Lines})
			b.SetBytes(int64(len(d.AppendJSON(nil))))
			for b.Loop() {
				if err := w.Print(d); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkReadFiles(b *testing.B) {
	stream := bytes.Repeat(append(sampleFile.AppendJSON(nil), '\n'), 1000)
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		in := NewScanner(bytes.NewReader(stream), Lines, 1<<20)
		for range 1000 {
			line, _ := in.Next()
			rec, _ := Parse(line, 0)
			if _, err := rec.File(); err != nil {
				b.Fatal(err)
			}
		}
	}
}
