package repair

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// A fakeTree has the type of each path.
type fakeTree map[string]wire.FileType

// treeOf takes paths, of which those with a trailing slash are directories.
func treeOf(paths ...string) fakeTree {
	tree := fakeTree{}
	for _, path := range paths {
		if dir, isDir := strings.CutSuffix(path, "/"); isDir {
			tree[dir] = wire.Dir
		} else {
			tree[path] = wire.Regular
		}
	}
	return tree
}

func (t fakeTree) holdsSomething(dir string) bool {
	for path := range t {
		if strings.HasPrefix(path, dir+"/") {
			return true
		}
	}
	return false
}

// spelling returns a path as the tree has it, whatever the case of its letters, or "".
func (t fakeTree) spelling(path string) string {
	for spelled := range t {
		if strings.EqualFold(spelled, path) {
			return spelled
		}
	}
	return ""
}

// A fakeCopier works on two trees in memory, for a job with one source.
type fakeCopier struct {
	mu             sync.Mutex
	source, target fakeTree
	// failures has for a path the failures of its next copies.
	failures map[string][]Failure
	// errors has for a method the errors of its next calls.
	errors map[string][]error
	// unreadable is a path of the source that can't be looked at.
	unreadable string
	// caseBlind makes the target take all spellings of a path for one.
	caseBlind bool
	// log has a line for each change, in order.
	log []string
}

type fakeError struct{ transient, partial bool }

func (fakeError) Error() string     { return "injected" }
func (e fakeError) Transient() bool { return e.transient }
func (e fakeError) Partial() bool   { return e.partial }

func (c *fakeCopier) nextError(method string) error {
	if len(c.errors[method]) == 0 {
		return nil
	}
	err := c.errors[method][0]
	c.errors[method] = c.errors[method][1:]
	return err
}

func (*fakeCopier) LookAtOperand(context.Context, int) (Operand, error) {
	return Operand{Tops: []string{files.Root}, HasDir: true}, nil
}

func (c *fakeCopier) LookInSource(_ context.Context, query SourceQuery) (map[string]SourceEntry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if query.RefuseEmpty && len(c.source) == 0 {
		return nil, files.EmptySourceError(files.Source{})
	}
	if slices.Contains(query.Paths, c.unreadable) {
		return nil, fakeError{partial: true}
	}
	found := map[string]SourceEntry{}
	for _, path := range query.Paths {
		if fileType, ok := c.source[path]; ok {
			found[path] = SourceEntry{Path: path, Type: fileType}
		} else if spelled := c.source.spelling(path); query.IgnoreCase && spelled != "" {
			found[path] = SourceEntry{Path: spelled, Type: c.source[spelled]}
		}
	}
	return found, nil
}

func (c *fakeCopier) LookInTarget(_ context.Context, paths []string) (map[string]TargetEntry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := map[string]TargetEntry{}
	for _, path := range paths {
		spelled := path
		if c.caseBlind {
			spelled = c.target.spelling(path)
		}
		if fileType, ok := c.target[spelled]; ok {
			found[path] = TargetEntry{State: Present, IsDir: fileType == wire.Dir, NotEmpty: c.target.holdsSomething(path)}
		}
	}
	return found, nil
}

func (c *fakeCopier) TargetListsBoth(_ context.Context, a, b string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.target[a] != "" && c.target[b] != "", nil
}

func (c *fakeCopier) MakeRoot(context.Context, bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = append(c.log, "make root")
	return nil
}

func (c *fakeCopier) Copy(_ context.Context, request CopyRequest) (CopyReport, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var report CopyReport
	if err := c.nextError("Copy"); err != nil {
		return report, err
	}
	for _, entry := range request.Entries {
		path := entry.Paths[0]
		report.Results = append(report.Results, c.copyOne(path))
		if c.source[path] != wire.Dir {
			path = files.Parent(path)
		}
		report.ChangedDirs = append(report.ChangedDirs, path)
	}
	return report, nil
}

