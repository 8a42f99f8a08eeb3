package compare

import (
	"slices"
	"testing"
)

func TestDocumentsAreHashedByMeaning(t *testing.T) {
	h := newHasher([]string{"seen.at"})
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"a":1,"b":{"c":2,"d":3}}`, `{ "b": {"d":3, "c":2}, "a": 1 }`, true},
		{`{"a":1.0}`, `{"a":10e-1}`, true},
		{`{"é":"/"}`, `{"\u00e9":"\/"}`, true},
		{`{"a":1,"seen":{"at":1}}`, `{"a":1}`, true},
		{`{"seen.at":1}`, `{"seen":{"at":2}}`, true},
		{`{"seen":{"atlas":1}}`, `{"seen":{"atlas":2}}`, false},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{`{"a":"1"}`, `{"a":1}`, false},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{`{"a":[[1],2]}`, `{"a":[1,[2]]}`, false},
		{`{"a":1,"b":2}`, `{"a":2,"b":1}`, false},
		{`{"a":{}}`, `{}`, false},
		{`{"a":null}`, `{}`, false},
		{`{"a":"\ud800"}`, `{"a":"\ud801"}`, false},
	} {
		if same := h.hash([]byte(c.a)) == h.hash([]byte(c.b)); same != c.same {
			t.Errorf("%s and %s: same is %t", c.a, c.b, same)
		}
	}
}

func TestDifferingNamesTheInnermostFields(t *testing.T) {
	got := newHasher(nil).differing([]byte(`{"a":{"b":1,"c":2},"l":[{"x":1}],"gone":1}`), []byte(`{"a":{"c":2,"b":5},"l":[{"x":2}],"new":{}}`))
	if want := []string{"a.b", "gone", "l", "new"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
