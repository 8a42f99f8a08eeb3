package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

func scaleFiles(flat bool) func(context.Context, *workspace) (contest, error) {
	return func(ctx context.Context, w *workspace) (contest, error) {
		size, things := w.scaled(300_000), "empty files"
		name := func(n int) string { return filepath.Join(dirName(n/filesPerDir), fileName(n%filesPerDir)) }
		if flat {
			size, things, name = w.scaled(100_000), "empty files in one directory", fileName
		}
		var sets [2]dataset
		for i, size := range [...]int{size, 10 * size} {
			source, target := fmt.Sprintf("%s/source%d/", w.dir, i), fmt.Sprintf("%s/target%d/", w.dir, i)
			each := func(do func(path string) error) error {
				defer settle()
				var workers errgroup.Group
				for half := range 2 {
					workers.Go(func() (err error) {
						for n := half * size / 2; n < (half+1)*size/2 && err == nil; n++ {
							err = errors.Join(ctx.Err(), do(source+name(n)))
						}
						return err
					})
				}
				return workers.Wait()
			}
			sets[i] = dataset{
				size: size, finder: append(w.findDiff(source, target), "--allow-empty-source"), apply: command{w.program("apply"), "files", source, target},
				copied: func() error { defer settle(); return sameTrees(ctx, source, target) },
				spoil:  func() error { return each(func(path string) error { return os.Chmod(path, 0o600) }) },
				empty: func() error {
					return errors.Join(os.Rename(source, filepath.Clean(source)+".away"), os.Mkdir(source, 0o755))
				},
			}
			if leaves := (size-1)/filesPerDir + 1; !flat {
				sets[i].dirs = leaves + (leaves-1)/dirsPerDir + 1
			}
			err := each(func(path string) error {
				return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
			})
			if err != nil {
				return contest{}, err
			}
		}
		return scaleContests(w, things, sets[0], sets[1]), nil
	}
}
