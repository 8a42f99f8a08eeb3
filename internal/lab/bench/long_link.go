package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"syncpipe/internal/lab"
)

const (
	longRoundTrip = 50 * time.Millisecond
	largeFile     = 1000 * megabyte
)

// pushContest copies the workspace's source to its target over a long link. Both our stages get the flags.
func pushContest(ctx context.Context, w *workspace, work string, flags ...string) (contest, error) {
	shell, r, err := w.farSide(ctx, longRoundTrip)
	if err != nil {
		return contest{}, err
	}
	source, target := w.dir+"/source/", w.dir+"/target/"
	operands := command{"-e", shell, source, lab.Loopback + ":" + target}
	c := copyContest(ctx, w, source, target, target)
	c.work = fmt.Sprintf("%s, over ssh at %d ms a round trip", work, longRoundTrip.Milliseconds())
	c.ours.pipeline = []command{
		slices.Concat(command{w.program("find-diff")}, flags, operands), w.batch(), slices.Concat(command{w.program("apply"), "files"}, flags, operands),
	}
	c.peers[0].pipeline = []command{slices.Concat(command{"rsync", "-a"}, operands)}
	c.sent = r.sent
	return c, nil
}

func farLarge(ctx context.Context, w *workspace) (contest, error) {
	size := w.scaled(largeFile)
	c, err := pushContest(ctx, w, fmt.Sprintf("copy one file of %s MB with `--remote-bin`", count(size/megabyte)), "--remote-bin", w.program("find-diff"))
	if err != nil {
		return c, err
	}
	c.peers[0].speedup, c.peers[0].aim, c.peers[0].once = 2, 4, true
	return c, writeNoise(w.dir+"/source/large", size)
}

func farDelta(ctx context.Context, w *workspace) (contest, error) {
	size, file := w.scaled(largeFile), w.dir+"/source/large"
	work := fmt.Sprintf("update one file of %s MB, 1%% of it rewritten in %d places, with `--remote-bin`", count(size/megabyte), rewrittenPlaces)
	c, err := pushContest(ctx, w, work, "--remote-bin", w.program("find-diff"))
	if err != nil {
		return c, err
	}
	c.peers[0].allowance, c.once = 1.5, true
	at := treeTime
	c.reset = func() error {
		defer settle()
		at = at.Add(time.Hour)
		return rewriteOnePercent(file, size, at)
	}
	if err := writeNoise(file, size); err != nil {
		return c, err
	}
	_, err = runPipeline(ctx, []command{{"cp", "-a", w.dir + "/source", w.dir + "/target"}}, 0)
	return c, err
}

const rewrittenPlaces = 100

func rewriteOnePercent(path string, size int, at time.Time) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	step := size / rewrittenPlaces
	noise := make([]byte, step/100)
	for place := 0; place < rewrittenPlaces && err == nil; place++ {
		_, _ = rand.Read(noise) // it never fails
		_, err = file.WriteAt(noise, int64(place*step))
	}
	return errors.Join(err, file.Close(), os.Chtimes(path, at, at))
}

func farSmall(ctx context.Context, w *workspace) (contest, error) {
	const dirs = 2
	c, err := pushContest(ctx, w, fmt.Sprintf("sync %d files, one of them changed, without `--remote-bin`", dirs*filesPerDir))
	if err != nil {
		return c, err
	}
	c.peers[0].speedup, c.peers[0].aim = 0.6, 0.9
	at := treeTime
	c.reset = func() error {
		at = at.Add(time.Hour)
		return writeFiles(w.dir+"/source", 1, 1, at)
	}
	return c, makeEqualTrees(ctx, w.dir, dirs)
}
