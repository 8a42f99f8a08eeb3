package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/repair"
	"syncpipe/internal/files/tree"
)

// An Item is an entry of a source, with all the names that it is to have in the target.
type Item struct {
	Paths []string
	Entry Entry
	// SameContentAt is a path at which checksums have shown the target to have the file's content.
	SameContentAt string
	// Followed is the Following of a repair.CopyRequest.
	Followed bool
}

// File returns the item as one to read.
func (i *Item) File() File { return File{i.Paths[0], i.Entry.Version, i.Followed} }

// FilesOf returns the File of each item.
func FilesOf(items []Item) []File {
	all := make([]File, len(items))
	for i := range items {
		all[i] = items[i].File()
	}
	return all
}

func firstPaths(items []Item) []string {
	paths := make([]string, len(items))
	for i := range items {
		paths[i] = items[i].Paths[0]
	}
	return paths
}

// A Delivery is items for the target. Its switches are those of a repair.CopyRequest.
type Delivery struct {
	Items                           []Item
	Checksum, Nanoseconds, LoneFile bool
	// SoleSource says that no other source can have put something else in the place of a directory.
	SoleSource bool
}

// A Content is where Put takes the bytes of regular files from. At most one of its ways is set.
// With none, such a file gets the status NeedsContent.
type Content struct {
	// Local is a source on this machine.
	Local *LocalContent
	// Inline says that Data is the contents of all the items, one after another.
	Inline bool
	Data   []byte
	// Assembled is the sum of the one item, whose ranges have all been written.
	Assembled *Sum
}

// NeedsContent is the status of a file that the target lacks, or has in another version.
const NeedsContent repair.Status = -1

// Put makes the target have each item. A directory gets its attributes only from SetDirs.
func (t *Target) Put(ctx context.Context, delivery Delivery, content Content) ([]Outcome, error) {
	items := delivery.Items
	offsets := make([]int64, len(items)+1)
	for i := range items {
		offsets[i+1] = offsets[i] + items[i].Entry.Size
	}
	outcomes := make([]Outcome, len(items))
	var full atomic.Pointer[Outcome] // once there is no room, each further file would only fill the target again
	err := t.pool.run(ctx, firstPaths(items), func(addWorker func()) worker {
		p := &putter{writer: t.newWriter(delivery.LoneFile), target: t, delivery: &delivery}
		w := worker{close: p.writer.close, do: func(i int) {
			if failure := full.Load(); failure != nil {
				outcomes[i] = *failure
				return
			}
			p.linkAbove = ""
			outcomes[i] = p.put(i)
			outcomes[i].LinkInTarget = p.linkAbove
			if outcomes[i].IsFull() {
				full.Store(&outcomes[i])
			}
		}}
		switch {
		case content.Local != nil:
			from := content.Local.Source.newCursor()
			w.close = func() { p.writer.close(); from.close() }
			p.write = func(i int, at node, replaces bool) error {
				return content.Local.copyFile(ctx, from, p.writer, &items[i], at, replaces, addWorker)
			}
		case content.Inline:
			p.write = func(i int, at node, replaces bool) error {
				entry := &items[i].Entry
				return p.writer.writeFile(at, replaces, entry, func(fd int) error { return t.writeWhole(fd, content.Data[offsets[i]:offsets[i+1]], entry) })
			}
		case content.Assembled != nil:
			p.write = func(i int, at node, _ bool) error {
				return p.writer.publishAssembled(ctx, at, &items[i].Entry, *content.Assembled)
			}
		}
		return w
	})
	if err != nil || !t.transfer.Fsync {
		return outcomes, err
	}
	var paths []string
	for _, item := range items {
		paths = append(paths, item.Paths...)
	}
	return outcomes, t.syncDirs(ctx, t.newWriter(delivery.LoneFile).cursor.root, files.AllAncestors(paths))
}

// A putter is one worker of Put.
type putter struct {
	target   *Target
	writer   *writer
	delivery *Delivery
	// write makes the regular file of an item. It is nil if there is no content.
	write func(item int, at node, replaces bool) error
	// linkAbove is a symbolic link that has to make way for a directory of the present item.
	linkAbove string
}

