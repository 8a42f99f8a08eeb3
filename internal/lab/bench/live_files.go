package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// lsyncdConfig asks for the shortest delay, and for what rsync -a --delete does.
const lsyncdConfig = `settings { nodaemon = true }
sync { default.rsync, source = %q, target = %q, delay = 0, rsync = { archive = true } }
`

// liveTrees is a store of files. New ones go into the directories that are there.
type liveTrees struct {
	source, target string
	dirs           int
}

func liveFiles(ctx context.Context, w *workspace, divisor int) (liveSet, error) {
	root := filepath.Join(w.dir, "trees")
	w.onClose(func() error { return os.RemoveAll(root) })
	trees := liveTrees{source: root + "/source/", target: root + "/target/", dirs: w.liveSize(300_000, divisor) / filesPerDir}
	config := filepath.Join(w.dir, "lsyncd.lua")
	return liveSet{
			store: trees, size: trees.dirs * filesPerDir, things: "files",
			finder: w.findDiff(trees.source, trees.target), apply: command{w.program("apply"), "files", "--delete", trees.source, trees.target},
			peer: &contender{
				name: "lsyncd, delay 0", pipeline: []command{{"lsyncd", "-log", "scarce", config}}, status: 130, version: command{"sh", "-c", "echo lsyncd $(lsyncd -version)"},
				// It doesn't follow the times of directories.
				check: func([]byte) error {
					return sameTrees(ctx, trees.source, trees.target, "--checksum", "--omit-dir-times")
				},
			},
		}, errors.Join(
			makeEqualTrees(ctx, root, trees.dirs),
			os.WriteFile(config, fmt.Appendf(nil, lsyncdConfig, trees.source, trees.target), 0o600),
		)
}

func (t liveTrees) path(item int) string {
	return filepath.Join(dirName(item%t.dirs), fileName(item/t.dirs))
}

// versionedContent varies in length, or lsyncd would miss a second change within a second.
func versionedContent(version int) []byte {
	line := fmt.Appendf(nil, "%015d\n", version)
	return bytes.Repeat(line, fileBytes/len(line)-version%64)
}

func (t liveTrees) write(_ context.Context, changes []change) (err error) {
	for _, c := range changes {
		if path := t.source + t.path(c.item); c.op == opDelete {
			err = os.Remove(path)
		} else {
			err = os.WriteFile(path, versionedContent(c.version), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t liveTrees) versions(_ context.Context, items []int) (map[int]int, error) {
	versions := map[int]int{}
	for _, item := range items {
		content, err := os.ReadFile(t.target + t.path(item))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		versions[item] = item // unless it is the whole of a later version
		line, _, _ := bytes.Cut(content, []byte("\n"))
		if version, err := strconv.Atoi(string(line)); err == nil && bytes.Equal(content, versionedContent(version)) {
			versions[item] = version
		}
	}
	return versions, nil
}

func (t liveTrees) same(ctx context.Context) error {
	return sameTrees(ctx, t.source, t.target, "--checksum")
}
