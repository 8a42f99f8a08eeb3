package indices

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func pageOf(t *testing.T, sources []string) *Body {
	t.Helper()
	hits := make([]string, len(sources))
	for i, source := range sources {
		hits[i] = fmt.Sprintf(`{"_index":"a","_id":"%d","_score":null,"_source":%s,"sort":[%[1]d]}`, i, source)
	}
	body, err := readBody(strings.NewReader(`{"hits":{"hits":[`+strings.Join(hits, ",")+"]}}"), 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(body.Close)
	return body
}

func TestDocumentsOfAFullPageAreNotChecked(t *testing.T) {
	want := []string{`{"a":01}`, `{/* } */}`, `{}`}
	var got []string
	c := &Cluster{Dialect: Dialect{Major: 8}}
	err := c.EachHitUnchecked(pageOf(t, want), len(want), func(hit *Hit) error {
		got = append(got, string(hit.Source))
		return nil
	})
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestDocumentsThatLookLikeHitsAreNotSplit(t *testing.T) {
	kinds := []string{
		`{}`, `{"a":{},"sort":[1]}`, ` {"a":1}`, `{"a":1} `, `{"a":"},\"sort\":[1]},{\"_index\":"}`, `{"a":[{"b":[]},{"_index":"a"}]}`,
		`{"saved":[{"_source":{},"sort":[1]},{"_index":"a","_id":"7","_score":null,"_source":{},"sort":[2]}]}`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	c := &Cluster{Dialect: Dialect{Major: 8}}
	for range 2000 {
		sources := make([]string, 1+random.IntN(4))
		for i := range sources {
			sources[i] = kinds[random.IntN(len(kinds))]
		}
		var got, want []string
		err := c.EachHitUnchecked(pageOf(t, sources), len(sources), func(hit *Hit) error {
			got = append(got, hit.ID+string(hit.Source))
			return nil
		})
		for i, source := range sources {
			want = append(want, fmt.Sprint(i)+strings.TrimSpace(source))
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	}
}
