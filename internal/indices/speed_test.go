package indices

import (
	"strings"
	"testing"
)

func BenchmarkEachHit(b *testing.B) {
	hit := `{"_index":"logs","_id":"doc-00000001","_score":null,"_source":{"n":1,"user":{"id":7,"tags":["a","b"]},"message":"` + strings.Repeat("text ", 90) + `"},"sort":[1]}`
	body, err := readBody(strings.NewReader(`{"hits":{"hits":[`+strings.Repeat(hit+",", 4999)+hit+"]}}"), 0)
	if err != nil {
		b.Fatal(err)
	}
	defer body.Close()
	c := &Cluster{Dialect: Dialect{Major: 8}}
	b.SetBytes(body.Size)
	for b.Loop() {
		if err := c.EachHit(body, func(*Hit) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
