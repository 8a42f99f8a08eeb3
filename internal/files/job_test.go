package files

import "testing"

func TestSources(t *testing.T) {
	for operand, want := range map[string][3]string{ // host, base, top
		"a":                     {"", "./", "a"},
		"a/":                    {"", "a/", "."},
		"a/.":                   {"", "a/./", "."},
		"..":                    {"", "../", "."},
		"/a":                    {"", "/", "a"},
		"./a:b":                 {"", "./", "a:b"},
		"\xff/a:b":              {"", "\xff/", "a:b"},
		"nas:":                  {"nas:", "./", "."},
		"me@nas:a/b":            {"me@nas:", "a/", "b"},
		"[::1]:/a":              {"[::1]:", "/", "a"},
		"nas::module":           {"nas::", "module/", "."},
		"nas::module/a":         {"nas::", "module/", "a"},
		"RSYNC://nas:99/module": {"RSYNC://nas:99/", "module/", "."},
	} {
		s, err := newSource(ParsePlace(operand))
		if got := [3]string{s.Host, s.Base.Path, s.Top}; err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", operand, got, err, want)
		}
	}
}

func TestCleanPath(t *testing.T) {
	for path, want := range map[string]string{
		"a/b": "a/b", "./a": "a", "a/": "a", ".": ".", "./": ".", "..a/...": "..a/...",
		"": "", "/a": "", "..": "", "a/../b": "", "a/./b": "", "a//b": "", ".//a": "", "a/.": "", "a\x00": "",
	} {
		if got, err := CleanPath(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", path, got, err, want)
		}
	}
}
