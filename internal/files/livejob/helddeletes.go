package livejob

import (
	"context"
	"sync"

	"syncpipe/internal/files"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/wire"
)

// heldDeletes keeps one look's deletes on mounts until the mount table has been read again.
// A file system that has gone seems to lack every path, and it may go at any moment of the look.
type heldDeletes struct {
	mounts sourceMounts
	// before is the reading from the start of the look, and after that from its end, or nil until one is needed.
	before, after map[string]mountState

	mu    sync.Mutex
	queue *scan.Queue
}

// holdDeletes must come before the scan, and close must follow.
func holdDeletes(ctx context.Context, mounts sourceMounts) *heldDeletes {
	return &heldDeletes{mounts: mounts, before: mounts.read(ctx), queue: scan.NewQueue()}
}

func (h *heldDeletes) close() { h.queue.Close() }

// concerns reports whether a record is a delete at or below a mount.
func (h *heldDeletes) concerns(record wire.File) bool {
	if record.Op != wire.Delete || len(h.before) == 0 {
		return false
	}
	for dir := string(record.Path); ; dir = files.Parent(dir) {
		if _, isMount := h.before[dir]; isMount || dir == files.Root {
			return isMount
		}
	}
}

func (h *heldDeletes) add(record wire.File) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.queue.Add(record)
}

// verdict must come after the scan. It returns a mount that keeps a path from being deleted, or else the zero state.
func (h *heldDeletes) verdict(ctx context.Context, entry string) (point string, state mountState) {
	if h.after == nil {
		h.after = h.mounts.read(ctx)
	}
	for dir := entry; ; dir = files.Parent(dir) {
		above := h.after[dir]
		if above.doubt != nil {
			return dir, above
		}
		if above.changed {
			point, state = dir, above
		}
		if dir == files.Root {
			return point, state
		}
	}
}
