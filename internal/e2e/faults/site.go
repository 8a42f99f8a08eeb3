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

	"syncpipe/internal/e2e/harness"
)

// A Site is the folder in which a store's pipelines run.
type Site struct {
	dir        string
	env        []string
	temp, Data Disk // under TMPDIR, and under the target
}

func newSite(t *testing.T) *Site {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	harness.Must(t, err)
	s := &Site{dir: dir}
	s.temp, s.Data = newDisk(t, s.Path("tmp"), "size=48m,nr_inodes=300"), newDisk(t, s.Path("data"), "size=64m,nr_inodes=2000")
	s.env = []string{"PATH=" + harness.Product.Path(), "HOME=" + dir, "TMPDIR=" + s.temp.Dir}
	return s
}

// Path returns the path of a file at the site.
func (s *Site) Path(name string) string { return filepath.Join(s.dir, name) }

// processes returns the command lines of those that work in the site, by id:
// what the stages have started, here or through sshd.
func (s *Site) processes() map[int]string {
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
func (s *Site) litter() []string {
	all, _ := filepath.Glob(s.temp.Dir + "/*")
	for id, line := range s.processes() {
		all = append(all, fmt.Sprint("process ", id, ": ", line))
	}
	return all
}

func (s *Site) sweep(t *testing.T) {
	t.Helper()
	harness.Await(harness.Hung, func() bool {
		left := s.processes()
		for id := range left {
			_ = syscall.Kill(id, syscall.SIGKILL) // it may just have ended
		}
		return len(left) == 0
	})
	files, _ := filepath.Glob(s.temp.Dir + "/*")
	for _, file := range files {
		harness.Must(t, os.RemoveAll(file))
	}
}

// A Disk is a small file system, or a plain folder where none may be mounted.
type Disk struct {
	Dir       string
	unmounted error
}

func newDisk(t *testing.T, dir, limits string) Disk {
	t.Helper()
	harness.Must(t, os.Mkdir(dir, 0o755))
	if said, err := exec.Command("mount", "-t", "tmpfs", "-o", "mode=755,"+limits, "tmpfs", dir).CombinedOutput(); err != nil {
		return Disk{dir, fmt.Errorf("cannot mount a tmpfs: %w: %s", err, said)}
	}
	t.Cleanup(func() { harness.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return Disk{Dir: dir}
}

func (d Disk) used(t *testing.T) int64 {
	var stat syscall.Statfs_t
	harness.Must(t, syscall.Statfs(d.Dir, &stat))
	return int64(stat.Blocks-stat.Bfree) * stat.Bsize
}

// Fill takes every free block and inode.
func (d Disk) Fill() (free func() error, err error) {
	ballast := filepath.Join(d.Dir, "ballast")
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
