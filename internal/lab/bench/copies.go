package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// fileBytes is the size of a file that is to be copied.
const fileBytes = 4096

func (w *workspace) findDiff(source, target string) command {
	return command{w.program("find-diff"), source, target}
}

// copyContest is judged by rsync, on the target's own disk if that is behind a mount.
func copyContest(ctx context.Context, w *workspace, source, target, onDisk string) contest {
	return contest{
		ours: contender{name: "the pipeline", pipeline: []command{
			w.findDiff(source, target), w.batch(), {w.program("apply"), "files", source, target},
		}},
		peers: []contender{{name: "rsync -a", pipeline: []command{{"rsync", "-a", source, target}}, version: command{"rsync", "--version"}}},
		reset: func() error { defer settle(); return os.RemoveAll(onDisk) },
		check: func([]byte) error { return sameTrees(ctx, source, onDisk, "--checksum") },
	}
}

func sameTrees(ctx context.Context, source, target string, options ...string) error {
	got, err := runPipeline(ctx, []command{slices.Concat(command{"rsync", "-ani", "--delete"}, options, command{source, target})}, 0)
	if err == nil && len(got.stdout) > 0 {
		err = fmt.Errorf("the trees still differ: %.200q", got.stdout)
	}
	return err
}

// settle keeps write-back from competing with the next run.
func settle() {
	syscall.Sync() //nolint:errcheck,nolintlint // it returns an error only on macOS
}

// writeFiles gives every step-th file of a tree its content, and a time.
func writeFiles(root string, files, step int, at time.Time) error {
	for n := 0; n < files; n += step {
		path := filepath.Join(root, dirName(n/filesPerDir), fileName(n%filesPerDir))
		content := bytes.Repeat(fmt.Appendf(nil, "%016x", at.Unix()+int64(n)), fileBytes/16)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644), os.Chtimes(path, at, at)); err != nil {
			return err
		}
	}
	settle()
	return nil
}

func syncFew(ctx context.Context, w *workspace) (contest, error) {
	dirs, source, target := w.scaled(6000), w.dir+"/source/", w.dir+"/target/"
	c := copyContest(ctx, w, source, target, target)
	c.work = fmt.Sprintf("sync %s files, 1%% of them changed to %d B", count(dirs*filesPerDir), fileBytes)
	c.peers[0].speedup, c.peers[0].aim = 2, 2.5
	for i, options := range [...]command{{}, {"-n", "4", "-f", "20000"}} {
		peer := contender{name: strings.Join(append(command{"fpsync"}, options...), " "), once: true, version: command{"sh", "-c", "fpsync -h | cut -d' ' -f1,2"}}
		peer.pipeline = []command{slices.Concat(command{"fpsync", "-t", w.dir + "/fpsync" + strconv.Itoa(i)}, options, command{source, target})}
		// fpsync leaves the times of directories wrong.
		peer.check = func([]byte) error { return sameTrees(ctx, source, target, "--checksum", "--omit-dir-times") }
		if len(options) == 0 {
			peer.speedup, peer.aim = 10, 20
		}
		c.peers = append(c.peers, peer)
	}
	at := treeTime
	c.reset = func() error {
		at = at.Add(time.Hour)
		return writeFiles(source, dirs*filesPerDir, 100, at)
	}
	return c, makeEqualTrees(ctx, w.dir, dirs)
}

func firstCopy(ctx context.Context, w *workspace) (contest, error) {
	files, source, target := w.scaled(30_000), w.dir+"/source/", w.dir+"/target/"
	c := copyContest(ctx, w, source, target, target)
	c.work = fmt.Sprintf("first copy of %s files of %d B", count(files), fileBytes)
	c.peers[0].speedup, c.peers[0].aim = 2.2, 3
	c.peers = append(c.peers, contender{name: "cp -a", pipeline: []command{{"cp", "-a", source + ".", target}}, speedup: 1})
	return c, writeFiles(source, files, 1, treeTime)
}

func largeCopy(ctx context.Context, w *workspace) (contest, error) {
	const files = 4
	size, source, target := w.scaled(256*megabyte), w.dir+"/source/", w.dir+"/target/"
	c := copyContest(ctx, w, source, target, target)
	c.work = fmt.Sprintf("first copy of %d files of %s MB", files, count(size/megabyte))
	c.peers[0].speedup, c.peers[0].aim = 2.3, 4
	for n := range files {
		if err := writeNoise(source+fileName(n), size); err != nil {
			return c, err
		}
	}
	settle()
	return c, nil
}

// writeNoise makes a file that can't be compressed, and its directory.
func writeNoise(path string, size int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, int64(size))
	return errors.Join(err, file.Close(), os.Chtimes(path, treeTime, treeTime))
}

func slowCopy(ctx context.Context, w *workspace) (contest, error) {
	disk, slow, err := w.slowStorage()
	if err != nil {
		return contest{}, err
	}
	files, source := w.scaled(16_000), w.dir+"/source/"
	c := copyContest(ctx, w, source, slow+"/target/", disk+"/target/")
	c.work = fmt.Sprintf("first copy of %s files of %d B onto storage at 1 ms a call", count(files), fileBytes)
	c.peers[0].speedup, c.peers[0].aim, c.peers[0].once = 20, 40, true
	c.peers = append(c.peers, contender{name: "rsync -a --inplace", pipeline: []command{{"rsync", "-a", "--inplace", source, slow + "/target/"}}, once: true})
	return c, writeFiles(source, files, 1, treeTime)
}
