// Package fusefs shows a local directory as slow or case-blind storage, for tests and benchmarks.
package fusefs

import (
	"fmt"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// Options say how the mount differs from the directory behind it.
type Options struct {
	// Delay is added to each call. Calls wait side by side, as they do on a network file system.
	Delay time.Duration
	// CaseBlind makes names match in any case. An entry keeps the spelling that it was created with.
	CaseBlind bool
}

// Mount serves backing, writable, at mountpoint until unmount is called. The kernel caches no
// names or attributes, so every call pays the delay and changes to backing show at once.
//
// The calling process is the server. It must not start a child whose working directory is in the
// mount: the fork would wait for a request that the forking process may be unable to answer.
func Mount(backing, mountpoint string, opts Options) (unmount func() error, err error) {
	root, err := fs.NewLoopbackRoot(backing)
	if err != nil {
		return nil, fmt.Errorf("mount %s: %w", backing, err)
	}
	var uncached time.Duration
	config := &fs.Options{
		EntryTimeout:    &uncached,
		AttrTimeout:     &uncached,
		NegativeTimeout: &uncached,
		NullPermissions: true,
		MountOptions: fuse.MountOptions{
			FsName:      backing,
			Name:        "syncpipe",
			DirectMount: true, // root then needs no fusermount; others fall back to it
			// Each of these is a way round the wrappers below.
			DisableReadDirPlus:   true,
			DisableSplice:        true,
			DisabledCapabilities: fuse.CAP_PASSTHROUGH,
		},
	}

	raw := fs.NewNodeFS(root, config)
	if opts.CaseBlind {
		raw = newCaseBlind(raw, backing, root.EmbeddedInode())
	}
	if opts.Delay > 0 {
		raw = slow{raw, opts.Delay}
	}
	server, err := fuse.NewServer(raw, mountpoint, &config.MountOptions)
	if err != nil {
		return nil, fmt.Errorf("mount FUSE at %s: %w", mountpoint, err)
	}
	go server.Serve() // Unmount waits for it
	if err := server.WaitMount(); err != nil {
		_ = server.Unmount()
		return nil, fmt.Errorf("mount FUSE at %s: %w", mountpoint, err)
	}
	return server.Unmount, nil
}
