package wire

import (
	"reflect"
	"testing"
)

const plainCreate = `{"kind":"file","op":"create","path":"photos/é.jpg","type":"file","size":4096}`

func decodeInGeneral(r Record) (File, error) { return decodeKind[File](r, KindFile) }

func FuzzFileAgreesWithTheGeneralDecoder(f *testing.F) {
	f.Add(plainCreate)
	for _, rest := range []string{
		`"a","type":"file","size":1,"with":["acls","xattrs"]}`, `"a\"b","type":"file","size":1}`, `"a\u0062","type":"file","size":1}`,
		`"a","type":"file","size":1,"from":1}`, `"a","type":"file","size":1,"links":["b"]}`, `"a","type":"file","size":01}`,
		`"a","type":"file","size":1,"path":"b"}`, `"a","type":"dir"}`, `"a","type":"file","size":1`, "\"\xff\",\"type\":\"file\",\"size\":1}",
	} {
		f.Add(`{"kind":"file","op":"create","path":` + rest)
	}
	f.Fuzz(func(t *testing.T, line string) {
		record, err := Parse([]byte(line), 1)
		if err != nil {
			return
		}
		got, gotErr := record.File()
		want, wantErr := decodeInGeneral(record)
		if !reflect.DeepEqual(got, want) || (gotErr == nil) != (wantErr == nil) {
			t.Errorf("got %+v, %v; want %+v, %v", got, gotErr, want, wantErr)
		}
	})
}

func BenchmarkFile(b *testing.B) {
	record := Record{Head: Head{Kind: KindFile, Op: Create}, Raw: []byte(plainCreate)}
	for name, read := range map[string]func(Record) (File, error){"short": Record.File, "general": decodeInGeneral} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := read(record); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
