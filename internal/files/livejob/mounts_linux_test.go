package livejob

import (
	"context"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/files"
	"syncpipe/internal/files/compare"
	"syncpipe/internal/files/remote"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

// An outcome is the finder.Tracker of one look.
type outcome struct {
	mu                 sync.Mutex
	deleted, postponed []string
	faults             string
}

func (o *outcome) Found(d wire.Difference, _ bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if record, _ := d.(wire.File); record.Op == wire.Delete {
		o.deleted = append(o.deleted, string(record.Path))
	}
	return nil
}

func (o *outcome) Failed(_ finder.Item, err error) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.faults += err.Error()
	return true
}

func (o *outcome) Postponed(item finder.Item, _ bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.postponed = append(o.postponed, item.Key)
}

func (*outcome) Arrived(finder.Item) {}
func (*outcome) Repeat()             {}
func (*outcome) Status() string      { return "" }

// A mountedSource is a job that has no feed, so that nothing but its own looks can tell it of an unmount.
// It is its own scan.Engine: the walker, with a step of the test before and after the next scan.
type mountedSource struct {
	scan.Engine
	t                     *testing.T
	job                   *Job
	beforeScan, afterScan func()
}

// newMountedSource has a tmpfs at point, and src/disk/file on that. The target has one more file, which must always go.
func newMountedSource(t *testing.T, point string) *mountedSource {
	t.Helper()
	harness.Need(t, "root")
	t.Chdir(t.TempDir())
	m := &mountedSource{t: t}
	m.mount(point)
	for _, name := range []string{"top/src/disk/file", "dst/disk/file", "dst/extra"} {
		m.write(name)
	}
	job, err := files.ParseJob([]string{"top/src/", "dst/"}, false)
	harness.Must(t, err)
	options := scan.Options{Job: job, Transfer: files.Archive(), Criteria: scan.Criteria{SizeOnly: true}}
	m.Engine = compare.NewEngine(options, remote.Settings{})
	t.Cleanup(m.Close)
	log := slog.New(slog.NewTextHandler(io.Discard, nil))
	m.job = New(Options{Scan: options, Engine: m, Report: func(r scan.Report) scan.Report { return r }},
		finder.NewSink(nil, log, finder.Options{Live: true, Following: true}))
	m.wantDeleted(m.look(finder.Suspect{}), "extra")
	return m
}

func (m *mountedSource) mount(point string) {
	harness.Must(m.t, os.MkdirAll(point, 0o755))
	harness.SkipOn(m.t, unix.Mount("tmpfs", point, "tmpfs", 0, "size=1m"))
	m.t.Cleanup(func() { _ = unix.Unmount(point, unix.MNT_DETACH) }) // most tests have unmounted it
}

func (m *mountedSource) unmount(point string) {
	harness.Must(m.t, unix.Unmount(point, unix.MNT_DETACH))
}

func (m *mountedSource) write(name string) {
	harness.Must(m.t, os.MkdirAll(files.Parent(name), 0o755))
	harness.Must(m.t, os.WriteFile(name, nil, 0o644))
}

func (m *mountedSource) Scan(ctx context.Context, focus scan.Focus, report scan.Report) error {
	if m.beforeScan != nil {
		m.beforeScan()
	}
	if m.afterScan != nil {
		defer m.afterScan()
	}
	m.beforeScan, m.afterScan = nil, nil
	return m.Engine.Scan(ctx, focus, report)
}

func (m *mountedSource) look(suspects ...finder.Suspect) *outcome {
	got := &outcome{}
	m.job.sink.Track(got)
	harness.Must(m.t, m.job.Recheck(m.t.Context(), suspects))
	return got
}

func (m *mountedSource) wantDeleted(got *outcome, paths ...string) {
	m.t.Helper()
	slices.Sort(got.deleted)
	if !slices.Equal(got.deleted, paths) {
		m.t.Errorf("deletes for %q, and not for %q; faults: %s", got.deleted, paths, got.faults)
	}
}

func (m *mountedSource) wantHeld(got *outcome, deleted ...string) {
	m.t.Helper()
	m.wantDeleted(got, deleted...)
	if !strings.Contains(got.faults, "has been unmounted in the source") {
		m.t.Errorf("the faults are %q", got.faults)
	}
}

const disk = "top/src/disk"

func TestAnUnmountJustBeforeAScanDeletesNothing(t *testing.T) {
	for name, suspects := range map[string][]finder.Suspect{
		"everything": {{}},
		"entries":    {{Item: entryItem("disk/file")}, {Item: entryItem("extra")}},
		// The copy of this file is on its way, and a restated delete would undo it.
		"restated": {{Item: entryItem("disk/new"), Restate: true}, {Item: entryItem("extra")}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMountedSource(t, disk)
			m.beforeScan = func() { m.unmount(disk) }
			m.wantHeld(m.look(suspects...), "extra")
			m.wantHeld(m.look(suspects...), "extra")
		})
	}
}

func TestAWriteToTheBareDirectoryDoesNotHideAnUnmount(t *testing.T) {
	for point, deleted := range map[string][]string{disk: {"extra"}, "top/src": nil, "top": nil} {
		t.Run(point, func(t *testing.T) {
			m := newMountedSource(t, point)
			m.unmount(point)
			m.write(disk + "/log")
			m.wantHeld(m.look(finder.Suspect{}), deleted...)
			m.wantHeld(m.look(finder.Suspect{}), deleted...)
		})
	}
}

func TestAScanFromBeforeAMountIsBackDeletesNothing(t *testing.T) {
	m := newMountedSource(t, disk)
	m.unmount(disk)
	m.afterScan = func() { m.mount(disk) }
	got := m.look(finder.Suspect{})
	m.wantDeleted(got, "extra")
	if !slices.Equal(got.postponed, []string{"disk/file"}) {
		t.Errorf("postponed %q", got.postponed)
	}
	// The new tmpfs does lack the file.
	m.wantDeleted(m.look(finder.Suspect{}), "disk/file", "extra")
}

func TestAMountThatOnlyTheFeedHasSeenIsLostToo(t *testing.T) {
	m := newMountedSource(t, disk)
	m.write("dst/brief/file")
	harness.Must(t, os.Mkdir("top/src/brief", 0o755))
	m.job.mounts.noteArrival(0, "brief")
	m.wantHeld(m.look(finder.Suspect{}), "extra")
}
