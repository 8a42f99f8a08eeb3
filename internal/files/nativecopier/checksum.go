package nativecopier

import (
	"context"

	"syncpipe/internal/files/copyside"
	"syncpipe/internal/files/disk"
	"syncpipe/internal/wire"
)

// compareContents marks the items whose content the target has already.
func (call *copyCall) compareContents(ctx context.Context, items []disk.Item) error {
	var regular []*disk.Item
	inTarget := call.put(copyside.SumCopies, nil)
	for i := range items {
		if items[i].Entry.Type() == wire.Regular {
			regular = append(regular, &items[i])
			inTarget.Files = append(inTarget.Files, items[i].File())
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
		regular[i].SameContent = originals.Checksums[n] == copies.Checksums[i]
	}
	return nil
}
