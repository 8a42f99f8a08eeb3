package config

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"syncpipe/internal/indices/compare"
	"syncpipe/internal/indices/compare/selection"
)

const sample = `# Line numbers matter below.
ignore_system_index: false
elastics:
  old:
    addresses: ["http://127.0.0.1:1/", "http://127.0.0.1:2/es", "http://127.0.0.1:1"]
    user: reader
    password: 0123
  new:
    addresses: http://127.0.0.1:3

tasks:
  - &check
    name: check
    action: compare
    source_es: old
    target_es: new
    index_pairs:
      - source_index: 2024.10
        target_index: archive
    index_pattern: ['^a{1,2}', b]
    ids: [007, 1e3, 0x1F, 1_000, true, "a b"]
    query: '{"query":{"match_all":{}}}'
    force: true
    slice_size: 2
    scroll_size: 3
    scroll_time: 4
    buffer_count: 5
    action_parallelism: 6
    parallelism: 7
  - <<: *check
    name: mend it
    action: sync_diff
    action_size: 8
  - name: backup
    action: export
    source_es: gone
    index_file_root: /backups
`

// A savedFile is a file on disk, and the task to take from it.
type savedFile struct{ Path, Task string }

func (f savedFile) Load() (*Task, error) { return Load(f.Path, f.Task) }

func save(t *testing.T, text string) savedFile {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("c.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return savedFile{Path: "c.yaml", Task: "check"}
}

func changed(t *testing.T, from, to string) string {
	t.Helper()
	if !strings.Contains(sample, from) {
		t.Fatalf("the sample lacks %q", from)
	}
	return strings.Replace(sample, from, to, 1)
}

func filled(t *testing.T, file savedFile, given compare.Options) (compare.Options, Cluster) {
	t.Helper()
	task, err := file.Load()
	if err != nil {
		t.Fatal(err)
	}
	options, err := task.Complete(given)
	if err != nil {
		t.Fatal(err)
	}
	return options, task.Source
}

func TestEveryKeyHoweverTheFileIsSaved(t *testing.T) {
	want := compare.Options{
		Indices: selection.Options{Pairs: []string{"2024.10=archive"}, Patterns: []string{"^a{1,2}", "b"}, DotIndices: true},
		IDs:     []string{"007", "1e3", "0x1F", "1_000", "true", "a b"}, Query: `{"query":{"match_all":{}}}`,
		Slices: 2, ScrollSize: 3, ScrollTime: 4 * time.Minute, Buffer: 5, Jobs: 6, Parallelism: 7,
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean": sample, "UTF-16": utf16, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"markers":  "%YAML 1.2\n---\n" + sample + "...\n",
		"capitals": strings.NewReplacer("tasks:", "Tasks:", "  old:", "  OLD:", "compare", "Compare", "false", "No").Replace(sample),
		"quotes":   strings.NewReplacer("0123", "!!str 0123", "size: 2", `size: "2"`, "'{", "|\n      {", "}}'", "}}").Replace(sample),
	} {
		file := save(t, text)
		for _, file.Task = range []string{"check", "mend it"} {
			got, source := filled(t, file, compare.Options{})
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v", name, got)
			}
			if source.User != "reader" || source.Password != "0123" || len(source.Addresses) != 2 || source.Addresses[1].Path != "/es" {
				t.Errorf("%s: the source is %+v", name, source)
			}
		}
		var listed strings.Builder
		if err := List(file.Path, &listed); err != nil || listed.String() != "check\tcompare\t5\nmend it\tsync_diff\t8\nbackup\texport\t5\n" {
			t.Errorf("%s: listed %q, error %v", name, &listed, err)
		}
	}
}

func TestUnquotedValuesStayText(t *testing.T) {
	for _, word := range []string{"007", "1.50", "1e3", "0o17", "+1", ".inf", "True", "2024-01-02", "12345678901234567890123", "a#b", "a:b"} {
		text := strings.Replace(changed(t, "0123", word), `[007, 1e3, 0x1F, 1_000, true, "a b"]`, word+"  x", 1)
		got, source := filled(t, save(t, text), compare.Options{})
		if source.Password != word || !reflect.DeepEqual(got.IDs, []string{word, "x"}) {
			t.Errorf("%s became the password %q and the ids %q", word, source.Password, got.IDs)
		}
	}
}

