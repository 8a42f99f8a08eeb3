package nativecopier

import (
	"context"
	"slices"

	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/wire"
)

// compareContents marks the items whose content the target has already.
func (call *copyCall) compareContents(ctx context.Context, items []disk.Item) error {
	inGroups, err := call.copier.LookInTarget(ctx, linkedPaths(items))
	if err != nil {
		return err
	}
	// Like rsync, it goes by the first of a file's names that the target has.
	isPresent := func(path string) bool { return inGroups[path].State == repair.Present }
	var regular []*disk.Item
	inTarget := call.put(copyside.SumCopies, nil)
	for i := range items {
		if items[i].Entry.Type() == wire.Regular {
			regular = append(regular, &items[i])
			file := items[i].File()
			file.Path = items[i].Paths[max(0, slices.IndexFunc(items[i].Paths, isPresent))]
			inTarget.Files = append(inTarget.Files, file)
		}
	}
	copies, err := call.copier.target.Ask(ctx, inTarget)
	if err != nil {
		return err
	}
	var candidates []int // of regular
	inSource := call.newRequest(copyside.SumFiles)
	for i, item := range regular {
		if copies.Checksums[i].Known {
			candidates = append(candidates, i)
			inSource.Files = append(inSource.Files, item.File())
		}
	}
	originals, err := call.copier.source.Ask(ctx, inSource)
	if err != nil {
		return err
	}
	for n, i := range candidates {
		if originals.Checksums[n] == copies.Checksums[i] {
			regular[i].SameContentAt = inTarget.Files[i].Path
		}
	}
	return nil
}

// linkedPaths returns the paths of the items that have several.
func linkedPaths(items []disk.Item) []string {
	var paths []string
	for i := range items {
		if len(items[i].Paths) > 1 {
			paths = append(paths, items[i].Paths...)
		}
	}
	return paths
}
