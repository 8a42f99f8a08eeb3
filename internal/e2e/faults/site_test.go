//go:build linux

package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A site is the folder in which a store's pipelines run.
type site struct {
	dir        string
	env        []string
	temp, data disk // under TMPDIR, and under the target
}

func newSite(t *testing.T) *site {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := &site{dir: dir}
	s.temp, s.data = newDisk(t, s.path("tmp"), "size=48m,nr_inodes=300"), newDisk(t, s.path("data"), "size=64m,nr_inodes=2000")
	s.env = []string{"PATH=" + product.Path(), "HOME=" + dir, "TMPDIR=" + s.temp.dir}
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// processes returns the command lines of those that work in the site, by id:
// what the stages have started, here or through sshd.
func (s *site) processes() map[int]string {
	found := map[int]string{}
	all, _ := filepath.Glob("/proc/[0-9]*") // the pattern is sound
	for _, proc := range all {
		if cwd, _ := os.Readlink(proc + "/cwd"); strings.HasPrefix(cwd+"/", s.dir+"/") {
			id, _ := strconv.Atoi(filepath.Base(proc))
			line, _ := os.ReadFile(proc + "/cmdline")
			found[id] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return found
}

// litter names the processes and the temporary files.
func (s *site) litter() []string {
	all, _ := filepath.Glob(s.temp.dir + "/*")
	for id, line := range s.processes() {
		all = append(all, fmt.Sprint("process ", id, ": ", line))
	}
	return all
}

func (s *site) sweep(t *testing.T) {
	t.Helper()
	await(hung, func() bool {
		left := s.processes()
		for id := range left {
			_ = syscall.Kill(id, syscall.SIGKILL) // it may just have ended
		}
		return len(left) == 0
	})
	files, _ := filepath.Glob(s.temp.dir + "/*")
	for _, file := range files {
		must(t, os.RemoveAll(file))
	}
}

// A disk is a small file system, or a plain folder where none may be mounted.
type disk struct {
	dir       string
	unmounted error
}

func newDisk(t *testing.T, dir, limits string) disk {
	t.Helper()
	must(t, os.Mkdir(dir, 0o755))
	if said, err := exec.Command("mount", "-t", "tmpfs", "-o", "mode=755,"+limits, "tmpfs", dir).CombinedOutput(); err != nil {
		return disk{dir, fmt.Errorf("cannot mount a tmpfs: %w: %s", err, said)}
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return disk{dir: dir}
}

// fill takes every free block and inode.
func (d disk) fill() (free func() error, err error) {
	ballast := filepath.Join(d.dir, "ballast")
	err = os.Mkdir(ballast, 0o755)
	for n, data := 0, make([]byte, 1<<20); err == nil; n++ {
		if err = os.WriteFile(filepath.Join(ballast, strconv.Itoa(n)), data, 0o644); errors.Is(err, syscall.ENOSPC) && data != nil {
			data, err = nil, nil
		}
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = nil
	}
	return func() error { return os.RemoveAll(ballast) }, err
}
