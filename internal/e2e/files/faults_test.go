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
	faults.Run(t, faults.Kind{Number: 0, Open: openFiles})
}

// fileStore is two trees, either of which may be reached through sshd.
type fileStore struct {
	site  *faults.Site
	sshd  *lab.SSHD
	roots [2]string
}

func openFiles(t *testing.T, at *faults.Site) faults.Store {
	_, err := lab.FindSSHD()
	harness.SkipOn(t, err)
	sshd, err := lab.StartSSHD(context.Background(), at.Path("sshd"), lab.Self())
	harness.Must(t, err)
	t.Cleanup(sshd.Stop)
	// The arguments tell where the sockets of shared connections lie.
	harness.Must(t, lab.WriteProgram(at.Path("ssh"), fmt.Sprintf("#!/bin/sh\necho \"$*\" >>'%s'\nexec '%s/ssh' \"$@\"\n", at.Path("ssh.log"), sshd.ClientDir)))
	return &fileStore{at, sshd, [2]string{at.Path("src"), at.Data.Dir + "/dst"}}
}

func (f *fileStore) Servers() (string, string) {
	addr := net.JoinHostPort(lab.Loopback, strconv.Itoa(f.sshd.Port))
	return addr, addr
}

// Layouts are push and pull, each with rsync and with the walker as the finder.
func (*fileStore) Layouts() int { return 4 }

func (f *fileStore) Commands(layout int, via faults.Route) (finder, apply []string) {
	far, proxies := faults.Target, [2]string{via.FinderTarget, via.ApplyTarget}
	if layout%2 == 1 {
		far, proxies = faults.Source, [2]string{via.FinderSource, via.ApplySource}
	}
	operands := []string{f.roots[faults.Source] + "/", f.roots[faults.Target] + "/"}
	operands[far] = lab.Loopback + ":" + operands[far]
	through := func(proxy string) []string {
		_, port, _ := net.SplitHostPort(proxy)
		return append([]string{"-e", f.site.Path("ssh") + " -p " + port}, operands...)
	}
	if finder = append([]string{"find-diff"}, through(proxies[0])...); layout >= 2 {
		finder = append(finder, "--remote-bin", harness.Product.Bin+"/find-diff")
	}
	return finder, append([]string{"apply", "files"}, through(proxies[1])...)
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

// ClearLitter leaves rsync's temporary files, which a rerun must clear.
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
