//go:build linux

package faults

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

	"syncpipe/internal/lab"
)

// fileStore is two trees, either of which may be reached through sshd.
type fileStore struct {
	site  *site
	sshd  *lab.SSHD
	roots [2]string
}

func openFiles(t *testing.T, at *site) store {
	_, err := lab.FindSSHD()
	skipOn(t, err)
	sshd, err := lab.StartSSHD(context.Background(), at.path("sshd"), lab.Self())
	must(t, err)
	t.Cleanup(sshd.Stop)
	// The arguments tell where the sockets of shared connections lie.
	must(t, lab.WriteProgram(at.path("ssh"), fmt.Sprintf("#!/bin/sh\necho \"$*\" >>'%s'\nexec '%s/ssh' \"$@\"\n", at.path("ssh.log"), sshd.ClientDir)))
	return &fileStore{at, sshd, [2]string{at.path("src"), at.data.dir + "/dst"}}
}

func (f *fileStore) servers() (string, string) {
	addr := net.JoinHostPort(lab.Loopback, strconv.Itoa(f.sshd.Port))
	return addr, addr
}

// layouts are push and pull, each with rsync and with the walker as the finder.
func (*fileStore) layouts() int { return 4 }

func (f *fileStore) commands(layout int, via route) (finder, apply []string) {
	far, proxies := target, [2]string{via.finderTarget, via.applyTarget}
	if layout%2 == 1 {
		far, proxies = source, [2]string{via.finderSource, via.applySource}
	}
	operands := []string{f.roots[source] + "/", f.roots[target] + "/"}
	operands[far] = lab.Loopback + ":" + operands[far]
	through := func(proxy string) []string {
		_, port, _ := net.SplitHostPort(proxy)
		return append([]string{"-e", f.site.path("ssh") + " -p " + port}, operands...)
	}
	if finder = append([]string{"find-diff"}, through(proxies[0])...); layout >= 2 {
		finder = append(finder, "--remote-bin", product.Bin+"/find-diff")
	}
	return finder, append([]string{"apply", "files"}, through(proxies[1])...)
}

func (f *fileStore) write(s side, changes items) (err error) {
	for key, version := range changes {
		dir := fmt.Sprintf("%s/d%02d", f.roots[s], key/groupSize)
		if version == absent {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name(key))))
			_ = os.Remove(dir) // if it is empty
			continue
		}
		// Each version has a time of its own, or the size might not tell it from the last.
		draft, when := f.roots[s]+".draft", time.Unix(1e9+int64(version), 0)
		err = errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(draft, []byte(content(key, version)), 0o644),
			os.Chtimes(draft, when, when), os.Rename(draft, filepath.Join(dir, name(key))))
	}
	return err
}

func (f *fileStore) read(s side) (items, error) {
	all := items{}
	return all, filepath.WalkDir(f.roots[s], func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all.add(entry.Name(), string(text))
		return err
	})
}

func (f *fileStore) crash(_ side, down func()) error {
	f.sshd.Kill()
	down()
	return f.sshd.Restart(context.Background())
}

func (f *fileStore) fillTarget() (func() error, error) { return f.site.data.fill() }

// busy has nothing to add to the site's processes.
func (*fileStore) busy() ([]string, error) { return nil, nil }

func (f *fileStore) litter(s side) ([]string, error) {
	drafts, err := filepath.Glob(f.roots[s] + "/*/.*")
	return append(drafts, f.socketDirs()...), err
}

// clearLitter leaves rsync's temporary files, which a rerun must clear.
func (f *fileStore) clearLitter() (err error) {
	for _, dir := range f.socketDirs() {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return errors.Join(err, os.RemoveAll(f.site.path("ssh.log")))
}

var socketDir = regexp.MustCompile(`/tmp/syncpipe-ssh-\d+`)

func (f *fileStore) socketDirs() (dirs []string) {
	log, _ := os.ReadFile(f.site.path("ssh.log")) // there is none before the first run
	for _, dir := range socketDir.FindAllString(string(log), -1) {
		if _, err := os.Lstat(dir); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
