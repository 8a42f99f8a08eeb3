package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"syncpipe/internal/lab/fusefs"
	"syncpipe/internal/lab/tree"
)

var fileRows = []row{
	{name: "scan", memoryLimit: 64 * megabyte, prepare: localScan},
	{name: "scan-hax", memoryLimit: 64 * megabyte, prepare: fullScan},
	{name: "slow-scan", memoryLimit: 64 * megabyte, prepare: slowScan},
	{name: "sync-1pc", memoryLimit: 64 * megabyte, prepare: syncFew},
	{name: "first-copy", memoryLimit: 64 * megabyte, prepare: firstCopy},
	{name: "large-copy", memoryLimit: 64 * megabyte, prepare: largeCopy},
	{name: "slow-copy", memoryLimit: 64 * megabyte, prepare: slowCopy},
	{name: "batch", memoryLimit: 64 * megabyte, prepare: batchBesideCat},
	{name: "scale-files", memoryLimit: 64 * megabyte, prepare: scaleFiles(false)},
	{name: "scale-flat", memoryLimit: 64 * megabyte, prepare: scaleFiles(true)},
}

const (
	filesPerDir = 50
	dirsPerDir  = 100
)

var treeTime = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func localScan(ctx context.Context, w *workspace) (contest, error) {
	dirs := w.scaled(6000)
	if err := makeEqualTrees(ctx, w.dir, dirs); err != nil {
		return contest{}, err
	}
	work := fmt.Sprintf("scan %s unchanged files in %s directories", count(dirs*filesPerDir), count(dirs))
	c, err := scanContest(ctx, w, w.dir, work, 2, "")
	if err == nil {
		c.peers[0].aim = 2.5
	}
	return c, err
}

func fullScan(ctx context.Context, w *workspace) (contest, error) {
	dirs := w.scaled(6000)
	if err := makeEqualTrees(ctx, w.dir, dirs); err != nil {
		return contest{}, err
	}
	for _, side := range []string{"source", "target"} {
		for d := range dirs {
			if err := addLinkAndAttributes(filepath.Join(w.dir, side, dirName(d))); err != nil {
				return contest{}, err
			}
		}
	}
	settle()
	work := fmt.Sprintf("scan %s unchanged files with `-HAX`; 4%% are hard links, 10%% have an ACL and 10%% an attribute", count(dirs*filesPerDir))
	c, err := scanContest(ctx, w, w.dir, work, 1.6, "HAX")
	if err == nil {
		c.peers[0].aim = 2
	}
	return c, err
}

// addLinkAndAttributes changes a directory that fillDir has made.
func addLinkAndAttributes(dir string) error {
	file := func(n int) string { return filepath.Join(dir, fileName(n)) }
	err := errors.Join(os.Remove(file(1)), os.Link(file(0), file(1)), os.Chtimes(dir, treeTime, treeTime))
	for f := 2; f < filesPerDir; f += 10 {
		err = errors.Join(err,
			unix.Setxattr(file(f), tree.AccessACL, []byte(tree.ACL(1, 1, 4)), 0),
			unix.Setxattr(file(f+1), "user.origin", []byte(fileName(f)), 0))
	}
	return err
}

// slowStorage returns a folder, and a mount that shows it at 1 ms a call.
func (w *workspace) slowStorage() (disk, slow string, err error) {
	disk, slow = filepath.Join(w.dir, "disk"), filepath.Join(w.dir, "slow")
	if err := errors.Join(os.Mkdir(disk, 0o755), os.Mkdir(slow, 0o755)); err != nil {
		return "", "", err
	}
	unmount, err := fusefs.Mount(disk, slow, fusefs.Options{Delay: time.Millisecond})
	if err == nil {
		w.onClose(unmount)
	}
	return disk, slow, err
}

