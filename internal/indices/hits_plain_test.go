package indices

import (
	"reflect"
	"strings"
	"testing"
)

const plainAnswer = `{"_scroll_id":"x","_shards":{"total":1},"hits":{"total":{"value":2},"max_score":null,"hits":[` +
	`{"_index":"a","_type":"_doc","_id":"é","_score":null,"_routing":"r","_source":{"n": [1, "\n"]},"sort":[0]},` +
	`{"_index":"b","_id":"2","_score":1.0,"_ignored":["n"],"_source":{}}]}}`

func TestAnOrdinaryAnswerIsReadPlainly(t *testing.T) {
	delivered, whole, err := readPlainly([]byte(plainAnswer), nil, func(*Hit) error { return nil })
	if delivered != 2 || !whole || err != nil {
		t.Errorf("got %d hits, whole: %t, error: %v", delivered, whole, err)
	}
}

func FuzzReadingPlainlyChangesNothing(f *testing.F) {
	f.Add(plainAnswer)
	for _, second := range []string{`"_id":"\"2"`, `"_id":null`, `"_id": "2"`, `"_id":"2","_seq_no":7`, `"_id":"2"}`} {
		f.Add(strings.Replace(plainAnswer, `"_id":"2"`, second, 1))
	}
	for _, end := range []string{`{/* why */}}]}}`, `{"a":01}}]}}`, `{}},]}}`, `{}}]}`, `{}}]},"more":1}`} {
		f.Add(strings.Replace(plainAnswer, `{}}]}}`, end, 1))
	}
	f.Fuzz(func(t *testing.T, answer string) {
		body, err := readBody(strings.NewReader(answer), 0)
		if err != nil {
			t.Fatal(err)
		}
		defer body.Close()
		c := &Cluster{Dialect: Dialect{Major: 8}}
		var got, want []*Hit
		collect := func(into *[]*Hit) func(*Hit) error {
			return func(hit *Hit) error {
				*into = append(*into, hit.Clone())
				return nil
			}
		}
		gotErr := c.EachHit(body, collect(&got))
		wantErr := c.eachIn(body, []string{"hits", "hits"}, 0, collect(&want))
		if (gotErr == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("got %d hits and %v, want %d and %v, or they differ", len(got), gotErr, len(want), wantErr)
		}
	})
}
