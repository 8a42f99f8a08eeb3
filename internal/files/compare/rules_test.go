package compare

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/wire"
)

// A pathList keeps the creates and deletes of a scan, but those of directories.
type pathList struct {
	*tally
	mu    sync.Mutex
	paths []string
}

func (l *pathList) Found(d wire.Difference) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f, ok := d.(wire.File); ok && f.Type != wire.Dir && f.Op != wire.Update {
		l.paths = append(l.paths, string(f.Op)+" "+string(f.Path))
	}
	return nil
}

type ruleDraw struct{ random *rand.Rand }

func (d ruleDraw) oneOf(choices ...string) string { return choices[d.random.IntN(len(choices))] }

func (d ruleDraw) rule() string {
	kind := d.oneOf("-", "-", "+", "H", "S", "P", "R", "-p", "-s", "+r", "-sr", "-!", "exclude,/", "include")
	return kind + d.oneOf(" ", "_") + d.oneOf("", "", "/", "**/") + d.oneOf("x", "y", "a", "b/", "a/x", "*/y", "[xy]", "a/***", "b/**", "gone/x")
}

// writeTrees makes a source and a target with the same merge files, and with files that only one has.
func (d ruleDraw) writeTrees(t *testing.T, source, target string) {
	t.Helper()
	write := func(path, text string) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write(target+"gone/x", "")
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "b/a/"} {
		for _, name := range []string{"x", "y"} {
			for root := range strings.SplitSeq(d.oneOf(source, target, source+"\n"+target), "\n") {
				write(root+dir+name, "")
			}
		}
		for _, name := range []string{".rules", ".inner"} {
			text := d.oneOf("", "", d.rule(), d.rule()+"\n"+d.rule(), "!\n"+d.rule(), ": .inner\n"+d.rule())
			write(source+dir+name, text)
			write(target+dir+name, text)
		}
	}
}

func TestRandomRulesAgreeWithRsync(t *testing.T) {
	const rounds = 40
	for seed := range uint64(rounds) {
		draw := ruleDraw{rand.New(rand.NewPCG(seed, 1))}
		source, target := t.TempDir()+"/", t.TempDir()+"/"
		draw.writeTrees(t, source, target)
		options := []filter.Option{
			{Name: "filter", Value: draw.rule()},
			{Name: "filter", Value: draw.oneOf(": .rules", ":n .rules", ":e .rules", ":p .rules", "dir-merge /.rules")},
			{Name: "filter", Value: draw.rule()},
		}
		deleteExcluded := seed%4 == 0
		got, want := walkedPaths(t, source, target, options, deleteExcluded), rsyncPaths(t, source, target, options, deleteExcluded)
		if !slices.Equal(got, want) {
			t.Errorf("seed %d, %v:\n%q, but with rsync\n%q", seed, options, got, want)
		}
	}
}

func walkedPaths(t *testing.T, source, target string, options []filter.Option, deleteExcluded bool) []string {
	t.Helper()
	job, jobErr := files.ParseJob([]string{source, target}, false)
	rules, rulesErr := filter.Parse(options, deleteExcluded, nil)
	if err := errors.Join(jobErr, rulesErr); err != nil {
		t.Fatal(err)
	}
	list := &pathList{tally: &tally{}}
	if err := Run(t.Context(), scan.Options{Job: job, Transfer: files.Archive(), Rules: rules, Workers: 2}, remote.Settings{}, list); err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(slices.Values(list.paths))
}

func rsyncPaths(t *testing.T, source, target string, options []filter.Option, deleteExcluded bool) []string {
	t.Helper()
	args := []string{"-an", "--delete", "--out-format=%i|%n", source, target}
	if deleteExcluded {
		args = append(args, "--delete-excluded")
	}
	for _, option := range options {
		args = append(args, "--filter="+option.Value)
	}
	out, err := exec.CommandContext(t.Context(), "rsync", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var paths []string
	for line := range strings.Lines(string(out)) {
		change, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "|")
		switch {
		case strings.HasSuffix(path, "/"):
		case strings.HasPrefix(change, "*deleting"):
			paths = append(paths, "delete "+path)
		case strings.HasSuffix(change, "+++"):
			paths = append(paths, "create "+path)
		}
	}
	return slices.Sorted(slices.Values(paths))
}