func slowScan(ctx context.Context, w *workspace) (contest, error) {
	disk, slow, err := w.slowStorage()
	if err != nil {
		return contest{}, err
	}
	dirs := w.scaled(200)
	if err := makeEqualTrees(ctx, disk, dirs); err != nil {
		return contest{}, err
	}
	work := fmt.Sprintf("scan %s unchanged files, both sides at 1 ms a call", count(dirs*filesPerDir))
	c, err := scanContest(ctx, w, slow, work, 20, "")
	if err != nil {
		return contest{}, err
	}
	c.peers[0].aim, c.peers[0].once = 40, true
	for _, checkers := range []string{"64", "8"} { // the second is its default
		c.peers = append(c.peers, contender{
			name: "rclone sync -n --checkers " + checkers, version: command{"rclone", "version"}, once: checkers == "8",
			pipeline: []command{{"rclone", "sync", "-n", "--config=/dev/null", "--log-file=/dev/stdout", "--stats=0", "--checkers", checkers, slow + "/source", slow + "/target"}},
			check: func(stdout []byte) error {
				if bytes.Contains(stdout, []byte("Skipped")) {
					return printsNothing(stdout)
				}
				return nil
			},
		})
	}
	c.peers[1].speedup, c.peers[1].aim = 2, 4
	return c, nil
}

// scanContest compares the equal trees under root. letters are short options that both find-diff and rsync take.
func scanContest(ctx context.Context, w *workspace, root, work string, speedup float64, letters string) (contest, error) {
	source, target := filepath.Join(root, "source")+"/", filepath.Join(root, "target")+"/"
	ours := w.findDiff(source, target)
	if letters != "" {
		ours = append(ours, "-"+letters)
	}
	c := contest{
		work: work,
		ours: contender{name: "find-diff", pipeline: []command{ours}},
		peers: []contender{{
			name: "rsync -ani" + letters, pipeline: []command{{"rsync", "-ani" + letters, source, target}},
			speedup: speedup, version: command{"rsync", "--version"},
		}},
		check: printsNothing,
	}

	return c, notices(ctx, c.ours, target)
}

// notices plants a difference for a moment. Silence is the right answer for equal
// trees, but also that of a scan that looks at nothing.
func notices(ctx context.Context, who contender, target string) error {
	planted := filepath.Join(dirName(0), fileName(filesPerDir-1))
	if err := os.Chtimes(target+planted, treeTime, treeTime.Add(time.Hour)); err != nil {
		return err
	}
	got, err := runPipeline(ctx, who.pipeline, who.status)
	if err != nil {
		return err
	} else if bytes.Count(got.stdout, []byte("\n")) != 1 || !bytes.Contains(got.stdout, []byte(planted)) {
		return fmt.Errorf("%s printed %.200q, want one line on %s", who.name, got.stdout, planted)
	}
	return os.Chtimes(target+planted, treeTime, treeTime)
}

// makeEqualTrees makes root/source and root/target, each with dirs directories of files.
func makeEqualTrees(ctx context.Context, root string, dirs int) error {
	for _, side := range []string{"source", "target"} {
		for d := range dirs {
			if err := errors.Join(ctx.Err(), fillDir(filepath.Join(root, side, dirName(d)))); err != nil {
				return err
			}
		}
	}
	settle()
	return nil
}

func fillDir(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for f := range filesPerDir {
		// A scan reads no content, and empty files spare gigabytes of disk.
		path := filepath.Join(dir, fileName(f))
		if err := errors.Join(os.WriteFile(path, nil, 0o644), os.Chtimes(path, treeTime, treeTime)); err != nil {
			return err
		}
	}
	for _, changed := range []string{dir, filepath.Dir(dir), filepath.Dir(filepath.Dir(dir))} {
		if err := os.Chtimes(changed, treeTime, treeTime); err != nil {
			return err
		}
	}
	return nil
}

func dirName(n int) string { return fmt.Sprintf("group%03d/dir%02d", n/dirsPerDir, n%dirsPerDir) }

func fileName(n int) string { return fmt.Sprintf("file%02d.dat", n) }

func count(n int) string { return humanize.Comma(int64(n)) }
