// Package config reads ela's YAML file of clusters and tasks.
package config

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"syncpipe/internal/wire"
)

// Flags choose a task of a file.
type Flags struct {
	Config string `group:"From ela's YAML:" placeholder:"FILE" help:"Take what the command line leaves out from this file."`
	Task   string `group:"From ela's YAML:" placeholder:"NAME" help:"The task in that file."`
}

// Load returns the chosen task, or nil without --config.
func (f Flags) Load() (*Task, error) {
	if f.Config == "" && f.Task == "" {
		return nil, nil
	} else if f.Config == "" {
		return nil, errors.New("--task needs --config")
	}
	tasks, err := read(f.Config)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(tasks, func(t *Task) bool { return t.Name == f.Task })
	switch {
	case f.Task == "":
		return nil, fmt.Errorf("--config needs --task; %s has: %s", f.Config, taskNames(tasks))
	case i < 0:
		return nil, fmt.Errorf("%s has no task %q; it has: %s", f.Config, f.Task, taskNames(tasks))
	case !tasks[i].supported():
		return nil, fmt.Errorf("%s: task %s has the action %s; only %s and %s can be run", tasks[i].at, f.Task, tasks[i].Action, compareAction, repairAction)
	}
	return tasks[i], nil
}

// List writes a line for each task: its name, action and action_size, with tabs
// between them. No field is empty or holds a control character, so a shell's read splits it right.
func (f Flags) List(out io.Writer) error {
	if f.Config == "" {
		return errors.New("--list-tasks needs --config")
	}
	tasks, err := read(f.Config)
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