func TestTheCommandLineWins(t *testing.T) {
	given := compare.Options{
		Indices: selection.Options{Pairs: []string{"x=y"}, DotIndices: true}, IDs: []string{"z"}, Query: "@q.json",
		Slices: 11, ScrollSize: 12, ScrollTime: 13, Buffer: 14, Jobs: 15, Parallelism: 16,
	}
	file := save(t, changed(t, "index: false", "index: true"))
	if got, _ := filled(t, file, given); !reflect.DeepEqual(got, given) {
		t.Errorf("got %+v", got)
	}
	if got, _ := filled(t, file, compare.Options{Indices: selection.Options{SourceIndex: "x"}}); !reflect.DeepEqual(got.Indices, selection.Options{SourceIndex: "x"}) {
		t.Errorf("beside an index in the operand, got %+v", got)
	}
}

func TestATaskWithNoIndexIsNotOneOfAll(t *testing.T) {
	start, _, _ := strings.Cut(sample, "    index_pairs")
	for _, keys := range []string{"", "    index_pattern:\n", "    index_pattern: ''\n    index_pairs: []\n", "    index_pattern: [' ', '']\n"} {
		task, err := save(t, start+keys).Load()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := task.Complete(compare.Options{}); err == nil || !strings.Contains(err.Error(), "task check names no index") {
			t.Errorf("%q: error is %v", keys, err)
		}
	}
}

func TestMistakesAreNamedByLineAndShowNoPassword(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"source_es: old", "source_es: es5", `15: source_es: no cluster is named "es5"; elastics has: old, new`},
		{"source_es: old", "source_es: http://me:§@127.0.0.1", "15: source_es: want the name of a cluster"},
		{"    target_es: new\n", "", "13: task check needs both"},
		{"slice_size", "slices", "24: unknown key slices; a task takes: action, "},
		{"ignore_system_index", "ignore_system", "2: unknown key ignore_system;"},
		{"index: false", "index: maybe", "2: ignore_system_index: want true or false"},
		{"ignore_system_index: false", "level: loud", "2: level: want debug"},
		{"scroll_time: 4", "scroll_time: 4m", "26: scroll_time: want a whole number"},
		{"scroll_size: 3", "scroll_size: -3", "25: scroll_size: want a whole number"},
		{"force: true", "IDs: x", "23: the same key as at c.yaml:21"},
		{"'^a{1,2}'", "'*a'", "20: index_pattern: error parsing regexp"},
		{"        target_index: archive\n", "", "18: index_pairs: want both"},
		{"007,", "'',", "21: ids: want a list of ids"},
		{`{}}}'`, `{}}'`, "22: query: want a JSON object"},
		{`'{"query":{"match_all":{}}}'`, `{"match_all": {}}`, "22: query: want a JSON object in quotes"},
		{"name: mend it", "name: check", "30: the task at c.yaml:13 is named check too"},
		{"    action: compare\n", "", "13: action: want compare or sync_diff"},
		{"tasks:", "---\ntasks:", "12: a second YAML document"},
		{"http://127.0.0.1:3", "me:§@127.0.0.1:3", "9: addresses: want a list of URLs"},
		{"    user: reader\n", "", "4: old: want a user"},
		{"0123", `"§`, "7: bad YAML"},
		{"0123", `"\§"`, "7: bad YAML"},
		{"0123", "@§", "7: bad YAML"},
		{"0123", "§: §", "7: bad YAML"},
		{"0123", "*§", "7: a value that starts with * needs quotes"},
		{"0123", "&§", "7: a value that starts with & needs quotes"},
		{"0123", "!§", "7: a value that starts with ! needs quotes"},
		{"0123", "[§]", "7: password: want text"},
		{"password: 0123", "password §: §", "7: unknown key; a cluster takes"},
		{"    password: 0123", "  password: §", "7: want a cluster"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			_, err := save(t, strings.ReplaceAll(changed(t, c.from, c.to), "\n", lineEnd)).Load()
			if err == nil || !strings.HasPrefix(err.Error(), "c.yaml:"+c.want) || strings.Contains(err.Error(), "§") {
				t.Errorf("%q: error is %v, want %s", c.to, err, c.want)
			}
		}
	}
}

func TestChoosingATask(t *testing.T) {
	file := save(t, sample)
	for name, want := range map[string]string{
		"":       "--config needs --task; c.yaml has: check, mend it, backup",
		"other":  `c.yaml has no task "other"; it has: check, mend it, backup`,
		"backup": "c.yaml:34: task backup has the action export; only compare and sync_diff can be run",
	} {
		file.Task = name
		if _, err := file.Load(); err == nil || err.Error() != want {
			t.Errorf("%q: error is %v", name, err)
		}
	}
}
