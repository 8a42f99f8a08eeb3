package filter

import (
	"io/fs"
	"strings"
	"testing"
)

// The far side gets its rules in this spelling, from whoever starts it.
func FuzzRulesSurviveTheirSpelling(f *testing.F) {
	for _, seed := range []string{"- a\x00+ /b/**", "dir-merge,n-e .rules", ":C", "-!/spx a_b", "protect_x\x00!\x00H y", ":w+ /x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := FromRsync(text)
		if err != nil {
			return
		}
		again, err := FromRsync(rules.ForRsync())
		if err != nil || again.ForRsync() != rules.ForRsync() {
			t.Errorf("%q became %q: %v", rules.ForRsync(), again.ForRsync(), err)
		}
	})
}

func TestBadRulesAreRefused(t *testing.T) {
	for rule, want := range map[string]string{
		"*.tmp": "no filter rule", "-": "no pattern", "-*.tmp": "modifier", "Hr x": "modifier", ".! x": "modifier",
		"! x": "takes no pattern", ". /no/such/file": "no such file", ". -": "stdin",
	} {
		_, err := Parse([]Option{{"filter", rule}}, false, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", rule, err)
		}
	}
}

func TestCheckerFollowsMergeFilesDownToAPath(t *testing.T) {
	mergeFiles := map[string]string{
		"/.rsync-filter": "- /base/above\n", "/base/.rsync-filter": "- *.o\nP kept\n", "/base/a/.rsync-filter": "+ mine.o\n- /sub/\n",
		"/base/b/.rsync-filter": "!\n",
	}
	tree := Tree{Base: "/base", Read: func(name string) ([]byte, error) {
		if text, found := mergeFiles[name]; found {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}}
	rules, err := Parse([]Option{{Name: "F"}}, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	checker := rules.Checker(Sender, tree, ".")
	for path, want := range map[string]bool{
		"above": true, "a/above": false, "x.o": true, "a/x.o": true, "a/mine.o": false, "a/sub/deep/x": true, "sub/x": false, "b/x.o": false, "kept": false,
	} {
		if got, err := checker.Excludes(path, false, false); got != want || err != nil {
			t.Errorf("%s: got %t, %v", path, got, err)
		}
	}
}
