package config

import (
	"fmt"
	"log/slog"
	"slices"
)

var levels = map[string]slog.Level{
	"trace": slog.LevelDebug, "debug": slog.LevelDebug, "info": slog.LevelInfo, "": slog.LevelInfo,
	"warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError, "fatal": slog.LevelError, "panic": slog.LevelError,
}

// A file is what the top level gives to every task.
type file struct {
	level    slog.Level
	clusters node
	// Left out, ignore_system_index is neither: then only a pattern that starts with a dot reaches such indices.
	withDots, withoutDots bool
}

// read checks the whole file, so that a run of several tasks doesn't stop at a slip in the last.
func read(path string) ([]*Task, error) {
	root, err := parseFile(path)
	if err != nil {
		return nil, err
	}
	if root.shape == empty {
		return nil, fmt.Errorf("%s is empty", path)
	}
	var f file
	var entries []node
	err = root.decode("the top level", map[string]setter{
		"level": oneOf(&f.level, levels, "debug, info, warn or error"),
		"ignore_system_index": func(n node) error {
			err := boolean(&f.withoutDots)(n)
			f.withDots = !f.withoutDots
			return err
		},
		"elastics": func(n node) error { f.clusters = n; return checkClusters(n) },
		"tasks":    func(n node) error { entries = n.items(); return nil },
		"gateway":  ignore, // for ela's proxy
	})
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s has no tasks", path)
	}
	var tasks []*Task
	for _, entry := range entries {
		t, err := f.task(entry)
		if err != nil {
			return nil, err
		}
		clashes := func(other *Task) bool { return other.Name == t.Name && (t.supported() || other.supported()) }
		if i := slices.IndexFunc(tasks, clashes); i >= 0 {
			return nil, fmt.Errorf("%s: the task at %s is named %s too", t.at, tasks[i].at, t.Name)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}