func (c *fakeCopier) copyOne(path string) Result {
	switch {
	case len(c.failures[path]) > 0:
		failure := c.failures[path][0]
		c.failures[path] = c.failures[path][1:]
		c.log = append(c.log, "fail "+path)
		return Result{Status: Failed, Failure: failure}
	case c.source[path] == "":
		return Result{Status: Missing}
	case c.source[path] != wire.Dir && c.target.holdsSomething(path):
		return Result{Status: DirNotEmpty}
	}
	c.target[path] = c.source[path]
	c.log = append(c.log, "copy "+path)
	return Result{Status: Done}
}

func (c *fakeCopier) Remove(_ context.Context, removals []Removal) ([]Result, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var paths []string
	for _, removal := range removals {
		paths = append(paths, removal.Path)
	}
	results := make([]Result, len(paths))
	for _, path := range slices.Backward(slices.Sorted(slices.Values(paths))) {
		if c.target.holdsSomething(path) {
			results[slices.Index(paths, path)].Status = DirNotEmpty
			continue
		}
		delete(c.target, path)
		c.log = append(c.log, "remove "+path)
	}
	return results, c.nextError("Remove")
}

func (c *fakeCopier) SetDirs(_ context.Context, request DirsRequest) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.nextError("SetDirs"); err != nil {
		return err
	}
	line := "set " + strings.Join(request.Paths, " ")
	if request.Nanoseconds {
		line += " exactly"
	}
	c.log = append(c.log, line)
	return nil
}

// A run is the real applier, with a Target on a fakeCopier.
type run struct {
	t       *testing.T
	copier  *fakeCopier
	applier *applier.Applier
	out     *wire.Writer
	failed  bytes.Buffer
}

func newRun(t *testing.T, copier *fakeCopier) *run {
	job := &files.Job{Sources: []files.Source{{Top: files.Root}}}
	log := slog.New(slog.DiscardHandler)
	r := &run{t: t, copier: copier}
	r.out = wire.NewWriter(&r.failed, wire.Style{Framing: wire.Lines})
	r.applier = applier.New(New(copier, Options{Job: job, Workers: 1, Log: log}), r.out, log,
		applier.Options{Deletes: applier.Deletes{Allowed: true}, Retries: 2, Workers: 1})
	return r
}

// round applies one batch of records, such as "create a", "delete dir/" or "update a nanoseconds".
func (r *run) round(records ...string) error {
	var input []byte
	for _, record := range records {
		words := strings.Fields(record)
		f := wire.File{Op: wire.Op(words[0])}
		for path, fileType := range treeOf(words[1]) {
			f.Path, f.Type = wire.Bytes(path), fileType
		}
		for _, reason := range words[2:] {
			f.Why = append(f.Why, wire.Reason(reason))
		}
		input = append(f.AppendJSON(input), '\n')
	}
	r.copier.log = nil
	return r.applier.Run(r.t.Context(), r.t.Context(), wire.NewScanner(bytes.NewReader(append(input, '\n')), wire.Lines, 1<<20))
}

// expect runs a round, and demands these changes, in this order.
func (r *run) expect(records []string, changes ...string) {
	r.t.Helper()
	if err := r.round(records...); err != nil {
		r.t.Fatal(err)
	}
	if !slices.Equal(r.copier.log, changes) {
		r.t.Errorf("after %q\n got %q\nwant %q", records, r.copier.log, changes)
	}
}

// expectFailed demands that exactly the records of these paths have failed so far.
func (r *run) expectFailed(paths ...string) {
	r.t.Helper()
	if err := r.out.Flush(); err != nil {
		r.t.Fatal(err)
	}
	printed := r.failed.String()
	allPrinted := strings.Count(printed, `"kind":"file"`) == len(paths)
	for _, path := range paths {
		allPrinted = allPrinted && strings.Contains(printed, fmt.Sprintf(`"path":%q`, path))
	}
	if !allPrinted {
		r.t.Errorf("want %q to fail, got:\n%s", paths, printed)
	}
}
