// Package config reads the YAML file of ela, a tool whose tasks we can run.
//
// A library parses the file, but its decoding into structs is not used. That reads
// the password 0123 as 83, minds the case of keys, and quotes passwords in its errors.
package config

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"syncpipe/internal/wire"
)

// Load returns the task of this name, once the whole file has been checked.
func Load(path, name string) (*Task, error) {
	tasks, err := read(path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(tasks, func(t *Task) bool { return t.Name == name })
	switch {
	case name == "":
		return nil, fmt.Errorf("--config needs --task; %s has: %s", path, taskNames(tasks))
	case i < 0:
		return nil, fmt.Errorf("%s has no task %q; it has: %s", path, name, taskNames(tasks))
	case !tasks[i].supported():
		return nil, fmt.Errorf("%s: task %s has the action %s; only %s and %s can be run", tasks[i].at, name, tasks[i].Action, compareAction, repairAction)
	}
	return tasks[i], nil
}

// List writes a line for each task: its name, action and action_size, with tabs
// between them. No field is empty or holds a control character, so a shell's read splits it right.
func List(path string, out io.Writer) error {
	tasks, err := read(path)
	if err != nil {
		return err
	}
	var lines strings.Builder
	for _, t := range tasks {
		fmt.Fprintf(&lines, "%s\t%s\t%d\n", wire.Escape(t.Name), wire.Escape(t.Action), t.ActionSize)
	}
	_, err = io.WriteString(out, lines.String())
	return err
}

func taskNames(tasks []*Task) string {
	names := make([]string, len(tasks))
	for i, t := range tasks {
		names[i] = t.Name
	}
	return strings.Join(names, ", ")
}
