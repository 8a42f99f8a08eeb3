package fusefs

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// slow delays the calls that cost a network file system a round trip. It wraps the raw protocol
// because no lock is held there, so the waits overlap.
type slow struct {
	fuse.RawFileSystem
	delay time.Duration
}

func (s slow) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Lookup(cancel, in, name, out)
}

func (s slow) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.GetAttr(cancel, in, out)
}

func (s slow) Statx(cancel <-chan struct{}, in *fuse.StatxIn, out *fuse.StatxOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Statx(cancel, in, out)
}

func (s slow) SetAttr(cancel <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.SetAttr(cancel, in, out)
}

func (s slow) Mknod(cancel <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Mknod(cancel, in, name, out)
}

func (s slow) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Mkdir(cancel, in, name, out)
}

func (s slow) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Unlink(cancel, in, name)
}

func (s slow) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Rmdir(cancel, in, name)
}

func (s slow) Rename(cancel <-chan struct{}, in *fuse.RenameIn, from, to string) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Rename(cancel, in, from, to)
}

func (s slow) Link(cancel <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Link(cancel, in, name, out)
}

func (s slow) Symlink(cancel <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Symlink(cancel, in, target, name, out)
}

func (s slow) Readlink(cancel <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	time.Sleep(s.delay)
	return s.RawFileSystem.Readlink(cancel, in)
}

func (s slow) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Create(cancel, in, name, out)
}

func (s slow) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Open(cancel, in, out)
}

func (s slow) Read(cancel <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	time.Sleep(s.delay)
	return s.RawFileSystem.Read(cancel, in, buf)
}

func (s slow) Write(cancel <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	time.Sleep(s.delay)
	return s.RawFileSystem.Write(cancel, in, data)
}

func (s slow) Fsync(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.Fsync(cancel, in)
}

func (s slow) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.OpenDir(cancel, in, out)
}

func (s slow) ReadDir(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	time.Sleep(s.delay)
	return s.RawFileSystem.ReadDir(cancel, in, out)
}
