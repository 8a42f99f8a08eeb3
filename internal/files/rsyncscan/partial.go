package rsyncscan

import (
	"context"

	"syncpipe/internal/files/rsync"
)

// PartialBytes returns the size of rsync's temporary files in a directory of the target.
// It is 0 if that can't be listed, as in a module that may only be written. It must not be called during a scan.
func (e *Engine) PartialBytes(ctx context.Context, dir string) (bytes int64) {
	call := rsync.Call{
		Args: []string{"-nd", "--filter=+ .*.??????", "--filter=- *"}, From: e.options.Job.Target.Join(dir).Dir(), To: e.client.Empty(),
		Item: func(item rsync.Item) error {
			bytes += item.Size
			return nil
		},
	}
	_ = e.client.Run(ctx, call) // the scan reports what is wrong with the target
	return bytes
}
