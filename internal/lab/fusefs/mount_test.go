package fusefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

func mount(t *testing.T, opts Options) (backing, mountpoint string) {
	t.Helper()
	backing, mountpoint = t.TempDir(), t.TempDir()
	unmount, err := Mount(backing, mountpoint, opts)
	if err != nil {
		t.Skipf("FUSE is not usable: %v", err)
	}
	t.Cleanup(func() { must(t, unmount()) })
	return backing, mountpoint
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("%s holds %q (error %v), want %q", path, got, err, want)
	}
}

func wantAbsent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("lstat %s: %v, want it absent", path, err)
	}
}

func TestWritesThroughAndCachesNothing(t *testing.T) {
	backing, mnt := mount(t, Options{Delay: time.Millisecond})

	wantAbsent(t, filepath.Join(mnt, "a"))
	must(t, os.WriteFile(filepath.Join(mnt, "a"), []byte("one"), 0o644))
	wantContent(t, filepath.Join(backing, "a"), "one")

	must(t, os.WriteFile(filepath.Join(backing, "a"), []byte("changed"), 0o644))
	wantContent(t, filepath.Join(mnt, "a"), "changed")
	must(t, os.Remove(filepath.Join(backing, "a")))
	wantAbsent(t, filepath.Join(mnt, "a"))
}

func TestCaseBlind(t *testing.T) {
	_, mnt := mount(t, Options{CaseBlind: true})
	at := func(name string) string { return filepath.Join(mnt, name) }

	must(t, os.Mkdir(at("Album"), 0o755))
	must(t, os.WriteFile(at("album/Photo.jpg"), []byte("one"), 0o644))
	wantContent(t, at("ALBUM/PHOTO.JPG"), "one")
	if err := os.Mkdir(at("ALBUM"), 0o755); !errors.Is(err, fs.ErrExist) {
		t.Errorf("mkdir under another spelling: %v, want a clash", err)
	}

	must(t, os.WriteFile(at("album/draft"), []byte("two"), 0o644))
	must(t, os.Rename(at("album/DRAFT"), at("album/photo.jpg")))
	must(t, os.Rename(at("album"), at("Moved")))
	entries, err := os.ReadDir(at("moved"))
	if err != nil || len(entries) != 1 || entries[0].Name() != "Photo.jpg" {
		t.Fatalf("directory holds %v (error %v), want only Photo.jpg", entries, err)
	}
	wantContent(t, at("moved/photo.JPG"), "two")

	must(t, os.Remove(at("moved/photo.jpg")))
	must(t, os.Remove(at("MOVED")))
	wantAbsent(t, at("Moved"))
}

func TestDelaysOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		storage := slow{fuse.NewDefaultRawFileSystem(), time.Second}
		start := time.Now()
		var calls sync.WaitGroup
		for range 10 {
			calls.Go(func() {
				storage.Lookup(nil, &fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID}, "a", &fuse.EntryOut{})
			})
		}
		calls.Wait()
		if took := time.Since(start); took != time.Second {
			t.Errorf("ten calls side by side took %v of fake time, want one delay", took)
		}
	})
}
