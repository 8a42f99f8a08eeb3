package files

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"syncpipe/internal/e2e/harness"
)

// A watchedMount shows from outside how far a scan has come. The kernel caches
// no names on it, so every stat looks up each name in its path.
type watchedMount struct {
	fuse.RawFileSystem
	delay time.Duration

	mu            sync.Mutex
	lookups       map[string]int // by name
	running, peak int            // lookups at one time
}

// watch mounts backing at a new mountpoint, with a delay on each lookup.
func watch(t *testing.T, backing, mountpoint string, delay time.Duration) *watchedMount {
	t.Helper()
	harness.Need(t, "fuse")
	harness.Must(t, os.Mkdir(mountpoint, 0o755))
	root, err := fs.NewLoopbackRoot(backing)
	harness.Must(t, err)
	options := &fs.Options{MountOptions: fuse.MountOptions{DirectMount: true, DisableReadDirPlus: true}}
	m := &watchedMount{RawFileSystem: fs.NewNodeFS(root, options), delay: delay, lookups: map[string]int{}}
	server, err := fuse.NewServer(m, mountpoint, &options.MountOptions)
	harness.SkipOn(t, err)
	go server.Serve() // Unmount waits for it
	t.Cleanup(func() {
		// A process that has been killed may take a while to close its files.
		var err error
		harness.Await(harness.Hung/2, func() bool {
			err = server.Unmount()
			return err == nil
		})
		harness.Must(t, err)
	})
	harness.Must(t, server.WaitMount())
	return m
}

func (m *watchedMount) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	m.mu.Lock()
	m.lookups[name]++
	m.running++
	m.peak = max(m.peak, m.running)
	m.mu.Unlock()

	time.Sleep(m.delay)

	m.mu.Lock()
	m.running--
	m.mu.Unlock()
	return m.RawFileSystem.Lookup(cancel, in, name, out)
}

// awaitStandstill returns how many names had been looked up when the scan
// stopped moving. A busy machine can only make that number too small.
func (m *watchedMount) awaitStandstill() int {
	for last := -1; ; time.Sleep(500 * time.Millisecond) {
		m.mu.Lock()
		seen := len(m.lookups)
		m.mu.Unlock()
		if seen == last {
			return seen
		}
		last = seen
	}
}