// A name is one of an item's paths, and what the target has there.
type name struct {
	path string
	old  *Entry // nil for nothing
	// current says that the entry can differ from the source's only in its attributes.
	current bool
}

func (p *putter) put(i int) Outcome {
	want := &p.delivery.Items[i].Entry
	if !p.target.canMake(want) {
		return Outcome{Status: repair.UnsupportedType}
	}
	names, err := p.survey(&p.delivery.Items[i])
	if err != nil {
		return outcomeOf(fmt.Errorf("cannot read the target: %w", err))
	}
	if len(names) == 0 {
		return Outcome{Status: repair.PassedOver}
	}
	changed := true
	switch {
	case want.format() == unix.S_IFDIR:
		err = p.putDir(names[0])
	case names[0].current:
		changed, err = p.update(names[0], want)
	case want.format() == unix.S_IFREG && p.write == nil:
		return Outcome{Status: NeedsContent, First: slices.Index(p.delivery.Items[i].Paths, names[0].path)}
	default:
		err = p.create(i, names[0])
	}
	if !spoilsCopy(err) && len(names) > 1 {
		linked, linkErr := p.link(names[0], names[1:])
		changed, err = changed || linked, cmp.Or(linkErr, err)
	}
	switch {
	case errors.Is(err, errKept):
		return Outcome{Status: repair.PassedOver}
	case err == nil && !changed:
		return Outcome{Status: repair.Unchanged}
	}
	return outcomeOf(err)
}

func (t *Target) canMake(entry *Entry) bool {
	switch entry.format() {
	case unix.S_IFLNK:
		return t.transfer.Links
	case unix.S_IFCHR, unix.S_IFBLK:
		return t.transfer.Devices && t.user.IsRoot()
	case unix.S_IFIFO, unix.S_IFSOCK:
		return t.transfer.Specials
	}
	return true
}

// survey returns the names that no option leaves out. If one has the right content already, it is the first.
func (p *putter) survey(item *Item) ([]name, error) {
	names := make([]name, 0, len(item.Paths))
	for _, path := range item.Paths {
		old, err := p.look(path)
		if err != nil {
			return nil, err
		}
		if passesOver(&p.target.transfer, old, &item.Entry) {
			continue
		}
		names = append(names, name{path, old, p.isCurrent(old, item, path)})
		if last := len(names) - 1; names[last].current && !names[0].current {
			names[0], names[last] = names[last], names[0]
		}
	}
	return names, nil
}

func (p *putter) look(path string) (*Entry, error) {
	at, err := p.writer.locate(path)
	var old Entry
	if err == nil {
		old, err = at.stat()
	}
	if err == nil && old.format() == unix.S_IFLNK {
		old.LinkTarget, err = at.readlink()
	}
	if tree.IsGone(err) {
		if !p.target.keepsLinks() {
			p.linkAbove = cmp.Or(p.linkAbove, linkIn(err))
		}
		return nil, nil
	}
	found := old // only an entry that exists is worth a place on the heap
	return &found, err
}

// keepsLinks reports whether an option may leave a link in the place of a source's directory.
func (t *Target) keepsLinks() bool { return t.transfer.Existing || t.transfer.IgnoreExisting }

// passesOver reports whether an option leaves a name as it is.
func passesOver(transfer *files.Transfer, old, want *Entry) bool {
	isFile := want.format() == unix.S_IFREG
	switch {
	case old == nil:
		return transfer.Existing
	case want.format() == unix.S_IFDIR && old.format() == unix.S_IFDIR:
		return false
	}
	isNewer := isFile && old.format() == unix.S_IFREG && old.Mtime.Seconds > want.Mtime.Seconds
	return transfer.IgnoreExisting || transfer.Update && isNewer
}

