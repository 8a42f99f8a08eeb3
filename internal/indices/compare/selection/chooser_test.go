package selection

import (
	"strings"
	"testing"
)

func TestTargets(t *testing.T) {
	for _, test := range []struct {
		options    Options
		name, want string
	}{
		{Options{}, "logs", "logs"},
		{Options{}, ".tasks", ""},
		{Options{DotIndices: true}, ".tasks", ".tasks"},
		{Options{Excludes: []string{"lo*"}}, "logs", ""},
		{Options{Excludes: []string{"lo"}}, "logs", "logs"},
		{Options{SourceIndex: "*"}, ".tasks", ""},
		{Options{SourceIndex: "a,.tasks"}, ".tasks", ".tasks"},
		{Options{SourceIndex: "a*,-ab*"}, "abc", ""},
		{Options{SourceIndex: "a*,-ab*,abc"}, "abc", "abc"},
		{Options{SourceIndex: "a.*", TargetIndex: "b-*"}, "a.1", "b-1"},
		{Options{SourceIndex: "a.*", TargetIndex: "b-*"}, "ax1", ""},
		{Options{Pairs: []string{"*-*=*.*"}}, "a-b-c", "a.b-c"},
		{Options{Pairs: []string{"a*=b$1*"}}, "a$0", "b$1$0"},
		{Options{Pairs: []string{"a=b", "a*=c*", "a=b"}}, "a", "b c"},
		{Options{Pairs: []string{"a*=b*"}, Patterns: []string{"1"}}, "a1", "b1"},
		{Options{Pairs: []string{"a*=b*"}, Patterns: []string{"1"}}, "c1", "c1"},
	} {
		chooser, err := test.options.Chooser()
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(chooser.Targets(test.name), " "); got != test.want {
			t.Errorf("%+v sends %s to %q, want %q", test.options, test.name, got, test.want)
		}
	}
}
