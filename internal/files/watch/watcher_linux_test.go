package watch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func write(name, content string) error { return os.WriteFile(name, []byte(content), 0o644) }

// Few names make the steps collide, and most of them fail for it.
func randomStep(r *rand.Rand) {
	name := func() string {
		name := []string{"tree", "tree", "tree", "outside"}[r.IntN(4)]
		for range 1 + r.IntN(3) {
			name += "/" + string(rune('a'+r.IntN(3)))
		}
		return name
	}
	switch r.IntN(12) {
	case 0, 1:
		_ = os.MkdirAll(name(), 0o755)
	case 2, 3, 4:
		_ = write(name(), fmt.Sprint(r.Int()))
	case 5, 6:
		_ = unix.Rename(name(), name())
	case 7:
		_ = unix.Renameat2(unix.AT_FDCWD, name(), unix.AT_FDCWD, name(), unix.RENAME_EXCHANGE)
	case 8:
		_ = os.RemoveAll(name())
	case 9:
		_ = os.Chmod(name(), 0o700|os.FileMode(r.IntN(0o100)))
	case 10:
		_ = os.Link(name(), name())
	case 11:
		if r.IntN(30) == 0 {
			_ = unix.Renameat2(unix.AT_FDCWD, "tree", unix.AT_FDCWD, "outside", unix.RENAME_EXCHANGE)
		}
	}
}

func TestRandomChanges(t *testing.T) {
	eachMethod(t, func(t *testing.T, _ string, start func() *mirror) {
		must(t, os.Mkdir("outside", 0o755))
		m, r := start(), rand.New(rand.NewPCG(1, 2))
		for range 40 {
			for range 1 + r.IntN(300) {
				randomStep(r)
			}
			m.check()
		}
	})
}

func isAgain(change Change) bool { return change.Again }

func TestOnlyChangesAreReported(t *testing.T) {
	eachMethod(t, func(t *testing.T, _ string, start func() *mirror) {
		must(t, os.Mkdir("tree/dir", 0o755), os.Mkdir("tree-beside", 0o755), write("tree/dir/file", "1"))
		m := start()
		must(t, write("tree-beside/file", "1"), os.Link("tree-beside/file", "link"), write("link", "2"))
		m.checkEntries()
		if changes, _, _ := m.catchUp(); len(slices.DeleteFunc(changes, isAgain)) > 0 {
			t.Errorf("reads, and writes elsewhere, gave %v", changes)
		}
		must(t, write("tree/dir/file", "2"))
		if changes, _, _ := m.catchUp(); !slices.Equal(slices.Compact(slices.DeleteFunc(changes, isAgain)), []Change{{Path: "dir/file", Written: true}}) {
			t.Errorf("a write gave %v", changes)
		}
	})
}

func TestRootComesAndGoes(t *testing.T) {
	eachMethod(t, func(t *testing.T, _ string, start func() *mirror) {
		must(t, os.Remove("tree"))
		m := start()
		for i, step := range []func() error{
			func() error { return os.MkdirAll("tree/dir", 0o755) },
			func() error { must(t, os.RemoveAll("tree")); return os.MkdirAll("tree/dir", 0o755) },
			func() error {
				must(t, os.Rename("tree", "one"), write("one/away", ""))
				return os.Rename("one", "tree")
			},
			func() error {
				must(t, os.Rename("tree", "one"), os.MkdirAll("two/dir", 0o755))
				return os.Symlink("two", "tree")
			},
			func() error { must(t, os.Remove("tree")); return os.Symlink("one", "tree") },
		} {
			must(t, step())
			m.check()
			must(t, write("tree/dir/file", fmt.Sprint(i)))
			m.check()
		}
	})
}

func TestHardLinks(t *testing.T) {
	eachMethod(t, func(t *testing.T, _ string, start func() *mirror) {
		must(t, os.Mkdir("tree/dir", 0o755), write("tree/a", "0"), os.Link("tree/a", "tree/dir/b"), write("tree/single", "0"))
		m := start()
		must(t, write("tree/a", "1"))
		m.check()
		must(t, os.Link("tree/a", "outside"), write("outside", "2"))
		m.check()
		must(t, os.Link("tree/a", "tree/c"))
		m.check()
		must(t, write("outside", "3"))
		m.check()
		must(t, os.Link("tree/single", "brief"), write("brief", "4"), os.Remove("brief"))
		m.check()

		// A file that was searched for in vain comes in.
		must(t, write("far", "5"), os.Link("far", "farther"), write("far", "6"))
		m.check()
		must(t, os.Remove("farther"), os.Rename("far", "tree/near"))
		m.check()
		must(t, os.Link("tree/near", "far"), write("far", "7"))
		m.check()
	})
}

