package fusefs

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// caseBlind swaps each name for the spelling that the backing directory already has. Calls that
// create need no swap: the kernel looks the name up first, and so finds a clash by itself.
type caseBlind struct {
	fuse.RawFileSystem
	backing string

	mu   sync.Mutex
	dirs map[uint64]*fs.Inode // by the kernel's node id
}

func newCaseBlind(raw fuse.RawFileSystem, backing string, root *fs.Inode) *caseBlind {
	return &caseBlind{RawFileSystem: raw, backing: backing, dirs: map[uint64]*fs.Inode{fuse.FUSE_ROOT_ID: root}}
}

func (c *caseBlind) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	name = c.spelling(in.NodeId, name)
	status := c.RawFileSystem.Lookup(cancel, in, name, out)
	if status.Ok() && out.IsDir() {
		c.remember(in.NodeId, name, out.NodeId)
	}
	return status
}

func (c *caseBlind) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	status := c.RawFileSystem.Mkdir(cancel, in, name, out)
	if status.Ok() {
		c.remember(in.NodeId, name, out.NodeId)
	}
	return status
}

func (c *caseBlind) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return c.RawFileSystem.Unlink(cancel, in, c.spelling(in.NodeId, name))
}

func (c *caseBlind) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return c.RawFileSystem.Rmdir(cancel, in, c.spelling(in.NodeId, name))
}

func (c *caseBlind) Rename(cancel <-chan struct{}, in *fuse.RenameIn, from, to string) fuse.Status {
	return c.RawFileSystem.Rename(cancel, in, c.spelling(in.NodeId, from), c.spelling(in.Newdir, to))
}

func (c *caseBlind) remember(parentID uint64, name string, id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if parent := c.dirs[parentID]; parent != nil {
		c.dirs[id] = parent.GetChild(name)
	}
}

// spelling returns the entry of a directory that equals name in any case, or else name itself.
func (c *caseBlind) spelling(dirID uint64, name string) string {
	c.mu.Lock()
	dir := c.dirs[dirID]
	c.mu.Unlock()
	if dir == nil {
		return name
	}
	// If the directory can't be read, the call that follows reports why.
	entries, _ := os.ReadDir(filepath.Join(c.backing, dir.Path(nil)))
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return entry.Name()
		}
	}
	return name
}
