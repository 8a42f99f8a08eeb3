package config

import (
	"cmp"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"syncpipe/internal/indices/compare"
	"syncpipe/internal/wire"
)

const (
	compareAction = "compare"
	repairAction  = "sync_diff"

	defaultActionSize = 5
)

// A Task is an entry under "tasks". One of an action that we can't run has only its Name and Action.
type Task struct {
	Name, Action   string
	Source, Target Cluster
	// ActionSize is the megabytes in a batch of repairs.
	ActionSize int
	LogLevel   slog.Level
	// Warnings are to be told when this task is run, and not when another is.
	Warnings []string

	at            string // file:line
	scan          compare.Options
	scrollMinutes int
	// emptyQuery refuses a repair whose query is blank, unless --query gives one.
	emptyQuery error
}

func (t *Task) supported() bool { return t.Action == compareAction || t.Action == repairAction }

func (f *file) task(n node) (*Task, error) {
	if n.shape != mapping {
		return nil, n.want("a task, with a name and an action")
	}
	name, _ := n.find("name")
	action, _ := n.find("action")
	t := &Task{Name: strings.TrimSpace(name.text), Action: strings.ToLower(strings.TrimSpace(action.text)), at: n.at, LogLevel: f.level}
	if t.Action != "" && !t.supported() {
		t.Name, t.ActionSize = cmp.Or(t.Name, "(unnamed)"), defaultActionSize
		return t, nil
	}
	s := &t.scan
	s.Indices.DotIndices = f.withDots
	err := n.decode("a task", map[string]setter{
		"name": ignore, "action": ignore, "force": boolean(new(bool)),
		"source_es": f.cluster(&t.Source), "target_es": f.cluster(&t.Target),
		"index_pairs": each(t.addPair), "index_pattern": each(f.pattern(&s.Indices.Patterns)), "ids": t.setIDs, "query": t.setQuery,
		"slice_size": count(&s.Slices), "scroll_size": count(&s.ScrollSize), "scroll_time": count(&t.scrollMinutes),
		"buffer_count": count(&s.Buffer), "action_parallelism": count(&s.Jobs), "parallelism": count(&s.Parallelism),
		"action_size": count(&t.ActionSize),
	})
	t.ActionSize = cmp.Or(t.ActionSize, defaultActionSize)
	switch {
	case err != nil:
		return nil, err
	case t.Name == "" || t.Name != wire.Escape(t.Name):
		return nil, name.want("a name for this task, with no line break or invisible character")
	case t.Action == "":
		return nil, action.want(compareAction + " or " + repairAction)
	case t.Source.Addresses == nil || t.Target.Addresses == nil:
		return nil, fmt.Errorf("%s: task %s needs both source_es and target_es", t.at, t.Name)
	}
	t.Warnings = slices.Concat(t.Source.warnings, t.Target.warnings)
	t.checkEmptyKeys(n)
	return t, nil
}

func (t *Task) addPair(n node) error {
	var from, to string
	err := n.decode("a pair", map[string]setter{"source_index": text(&from), "target_index": text(&to)})
	switch {
	case err != nil:
		return err
	case from == "" || to == "":
		return n.want("both source_index and target_index")
	case strings.Contains(from, "="):
		return n.want("no = in source_index; reach that index through an alias or index_pattern")
	}
	t.scan.Indices.Pairs = append(t.scan.Indices.Pairs, from+"="+to)
	return nil
}

// pattern takes an empty pattern for none, as ela does: as an expression it would match every index.
func (f *file) pattern(into *[]string) setter {
	return func(n node) error {
		var pattern string
		if err := text(&pattern)(n); err != nil || pattern == "" {
			return err
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("%s: %s: %w", n.at, n.key, err)
		}
		if f.withoutDots && strings.HasPrefix(pattern, `^\.`) {
			return fmt.Errorf("%s: %s: this matches only names that start with a dot, which ignore_system_index leaves out", n.at, n.key)
		}
		*into = append(*into, pattern)
		return nil
	}
}

func (t *Task) setIDs(n node) error {
	if n.shape == scalar {
		t.scan.IDs = strings.Fields(n.text)
		return nil
	}
	for _, id := range n.items() {
		if id.text == "" {
			return id.want("a list of ids, or ids with spaces between them")
		}
		t.scan.IDs = append(t.scan.IDs, id.text)
	}
	return nil
}

func (t *Task) setQuery(n node) error {
	t.scan.Query = strings.TrimSpace(n.text)
	query := jsontext.Value(t.scan.Query)
	emptyOrObject := len(query) == 0 || (query.Kind() == '{' && query.IsValid())
	if n.shape != scalar || !emptyOrObject {
		return n.want(`a JSON object in quotes, as in '{"query":{"term":{"level":"warn"}}}'`)
	}
	if _, err := compare.ReadQuery(t.scan.Query); err != nil {
		return fmt.Errorf("%s: %s: %w", n.at, n.key, err)
	}
	return nil
}