func TestMappedWrites(t *testing.T) {
	eachMethod(t, func(t *testing.T, _ string, start func() *mirror) {
		must(t, write("tree/file", "0"))
		m := start()
		mapFile := func() (*os.File, []byte) {
			file, err := os.OpenFile("tree/file", os.O_RDWR, 0)
			must(t, err)
			memory, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
			must(t, err)
			return file, memory
		}
		file, memory := mapFile()
		memory[0] = '1'
		must(t, unix.Munmap(memory), file.Close())
		m.check()

		file, memory = mapFile()
		memory[0] = '2'
		must(t, unix.Munmap(memory))
		m.check()
		must(t, file.Close())

		file, memory = mapFile()
		must(t, file.Close())
		if _, blind, said := m.catchUp(); !slices.Equal(blind, []string{"file"}) || !strings.Contains(said, "is mapped") {
			t.Errorf("a file that is still mapped gave %q: %s", blind, said)
		}
		must(t, unix.Munmap(memory))
	})
}

// mapNew makes a file of one byte, and maps it.
func mapNew(t *testing.T, name string) []byte {
	t.Helper()
	must(t, write(name, "0"))
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	must(t, err)
	memory, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err, file.Close())
	return memory
}

// The second write to a page leaves the ctime as it is, and the mapping has gone before an audit finds it.
func TestABriefMappingIsWrittenAfterItsFileWasReported(t *testing.T) {
	eachMethod(t, func(t *testing.T, _ string, start func() *mirror) {
		m := start()
		memory := mapNew(t, "tree/file")
		memory[0] = '1'
		must(t, os.Chmod("tree/file", 0o600))
		for seen := ""; !strings.HasPrefix(seen, "-rw------- "); time.Sleep(time.Millisecond) {
			m.mu.Lock()
			seen = m.entries["file"]
			m.mu.Unlock()
		}
		memory[0] = '2'
		must(t, unix.Munmap(memory))
		if _, blind, _ := m.catchUp(); len(blind) == 0 { // on a slow machine an audit has come in between
			m.checkEntries()
		}
	})
}

func TestEachOfManyMappedFilesIsBlind(t *testing.T) {
	eachMethod(t, func(t *testing.T, _ string, start func() *mirror) {
		const count = maxBlind + 10
		for i := range count {
			memory := mapNew(t, fmt.Sprint("tree/", i))
			t.Cleanup(func() { must(t, unix.Munmap(memory)) })
		}
		if _, blind, _ := start().catchUp(); len(blind) != count || slices.Contains(blind, ".") {
			t.Errorf("blind are %q", blind)
		}
	})
}

func TestPathsPastTheLimit(t *testing.T) {
	eachMethod(t, func(t *testing.T, top string, start func() *mirror) {
		tree, err := os.OpenRoot(top + "/tree")
		must(t, err)
		defer tree.Close()
		deep := strings.Repeat(strings.Repeat("d", 200)+"/", 25)
		must(t, tree.MkdirAll(deep, 0o755))
		m := start()
		must(t, tree.WriteFile(deep+"file", nil, 0o644))
		changes, covered, _ := m.catchUp()
		for _, change := range changes {
			if change.Subtree {
				covered = append(covered, change.Path)
			}
		}
		if len(covered) == 0 || !isWithin(deep, covered[0]) {
			t.Errorf("covered are %q", covered)
		}
	})
}

func TestWhatIsNotCoveredIsSaid(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, write("one", ""), write("two", ""))
	m := &mirror{t: t}
	w, err := open(t.Context(), []Root{{Path: "."}}, m, byInotify)
	must(t, err)
	defer w.close()
	w.audit.limit = 2
	w.audit.run(t.Context())
	if len(m.said) != 1 || !strings.Contains(m.said[0], "writes through mmap, or through a hard link from outside, are not covered") {
		t.Errorf("it says %q", m.said)
	}
}

func TestSkippedDirectoriesGetNoWatch(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("skipped/dir", 0o755))
	m := startMirror(t, ".", byInotify)
	must(t, os.MkdirAll("new/skipped", 0o755))
	m.catchUp()
	must(t, write("skipped/dir/file", ""), write("new/skipped/file", ""))
	if changes, _, _ := m.catchUp(); len(changes) > 0 {
		t.Errorf("got %v", changes)
	}
}
