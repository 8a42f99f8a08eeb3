package canonjson

import (
	"slices"
	"testing"
)

func TestTheCanonicalSpelling(t *testing.T) {
	got := NewEncoder(Options{}).Encode([]byte(` {"b": [1.50, {"z":null, "y":true}, []], "\u0061": "\/\u000a,", "c": {}} `))
	if want := `{"a":"/\n,","b":[15e-1,{"y":true,"z":null},[]],"c":{}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhichDocumentsAreEqual(t *testing.T) {
	ignoring := Options{Ignore: []string{"seen.at"}}
	for _, c := range []struct {
		options Options
		a, b    string
		equal   bool
	}{
		{Options{}, `{"a":1,"b":{"c":2,"d":3}}`, `{ "b": {"d":3, "c":2}, "a": 1 }`, true},
		{Options{}, `{"a":1.0}`, `{"a":10e-1}`, true},
		{Options{}, `{"é":"/"}`, `{"\u00e9":"\/"}`, true},
		{Options{}, "\"\u2028<\x7f\"", `"\u2028\u003c\u007f"`, true},
		{Options{}, `{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{Options{}, `{"a":"1"}`, `{"a":1}`, false},
		{Options{}, `{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{Options{}, `{"a":[[1],2]}`, `{"a":[1,[2]]}`, false},
		{Options{}, `{"a":1,"b":2}`, `{"a":2,"b":1}`, false},
		{Options{}, `{"a":{}}`, `{}`, false},
		{Options{}, `{"a":null}`, `{}`, false},
		{Options{}, `{"a":"\ud800"}`, `{"a":"\ud801"}`, false},
		{Options{}, `{"a":1,"a":2}`, `{"a":2}`, false},
		{Options{LastDuplicateWins: true}, `{"a":2,"b":0,"\u0061":1}`, `{"b":0,"a":1}`, true},
		{Options{LastDuplicateWins: true}, `{"a":2,"a":1}`, `{"a":2}`, false},
		{Options{KeepSpelling: true}, `{"a":1.0,"b":2}`, `{"b":2, "a":1.0}`, true},
		{Options{KeepSpelling: true}, `{"a":1.0}`, `{"a":1}`, false},
		{ignoring, `{"a":1,"seen":{"at":1}}`, `{"a":1}`, true},
		{ignoring, `{"seen.at":1}`, `{"seen":{"at":2}}`, true},
		{ignoring, `{"seen":[{"at":1}]}`, `{"seen":[{"at":2}]}`, true},
		{ignoring, `{"seen":{"atlas":1}}`, `{"seen":{"atlas":2}}`, false},
		{ignoring, `{"a":{}}`, `{}`, false},
	} {
		if equal := NewEncoder(c.options).Equal([]byte(c.a), []byte(c.b)); equal != c.equal {
			t.Errorf("%s and %s under %+v: equal is %t", c.a, c.b, c.options, equal)
		}
	}
}

func TestDifferingFieldsAreTheInnermost(t *testing.T) {
	a, b := `{"a":{"b":1,"c":2},"l":[{"x":1}],"gone":1}`, `{"a":{"c":2.0,"b":5},"l":[{"x":2}],"new":{}}`
	got := NewEncoder(Options{}).DifferingFields([]byte(a), []byte(b))
	if want := []string{"a.b", "gone", "l", "new"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
