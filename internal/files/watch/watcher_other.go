//go:build !linux

package watch

import "context"

// A Watcher sees nothing on this system, where kqueue would need an open descriptor for every file.
type Watcher struct{}

// Open tells the listener that no root is watched.
func Open(_ context.Context, roots []Root, listener Listener) (*Watcher, error) {
	for i := range roots {
		listener.Blind(i, ".", "files can be watched only on Linux, so the tree is compared repeatedly")
	}
	return &Watcher{}, nil
}

// Run waits until ctx ends.
func (*Watcher) Run(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

// CatchUp has nothing to wait for.
func (*Watcher) CatchUp(context.Context) error { return nil }

// ReadMounts knows of no mounts on this system.
func ReadMounts(Root, Mounts) (Mounts, error) { return Mounts{}, nil }
