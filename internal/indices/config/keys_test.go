package config

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/indices/compare"
)

// everyKey has each key once, with two values to choose from.
const everyKey = `level: «warn¦debug»
ignore_system_index: «true¦false»
gateway: «a¦b»
elastics: «¦{}#»
  old:
    addresses: «http://127.0.0.1:1¦http://127.0.0.1:2»
    user: «a¦b»
    password: «a¦b»
  new: {addresses: http://127.0.0.1:3}
tasks: «¦[]#»
  - name: «check¦other»
    action: «sync_diff¦compare»
    source_es: «old¦new»
    target_es: «new¦old»
    index_pattern: «a¦b»
    ids: «a¦b»
    query: '«{"query":{"match_all":{}}}¦{"query":{"match_none":{}}}»'
    force: «true¦false»
    slice_size: «1¦2»
    scroll_size: «1¦2»
    scroll_time: «1¦2»
    buffer_count: «1¦2»
    action_parallelism: «1¦2»
    parallelism: «1¦2»
    action_size: «1¦2»
    index_pairs: «¦[]#»
      - source_index: «a¦b»
        target_index: «a¦b»
`

var choice = regexp.MustCompile(`«(.*)¦(.*)»`)

// choose takes the second value of one key, and the first of all others. A
// second value that ends in # also takes the place of the lines below the key.
func choose(key string) string {
	var text strings.Builder
	deeper := ""
	for line := range strings.Lines(everyKey) {
		switch {
		case deeper != "" && strings.HasPrefix(line, deeper):
		case strings.HasPrefix(strings.TrimLeft(line, " -"), key+":"):
			text.WriteString(strings.TrimSuffix(choice.ReplaceAllString(line, "$2"), "#\n") + "\n")
			if strings.Contains(line, "#") {
				indent, _, _ := strings.Cut(line, key)
				deeper = indent + " "
			}
		default:
			text.WriteString(choice.ReplaceAllString(line, "$1"))
			deeper = ""
		}
	}
	return text.String()
}

// effect is all that the stages take from a file, or nil if they refuse it.
func effect(t *testing.T, text string) []string {
	t.Helper()
	task, err := save(t, text).Load()
	if err != nil {
		return nil
	}
	options, err := task.Complete(compare.Options{})
	if err != nil {
		return nil
	}
	options.Query, err = compare.ReadQuery(options.Query)
	if err != nil {
		t.Fatal(err)
	}
	return []string{fmt.Sprint(options, task.LogLevel, task.Action, task.ActionSize, task.Source.Addresses, task.Target.Addresses), task.Source.User, task.Source.Password}
}

// ignoredByTheManual reads the first column of the table under "Keys without effect".
func ignoredByTheManual(t *testing.T) (keys []string) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/ela.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Keys without effect\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|").FindAllStringSubmatch(section, -1) {
		keys = append(keys, row[1])
	}
	return slices.Sorted(slices.Values(keys))
}

// searchBodyKeys are those of the search API, with a value for each.
var searchBodyKeys = map[string]string{
	"sort": `["n"]`, "size": "1", "from": "1", "_source": "false", "post_filter": `{"match_none":{}}`, "min_score": "1", "terminate_after": "1",
	"slice": `{"id":0,"max":2}`, "aggs": "{}", "collapse": "{}", "search_after": "[1]", "timeout": `"1s"`, "runtime_mappings": "{}", "knn": "{}", "unknown": "1",
}

func TestNoKeyIsIgnoredButThoseThatTheManualLists(t *testing.T) {
	listed, plain := ignoredByTheManual(t), choose("none")
	usual := effect(t, plain)
	if usual == nil {
		t.Fatal("the file with every key is refused")
	}
	var ignored []string
	// The refusal of an unknown key lists those that its level takes, so a new key can't escape.
	for _, sibling := range []string{"level:", "    user:", "    action:", "        target_index:"} {
		indent := sibling[:len(sibling)-len(strings.TrimLeft(sibling, " "))]
		_, err := save(t, strings.Replace(plain, sibling, indent+"unknown: 1\n"+sibling, 1)).Load()
		_, keys, refused := strings.Cut(fmt.Sprint(err), " takes: ")
		if !refused {
			t.Fatalf("beside %q, an unknown key gives %v", sibling, err)
		}
		for key := range strings.SplitSeq(keys, ", ") {
			if reflect.DeepEqual(effect(t, choose(key)), usual) {
				ignored = append(ignored, key)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(searchBodyKeys)) {
		if reflect.DeepEqual(effect(t, strings.Replace(plain, `{"query":`, `{"`+key+`":`+searchBodyKeys[key]+`,"query":`, 1)), usual) {
			ignored = append(ignored, key)
		}
	}
	if slices.Sort(ignored); !slices.Equal(ignored, listed) {
		t.Errorf("%q have no effect, and the manual lists %q", ignored, listed)
	}
}

func TestAValueOfTheWrongShapeOrARepeatedKeyIsRefused(t *testing.T) {
	plain := choose("none")
	for line := range strings.Lines(plain) {
		key, value, _ := strings.Cut(line, ": ")
		if strings.TrimSpace(value) == "" || key == "gateway" {
			continue
		}
		again := strings.ToUpper(strings.Replace(key, "-", " ", 1)) + ": " + value
		for _, instead := range []string{key + ": {a: b}\n", line + again} {
			if effect(t, strings.Replace(plain, line, instead, 1)) != nil {
				t.Errorf("%q is accepted", instead)
			}
		}
	}
	if effect(t, strings.Replace(plain, `{"query":`, `{"query":{"match_none":{}},"query":`, 1)) != nil {
		t.Error("a search body with two queries is accepted")
	}
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	bomb := "gateway:\n  a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for want, more := range map[string]string{
		"limit of 8 MiB":        "#" + strings.Repeat("x", 8<<20),
		"aliases written out":   bomb,
		"limit of 32 levels":    "gateway: " + strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"deeper than the limit": "gateway:\n  " + strings.Repeat("- ", 100) + "x",
		"limit of 20000 keys":   "gateway:\n" + strings.Repeat("  - a: b\n", 20_000),
		"limit of 512 bytes":    "gateway:\n  " + strings.Repeat("k", 300) + ": {" + strings.Repeat("k", 300) + ": [a]}",
		"limit of 500000 lines": strings.Repeat("\n", 500_000),
	} {
		if _, err := save(t, sample+more).Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
