package watch

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A mirror is a copy of a tree that learns only what a Watcher tells it to look at.
type mirror struct {
	t       *testing.T
	root    string
	watcher *Watcher

	mu      sync.Mutex
	entries map[string]string
	changes []Change
	blind   []string
	said    []string
}

// eachMethod runs a test with inotify, and with the best that this account has. top holds the root, "tree".
func eachMethod(t *testing.T, test func(t *testing.T, top string, start func() *mirror)) {
	t.Helper()
	for name, preferred := range map[string]method{"inotify": byInotify, "best": byFanotify} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			t.Chdir(top)
			must(t, os.Mkdir("tree", 0o755))
			test(t, top, func() *mirror { return startMirror(t, top+"/tree", preferred) })
		})
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func startMirror(t *testing.T, root string, preferred method) *mirror {
	t.Helper()
	m := &mirror{t: t, root: root}
	var err error
	m.watcher, err = open(t.Context(), []Root{{Path: root + "/"}}, m, preferred)
	must(t, err)
	m.entries = m.read(".", true)
	var running sync.WaitGroup
	running.Go(func() {
		if err := m.watcher.Run(t.Context()); t.Context().Err() == nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	return m
}

func (m *mirror) read(name string, subtree bool) map[string]string {
	entries := map[string]string{}
	_ = filepath.WalkDir(m.root+"/"+name, func(at string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // it has gone, of which the Watcher must tell
		}
		if info, err := entry.Info(); err == nil {
			content, _ := os.ReadFile(at)
			relative, _ := filepath.Rel(m.root, at)
			entries[relative] = fmt.Sprintf("%v %d %q", info.Mode(), info.ModTime().UnixNano(), content)
		}
		if !subtree {
			return fs.SkipAll
		}
		return nil
	})
	return entries
}

func (m *mirror) Changed(changes []Change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.changes = append(m.changes, changes...)
	for _, change := range changes {
		now := m.read(change.Path, change.Subtree)
		// As in a real comparison, a directory that has gone takes along all that it held.
		whole := change.Subtree || !strings.HasPrefix(now[change.Path], "d")
		maps.DeleteFunc(m.entries, func(name, _ string) bool {
			return name == change.Path || whole && (change.Path == "." || isWithin(name, change.Path))
		})
		maps.Copy(m.entries, now)
	}
}

func (m *mirror) Gap(why string) {
	m.Warn(why)
	m.Changed([]Change{{Path: ".", Subtree: true}})
}

func (m *mirror) Blind(_ int, name, why string) {
	m.Warn(why)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.blind = append(m.blind, name)
}

func (m *mirror) Warn(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.said = append(m.said, message)
}

func (*mirror) Skips(_ int, dir string) bool { return path.Base(dir) == "skipped" }

// catchUp returns all that the Watcher has told since the last call.
func (m *mirror) catchUp() (changes []Change, blind []string, said string) {
	m.t.Helper()
	must(m.t, m.watcher.CatchUp(context.Background()))
	m.mu.Lock()
	defer m.mu.Unlock()
	changes, blind, said = m.changes, m.blind, strings.Join(m.said, "\n")
	m.changes, m.blind, m.said = nil, nil, nil
	return changes, blind, said
}

// check demands that the mirror is right, without the help of a gap or of repeated comparisons.
func (m *mirror) check() {
	m.t.Helper()
	if _, _, said := m.catchUp(); said != "" {
		m.t.Fatalf("the watcher says: %s", said)
	}
	m.checkEntries()
}

func (m *mirror) checkEntries() {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	actual := m.read(".", true)
	all := maps.Clone(actual)
	maps.Copy(all, m.entries)
	for name := range all {
		if actual[name] != m.entries[name] {
			m.t.Fatalf("%s is %q, and the mirror has %q", name, actual[name], m.entries[name])
		}
	}
}
