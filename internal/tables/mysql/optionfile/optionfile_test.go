package optionfile

import (
	"errors"
	"os"
	"strings"
	"testing"
)

// inFolder moves the test to a new folder with these files, which is also its home.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestValuesInOptionFiles(t *testing.T) {
	for _, c := range []struct {
		dialect    dialect
		text, want string
	}{
		{phpINI, "a = b c ; comment", "b c"},
		{phpINI, "a=b#c\\n", `b#c\n`},
		{phpINI, `a="b;\"c\"" ; comment`, `b;"c"`},
		{phpINI, "a=`order`=1 AND b='c'", "`order`=1 AND b='c'"},
		{phpINI, "a='b'=c", "'b'=c"},
		{phpINI, "a=", ""},
		{phpINI, "\ufeffa=b\r\n", "b"},
		{phpINI, "\xff\xfea\x00=\x00\xe9\x00", "é"},
		{myCNF, "[client]\n# comment\n  A = b;c # comment", "b;c"},
		{myCNF, `a='b#c'`, "b#c"},
		{myCNF, `a=b\sc\\d\e`, `b c\d\e`},
		{myCNF, "a=\xe9", "\xe9"},
		{myCNF, "!include other.cnf", "included"},
		{myCNF, "!includedir .", "included"},
	} {
		inFolder(t, map[string]string{"file": c.text, "other.cnf": "[client]\na=included"})
		got, err := c.dialect.read("file")
		if err != nil || len(got) != 1 || got[0].Name != "a" || got[0].Value != c.want {
			t.Errorf("%q: got %+v, %v; want a=%q", c.text, got, err, c.want)
		}
	}
}

func TestAnIncludedFolderIsNoPattern(t *testing.T) {
	inFolder(t, map[string]string{"file": "!includedir g[1]\n!includedir absent"})
	for _, folder := range []string{"g[1]", "g1"} {
		if err := errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(folder+"/a.cnf", []byte("a="+folder), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := myCNF.read("file"); err != nil || len(got) != 1 || got[0].Value != "g[1]" {
		t.Errorf("got %+v, %v; want a=g[1]", got, err)
	}
}

func TestBadOptionFiles(t *testing.T) {
	for text, want := range map[string]string{
		"\npassword=\"secret": "file:2: the value's quote is not closed",
		"!include file":       "files include each other",
		"!include absent":     "file:1: open absent",
		"!includedir file":    "not a directory",
		"!import x":           "unknown directive",
	} {
		inFolder(t, map[string]string{"file": text})
		if _, err := myCNF.read("file"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
}
