//go:build linux

package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"syncpipe/internal/e2e/faults"
	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	for number, copier := range []string{"rsync", "native"} {
		t.Run(copier, func(t *testing.T) {
			t.Parallel()
			open := func(t *testing.T, at *faults.Site) faults.Store { return openFiles(t, at, layouts[copier]) }
			faults.Run(t, faults.Kind{Number: number, Open: open, NoTempFiles: copier == "native", FileLayouts: []int{0, 1, 2}})
		})
	}
}

// layouts are, for each copier, the courses that the suite breaks. The first three differ in how they copy.
var layouts = map[string][]course{
	"rsync":  {{"push", "rsync", "rsync"}, {"pull", "rsync", "rsync"}, {"local", "walk", "rsync"}, {"push", "walk", "rsync"}, {"pull", "walk", "rsync"}},
	"native": {{"push", "walk", "native"}, {"pull", "walk", "native"}, {"local", "walk", "native"}},
}

// fileStore is two trees, either of which may be reached through sshd.
type fileStore struct {
	site    *faults.Site
	sshd    *lab.SSHD
	roots   [2]string
	layouts []course
}

func openFiles(t *testing.T, at *faults.Site, courses []course) *fileStore {
	_, err := lab.FindSSHD()
	harness.SkipOn(t, err)
	sshd, err := lab.StartSSHD(context.Background(), at.Path("sshd"), lab.Self())
	harness.Must(t, err)
	t.Cleanup(sshd.Stop)
	// The arguments tell where the sockets of shared connections lie.
	harness.Must(t, lab.WriteProgram(at.Path("ssh"), fmt.Sprintf("#!/bin/sh\necho \"$*\" >>'%s'\nexec '%s/ssh' \"$@\"\n", at.Path("ssh.log"), sshd.ClientDir)))
	return &fileStore{at, sshd, [2]string{at.Path("src"), at.Data.Dir + "/dst"}, courses}
}

func (f *fileStore) Servers() (string, string) {
	addr := net.JoinHostPort(lab.Loopback, strconv.Itoa(f.sshd.Port))
	return addr, addr
}

func (f *fileStore) Layouts() int { return len(f.layouts) }

func (f *fileStore) Commands(layout int, via faults.Route) (finder, apply []string) {
	r := f.layouts[layout]
	far, proxies := faults.Target, [2]string{via.FinderTarget, via.ApplyTarget}
	if r.place == "pull" {
		far, proxies = faults.Source, [2]string{via.FinderSource, via.ApplySource}
	}
	arguments := func(engine, proxy string) []string {
		operands := []string{f.roots[faults.Source] + "/", f.roots[faults.Target] + "/"}
		flags := []string{"--engine=" + engine}
		if r.place == "local" {
			return append(flags, operands...)
		}
		operands[far] = lab.Loopback + ":" + operands[far]
		_, port, _ := net.SplitHostPort(proxy)
		flags = append(flags, "-e", f.site.Path("ssh")+" -p "+port)
		if engine != "rsync" {
			flags = append(flags, "--remote-bin", harness.Product.Bin+"/find-diff")
		}
		return append(flags, operands...)
	}
	return append([]string{"find-diff"}, arguments(r.finder, proxies[0])...), append([]string{"apply", "files"}, arguments(r.copier, proxies[1])...)
}

func (f *fileStore) Write(s faults.Side, changes faults.Items) (err error) {
	for key, version := range changes {
		dir := fmt.Sprintf("%s/d%02d", f.roots[s], key/faults.GroupSize)
		if version == faults.Absent {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, faults.ItemName(key))))
			_ = os.Remove(dir) // if it is empty
			continue
		}
		// Each version has a time of its own, or the size might not tell it from the last.
		draft, when := f.roots[s]+".draft", time.Unix(1e9+int64(version), 0)
		err = errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(draft, []byte(faults.Content(key, version)), 0o644),
			os.Chtimes(draft, when, when), os.Rename(draft, filepath.Join(dir, faults.ItemName(key))))
	}
	return err
}

func (f *fileStore) Read(s faults.Side) (faults.Items, error) {
	all := faults.Items{}
	return all, filepath.WalkDir(f.roots[s], func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all.Add(entry.Name(), string(text))
		return err
	})
}

func (f *fileStore) Crash(_ faults.Side, down func()) error {
	f.sshd.Kill()
	down()
	return f.sshd.Restart(context.Background())
}

func (f *fileStore) FillTarget() (func() error, error) { return f.site.Data.Fill() }

// Busy has nothing to add to the site's processes.
func (*fileStore) Busy() ([]string, error) { return nil, nil }

func (f *fileStore) Litter(s faults.Side) ([]string, error) {
	drafts, err := filepath.Glob(f.roots[s] + "/*/.*")
	return append(drafts, f.socketDirs()...), err
}

// ClearLitter leaves the copier's temporary files, which a rerun must clear.
func (f *fileStore) ClearLitter() (err error) {
	for _, dir := range f.socketDirs() {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return errors.Join(err, os.RemoveAll(f.site.Path("ssh.log")))
}

var socketDir = regexp.MustCompile(`/tmp/syncpipe-ssh-\d+`)

func (f *fileStore) socketDirs() (dirs []string) {
	log, _ := os.ReadFile(f.site.Path("ssh.log")) // there is none before the first run
	for _, dir := range socketDir.FindAllString(string(log), -1) {
		if _, err := os.Lstat(dir); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
