package watch

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestABacklogIsKeptSmallAndLosesNothing(t *testing.T) {
	// fanotify queues the events of a whole file system, so other tests could overflow it anywhere else.
	top := t.TempDir()
	if err := unix.Mount("tmpfs", top, "tmpfs", 0, ""); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(top, unix.MNT_DETACH)) })
	t.Chdir(top)
	m := &mirror{t: t, root: "unread", entries: map[string]string{}}
	w, err := open(t.Context(), []Root{{Path: "."}}, m, byFanotify)
	must(t, err)
	defer w.close()
	queue := w.fanotify.queue
	if queue == nil {
		t.Skip("this account has no fanotify")
	}
	const dirs = maxPaths + 100
	for i := range dirs {
		must(t, os.Mkdir(fmt.Sprint(i), 0o755), write(fmt.Sprint(i, "/file"), ""))
		if i%500 == 0 {
			queue.fill()
		}
	}
	queue.mu.Lock()
	kept, size := 0, queue.backlog.size
	for _, chunk := range queue.backlog.chunks {
		kept += len(chunk)
	}
	queue.mu.Unlock()
	if kept > size/2 {
		t.Errorf("%d bytes of events are kept in %d", size, kept)
	}

	must(t, w.fanotify.catchUp())
	if len(m.said) > 0 {
		t.Fatalf("the watcher has said %q", m.said)
	}
	if len(m.changes) == 0 {
		t.Error("every change has waited for the end of the backlog")
	}
	w.news.flush()
	written := map[string]bool{}
	for _, change := range m.changes {
		written[change.Path] = written[change.Path] || change.Written
	}
	for i := range dirs {
		if !written[fmt.Sprint(i, "/file")] {
			t.Fatalf("%d/file is not reported", i)
		}
	}
}

func TestAForgottenStampOnlyCostsASecondReport(t *testing.T) {
	file := func(number uint64, changed int64) *unix.Stat_t {
		return &unix.Stat_t{Ino: number, Ctim: unix.NsecToTimespec(changed)}
	}
	const count = 5 * maxRecentStamps
	s := newStamps(1)
	for number := range uint64(count) {
		s.noteReported(file(number, 2))
	}
	if kept := len(s.audited) + len(s.recent) + len(s.older); kept > 2*maxRecentStamps {
		t.Errorf("%d stamps are kept", kept)
	}
	for _, c := range []struct {
		what   string
		file   *unix.Stat_t
		isNews bool
	}{
		{"forgotten", file(0, 2), true},
		{"forgotten, at the next audit", file(0, 2), false},
		{"reported lately", file(count-1, 2), false},
		{"changed since that audit", file(count-1, 3), true},
		{"changed since its report", file(count-2, 3), true},
	} {
		if s.noteAudited(c.file) != c.isNews {
			t.Errorf("a file that is %s: want news to be %t", c.what, c.isNews)
		}
	}
}
