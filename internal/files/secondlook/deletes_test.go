package secondlook

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"syncpipe/internal/files"
	"syncpipe/internal/wire"
)

// A recorder is a scan.Report that keeps a line for each record.
type recorder struct {
	records          []string
	faults, warnings int
}

func (*recorder) Wants(wire.Op) bool { return true }
func (*recorder) Scanned(int64)      {}
func (*recorder) NotCompared(string) {}
func (r *recorder) Fault(error)      { r.faults++ }
func (r *recorder) Warn(string)      { r.warnings++ }

func (r *recorder) Found(d wire.Difference) error {
	r.records = append(r.records, string(d.Head().Op)+" "+d.Describe())
	return nil
}

// lookAt passes the deletes of paths through a second look. A trailing slash makes one a directory's.
func lookAt(t *testing.T, options Options, paths ...string) (*recorder, error) {
	t.Helper()
	report := &recorder{}
	options.Report, options.Warning = report, NewWarning(report.Warn)
	deletes := NewDeletes(options)
	defer deletes.Close()
	for _, path := range paths {
		record := wire.File{Op: wire.Delete, Path: wire.Bytes(path)}
		if dir, isDir := strings.CutSuffix(path, "/"); isDir {
			record.Path, record.Type = wire.Bytes(dir), wire.Dir
		}
		if err := deletes.Add(record); err != nil {
			t.Fatal(err)
		}
	}
	return report, deletes.Finish(t.Context())
}

func localSource(t *testing.T) files.Source {
	t.Helper()
	top := t.TempDir() + "/"
	err := errors.Join(os.Mkdir(top+"dir", 0o755), os.WriteFile(top+"dir/file", nil, 0o644), os.Symlink("dir", top+"link"))
	if err != nil {
		t.Fatal(err)
	}
	return files.Source{Base: files.Place{Path: top}, Top: files.Root}
}

func TestADeleteStandsOnlyIfTheSourceLacksThePath(t *testing.T) {
	source := localSource(t)
	for path, want := range map[string]string{
		"missing":        "delete missing",
		"dir/file/below": "delete dir/file/below",
		"link/file":      "delete link/file", // behind a link is outside the tree
		"dir":            "delete dir",       // a rule may hide the source's directory alone
		"dir/file/":      "delete dir/file/",
		"dir/file":       "update dir/file",
		"dir/":           "update dir/",
		"link":           "update link",
	} {
		report, err := lookAt(t, Options{Source: source}, path)
		warned := report.warnings > 0
		if err != nil || !slices.Equal(report.records, []string{want}) || warned != strings.HasPrefix(want, "update") {
			t.Errorf("%s: got %+v, %v; want %s", path, report, err, want)
		}
	}
}

func TestAnEntryThatMayBeHiddenIsNeitherDeletedNorCopied(t *testing.T) {
	report, err := lookAt(t, Options{Source: localSource(t), MayBeHidden: true}, "dir/file", "link", "missing")
	if err != nil || !slices.Equal(report.records, []string{"delete missing"}) || report.warnings != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestNoDeleteWithoutAnAnswer(t *testing.T) {
	report, err := lookAt(t, Options{Source: localSource(t)}, strings.Repeat("x", 300))
	if err != nil || report.records != nil || report.faults != 1 {
		t.Errorf("a failed lstat: got %+v, %v", report, err)
	}

	lost := errors.New("lost")
	report, err = lookAt(t, Options{Lookup: func(context.Context, []string) (map[string]Entry, error) { return nil, lost }}, "a")
	if !errors.Is(err, lost) || report.records != nil {
		t.Errorf("a failed lookup: got %+v, %v", report, err)
	}
}

func TestManyDeletesAreLookedUpInBoundedCalls(t *testing.T) {
	var paths, want []string
	for i := range pathsPerLookup + 1 {
		paths = append(paths, strconv.Itoa(i))
		want = append(want, "delete "+paths[i])
	}
	last := paths[pathsPerLookup]
	want[pathsPerLookup] = "update " + last
	var sizes []int
	lookup := func(_ context.Context, asked []string) (map[string]Entry, error) {
		sizes = append(sizes, len(asked))
		return map[string]Entry{last: {Type: wire.Regular}}, nil
	}
	report, err := lookAt(t, Options{Lookup: lookup}, paths...)
	if err != nil || !slices.Equal(report.records, want) || !slices.Equal(sizes, []int{pathsPerLookup, 1}) {
		t.Errorf("got %d records from calls of %v paths: %v", len(report.records), sizes, err)
	}
}

func TestOnlyInTarget(t *testing.T) {
	got := OnlyInTarget([]string{"A", "a", "b", "c", "d"}, [][]string{{"a", "z"}, nil, {"c"}})
	if want := []string{"A", "b", "d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
