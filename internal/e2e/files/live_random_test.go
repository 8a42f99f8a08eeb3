//go:build linux

package files

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"syncpipe/internal/e2e/faults"
	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab/tree"
)

func TestLiveFaults(t *testing.T) {
	t.Parallel()
	for number, name := range []string{"plain", "hard-links"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			open := func(t *testing.T, at *faults.Site) faults.LiveStore {
				return openBusyTrees(t, at, name == "hard-links")
			}
			faults.RunLive(t, faults.LiveKind{Number: number, Open: open, Thorough: []string{"-c"}})
		})
	}
}

// busyTrees are a fileStore with a folder "busy" on each side, in which anything may happen.
type busyTrees struct {
	*fileStore
	// keepsLinks is -H. The source has hard links either way.
	keepsLinks bool
	writes     int
}

func openBusyTrees(t *testing.T, at *faults.Site, keepsLinks bool) *busyTrees {
	// The native copier's courses count twice, as they are the ones with a feed on both sides.
	b := &busyTrees{fileStore: openFiles(t, at, slices.Concat(layouts["native"], layouts["native"], layouts["rsync"])), keepsLinks: keepsLinks}
	harness.Must(t, os.MkdirAll(b.roots[faults.Source]+"/busy", 0o755))
	return b
}

func (b *busyTrees) Commands(layout int, via faults.Route) (finder, apply []string) {
	finder, apply = b.fileStore.Commands(layout, via)
	if b.keepsLinks {
		finder = append(finder, "-H")
	}
	return finder, apply
}

// Read keeps to the folders of the suite's items.
func (b *busyTrees) Read(s faults.Side) (faults.Items, error) {
	all := faults.Items{}
	paths, err := filepath.Glob(b.roots[s] + "/d*/k*")
	for _, path := range paths {
		text, readErr := os.ReadFile(path)
		all.Add(filepath.Base(path), string(text))
		err = errors.Join(err, readErr)
	}
	return all, err
}

func (b *busyTrees) Difference() (string, error) {
	source, sourceErr := tree.Read(b.roots[faults.Source])
	target, targetErr := tree.Read(b.roots[faults.Target])
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return "", err
	}
	if !b.keepsLinks {
		for path, entry := range source {
			entry.Inode = ""
			source[path] = entry
		}
	}
	return strings.Join(tree.Diff(target, source), "\n"), nil
}

// A listing has the paths in a busy folder. Its dirs start with that folder.
type listing struct{ dirs, files, all []string }

func listBusy(top string) (l listing) {
	l.dirs = []string{top}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // the target changes meanwhile
		if err == nil && path != top && !strings.HasPrefix(entry.Name(), ".") { // which leaves the copiers' drafts alone
			l.all = append(l.all, path)
			if entry.IsDir() {
				l.dirs = append(l.dirs, path)
			} else if entry.Type().IsRegular() {
				l.files = append(l.files, path)
			}
		}
		return nil
	})
	return l
}

func (b *busyTrees) Change(s faults.Side, random *rand.Rand, allowed faults.Allowed) (string, error) {
	did, err := b.change(s, random, allowed)
	did = strings.ReplaceAll(did, b.roots[s]+"/", "")
	// A name may be taken by another type of entry, or a directory be moved into itself.
	for _, refusal := range []error{syscall.EEXIST, syscall.ENOTEMPTY, syscall.EISDIR, syscall.ENOTDIR, syscall.EINVAL, syscall.ELOOP, syscall.ENOENT} {
		if errors.Is(err, refusal) {
			return "", nil
		}
	}
	return did, err
}

func (b *busyTrees) change(s faults.Side, random *rand.Rand, allowed faults.Allowed) (string, error) {
	const mostEntries = 120
	l := listBusy(b.roots[s] + "/busy")
	// So few names make one entry often take the place of another.
	place := filepath.Join(faults.Draw(random, l.dirs...), faults.Draw(random, "a", "b", "c", "d", "e f", "é", "-g"))
	if len(l.files) == 0 {
		return "write " + place, b.write(place, os.O_TRUNC)
	}
	file, entry := faults.Draw(random, l.files...), faults.Draw(random, l.all...)
	switch roll := random.IntN(20); {
	case roll == 0 || len(l.all) > mostEntries:
		return "remove " + entry, os.RemoveAll(entry)
	case roll == 1:
		return "remove and write " + entry, errors.Join(os.RemoveAll(entry), b.write(entry, os.O_TRUNC))
	case roll == 2:
		return "remove and fill " + entry, errors.Join(os.RemoveAll(entry), b.fill(entry))
	case roll <= 4:
		return "rename " + entry + " to " + place, syscall.Rename(entry, place)
	case roll == 5 && len(l.dirs) > 1:
		dir := faults.Draw(random, l.dirs[1:]...)
		return "rename the directory " + dir + " to " + place, syscall.Rename(dir, place)
	case roll == 6:
		outside := b.roots[s] + ".outside"
		return "move a new directory in as " + place, errors.Join(os.RemoveAll(outside), b.fill(outside), syscall.Rename(outside, place))
	case roll == 7:
		return "fill " + place, b.fill(place)
	case roll == 8:
		return "symlink " + place, os.Symlink(faults.Draw(random, "nowhere", "elsewhere/x"), place)
	case roll <= 10 && s == faults.Source: // nothing parts the links that only the target has
		return "link " + file + " as " + place, os.Link(file, place)
	case roll == 11:
		mode := faults.Draw[fs.FileMode](random, 0o700, 0o750, 0o755)
		changed := faults.Draw(random, file, faults.Draw(random, l.dirs...))
		return fmt.Sprintf("chmod %o %s", mode, changed), os.Chmod(changed, mode)
	case roll == 12:
		return "append to " + file, b.write(file, os.O_APPEND)
	case roll <= 15 && allowed.Stealthy && b.layouts[allowed.Layout].finder == "walk":
		return "rewrite at the same size and time " + file, b.rewrite(file)
	case roll <= 16:
		return "write " + file, b.write(file, os.O_TRUNC)
	}
	return "write " + place, b.write(place, os.O_TRUNC)
}

// write leaves a size that no other recent write has, so that a comparison by size and time can see it.
func (b *busyTrees) write(path string, how int) error {
	const sizes = 1024
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|syscall.O_NOFOLLOW|how, 0o644)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		b.writes++
		_, err = file.WriteString(b.text(sizes - (int(info.Size())+b.writes)%sizes))
	}
	return errors.Join(err, file.Close())
}

// rewrite is what a second write within one second looks like.
func (b *busyTrees) rewrite(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	b.writes++
	_, err = file.WriteString(b.text(int(info.Size())))
	return errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, info.ModTime()))
}

func (b *busyTrees) text(size int) string {
	return strings.Repeat(fmt.Sprintln(b.writes), size)[:size]
}

// fill makes directories, and writes in them before anything can watch them.
func (b *busyTrees) fill(dir string) error {
	if err := os.MkdirAll(dir+"/a", 0o755); err != nil {
		return err
	}
	return errors.Join(b.write(dir+"/b", os.O_TRUNC), b.write(dir+"/a/c", os.O_TRUNC))
}