func (p *putter) isCurrent(old *Entry, item *Item, path string) bool {
	want := &item.Entry
	if old == nil || old.format() != want.format() {
		return false
	}
	switch want.format() {
	case unix.S_IFREG:
		if p.delivery.Checksum {
			return path == item.SameContentAt && old.Size == want.Size
		}
		return old.Size == want.Size && sameTime(old.Mtime, want.Mtime, p.delivery.Nanoseconds)
	case unix.S_IFLNK:
		return old.LinkTarget == want.LinkTarget
	case unix.S_IFCHR, unix.S_IFBLK:
		return old.Major == want.Major && old.Minor == want.Minor
	}
	return true
}

func (p *putter) putDir(n name) error {
	if n.old != nil && n.old.format() == unix.S_IFDIR {
		return nil
	}
	at, err := p.writer.makeWay(n.path)
	if err != nil {
		return err
	}
	if err := makeDir(at, n.old != nil); err != nil {
		return fmt.Errorf("cannot make the directory: %w", err)
	}
	return nil
}

// update sets the attributes of an entry that stays.
func (p *putter) update(n name, want *Entry) (changed bool, err error) {
	at, err := p.writer.locate(n.path)
	if err != nil {
		return false, err
	}
	changed, err = p.target.setAttributes(at, n.old, want)
	if err != nil || sameTime(n.old.Mtime, want.Mtime, p.delivery.Nanoseconds) {
		return changed, err
	}
	timeChanged, err := p.target.setTime(at, n.old, want)
	return changed || timeChanged, err
}

// clear returns the node of a name, once no directory stands there.
func (p *putter) clear(n name) (node, error) {
	at, err := p.writer.makeWay(n.path)
	if err != nil || n.old == nil || n.old.format() != unix.S_IFDIR {
		return at, err
	}
	if err := at.rmdir(); err != nil {
		return at, fmt.Errorf("cannot remove the directory in its place: %w", err)
	}
	return at, nil
}

func (p *putter) create(i int, n name) error {
	want := &p.delivery.Items[i].Entry
	at, err := p.clear(n)
	if err != nil {
		return err
	}
	if want.format() == unix.S_IFREG {
		return p.write(i, at, n.old != nil)
	}
	temporary := at.temporary()
	err = claim(temporary, func(at node) error {
		if want.format() == unix.S_IFLNK {
			return unix.Symlinkat(want.LinkTarget, at.dir, at.name)
		}
		return at.mknod(want.format()|0o600, unix.Mkdev(want.Major, want.Minor))
	})
	if err != nil {
		return fmt.Errorf("cannot create the %s: %w", want.Type(), err)
	}
	err = p.target.finish(temporary, want)
	if spoilsCopy(err) {
		p.writer.discard(temporary)
		return err
	}
	return cmp.Or(p.writer.moveInPlace(temporary, at), err)
}

// link makes the other names hard links of the first.
func (p *putter) link(first name, others []name) (changed bool, err error) {
	from, err := p.writer.locate(first.path)
	if err != nil {
		return false, err
	}
	// The writer moves on, and closes its own handle.
	if from.dir, err = duplicate(from.dir); err != nil {
		return false, err
	}
	defer release(from.dir)
	file, err := from.stat()
	if err != nil {
		return false, err
	}
	link := func(to node) error { return unix.Linkat(from.dir, from.name, to.dir, to.name, 0) }
	for _, other := range others {
		// The survey is out of date if two names are one to the target, or an inode's number has been used again.
		if other.old, err = p.look(other.path); err != nil {
			return changed, err
		}
		if other.old != nil && other.old.Inode == file.Inode {
			continue
		}
		changed = true
		at, err := p.clear(other)
		if err != nil {
			return changed, err
		}
		if other.old == nil {
			err = uninterrupted(func() error { return link(at) })
		} else {
			err = p.writer.replace(at, link)
		}
		if lacksHardLinks(err) {
			return changed, fmt.Errorf("the target's file system refuses the hard link %s; if it has none, leave out -H on both stages: %w", other.path, err)
		}
		if err != nil {
			return changed, fmt.Errorf("cannot make the hard link %s: %w", other.path, err)
		}
	}
	return changed, nil
}
