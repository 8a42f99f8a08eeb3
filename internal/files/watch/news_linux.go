package watch

import (
	"path"

	"golang.org/x/sys/unix"
)

const (
	// maxBatch is how many changes are gathered before the Listener is told.
	maxBatch = 1000
	// maxBlind is how many paths are called Blind one by one. After that their roots are.
	maxBlind = 100
	// maxMapped is how many mapped files are called Blind. The first few each get a warning.
	maxMapped, namedMapped = 10_000, 3
)

// An event is what has happened to a name.
type event uint8

const (
	// written is for the content, and touched for all else that an entry has.
	written event = 1 << iota
	touched
	// relinked says that the name has come or gone.
	relinked
)

// news turns what has happened to absolute paths into the Listener's changes.
type news struct {
	listener *serialListener
	layout   *layout
	links    *links

	batch   []Change
	inBatch map[Change]bool
	// stale says that the layout may be out of date.
	stale  bool
	blinds map[string]bool
	// mappedNames are apart from blinds, since a comparison of their directory would trust their times.
	mappedNames map[string]bool
	// unaudited has the files under inotify that have been reported since the last search for mappings.
	unaudited map[string]bool
	stamps    *stamps
}

func newNews(listener Listener) *news {
	serial := &serialListener{to: listener}
	return &news{
		listener: serial, layout: &layout{listener: serial}, links: newLinks(), stamps: newStamps(fileClock()),
		inBatch: map[Change]bool{}, blinds: map[string]bool{},
		mappedNames: map[string]bool{}, unaudited: map[string]bool{},
	}
}

func (n *news) add(change Change) {
	if n.inBatch[change] {
		return
	}
	n.inBatch[change], n.batch = true, append(n.batch, change)
}

func (n *news) flush() {
	for batch := n.batch; len(batch) > 0; {
		size := min(len(batch), maxBatch)
		n.listener.tell(func(to Listener) { to.Changed(batch[:size:size]) })
		batch = batch[size:]
	}
	n.discard()
}

func (n *news) discard() {
	if n.batch != nil {
		n.batch, n.inBatch = nil, map[Change]bool{}
	}
}

func (n *news) report(name string, change Change) {
	for change.Root, change.Path = range n.layout.locate(name) {
		n.add(change)
	}
}

// entry takes an event of one name, and returns the file that has the name now, if there is one.
func (n *news) entry(name string, what event) (file *unix.Stat_t) {
	var st unix.Stat_t
	if unix.Lstat(name, &st) == nil && !isDir(&st) {
		file = &st
		n.stamp(name, file)
		n.awaitAudit(name, file)
		if what&relinked != 0 {
			n.links.forgetFile(inodeOf(file))
		}
	}
	n.report(name, Change{Written: what&(written|relinked) != 0 && !isDir(&st)})
	if what&relinked != 0 {
		n.report(path.Dir(name), Change{})
	}
	return file
}

// awaitAudit takes a file that is being reported. If it is mapped just now, its dirty pages can
// be written again without a new ctime, and inotify doesn't tell when the mapping ends.
func (n *news) awaitAudit(name string, file *unix.Stat_t) {
	if a := n.layout.areaOf(name); a != nil && a.method == byInotify && file.Mode&unix.S_IFMT == unix.S_IFREG {
		n.unaudited[name] = true
	}
}

// reportUnaudited follows a search for mappings. One that it hasn't found has ended, so a look from now on sees its last write.
func (n *news) reportUnaudited() {
	for name := range n.unaudited {
		n.report(name, Change{Again: true})
	}
	n.unaudited = map[string]bool{}
}

// subtree takes a directory that has come or gone.
func (n *news) subtree(dir string) {
	n.report(dir, Change{Subtree: true})
	n.report(path.Dir(dir), Change{})
	n.links.forget()
	n.stale = true
}

// lose has an area watched anew, and all of it reported.
func (n *news) lose(a *area) { a.lost, n.stale = true, true }

func (n *news) takeStale() bool {
	stale := n.stale
	n.stale = false
	return stale
}

func (n *news) gap(why string) {
	n.links.forget()
	n.stale = true
	n.listener.tell(func(to Listener) { to.Gap(why) })
}

func (n *news) warn(message string) { n.listener.tell(func(to Listener) { to.Warn(message) }) }

func (n *news) blind(name, why string) {
	for above := range upwards(name) {
		if n.blinds[above] {
			return
		}
	}
	if len(n.blinds) >= maxBlind {
		for above := range upwards(name) {
			if n.layout.roots[above] != nil {
				name = above
				break
			}
		}
	}
	n.blinds[name] = true
	n.tellBlind(name, why)
}

func (n *news) tellBlind(name, why string) {
	for root, relative := range n.layout.locate(name) {
		n.listener.tell(func(to Listener) { to.Blind(root, relative, why) })
	}
}

// stamp notes that a file is being reported. Only inotify's areas are walked by audits.
func (n *news) stamp(name string, file *unix.Stat_t) {
	if a := n.layout.areaOf(name); a != nil && a.method == byInotify {
		n.stamps.noteAudited(file)
	} else {
		n.stamps.noteReported(file)
	}
}

// everyName reports all the names that a file has in the roots, now or after a search.
func (n *news) everyName(file inode, why need) {
	if names, known := n.links.namesOf(file, why); known {
		n.named(names, why)
	}
}

func (n *news) takeSearch(found searchResult) {
	n.links.finish(found)
	for file, why := range found.wanted {
		n.named(found.names[file], why)
	}
	if found.overflowed {
		n.gap("too many files with several hard links have changed at once, so all is compared again")
	}
}

func (n *news) named(names []string, why need) {
	for _, name := range names {
		if why&isMapped != 0 {
			n.mapped(name)
		}
		if why&^isMapped != 0 {
			n.entry(name, written)
		}
	}
}

// mapped takes a file that can change at any moment, with no event and no new time.
func (n *news) mapped(name string) {
	if n.layout.areaOf(name) == nil || n.mappedNames[name] || n.layout.roots[name] == nil && !n.layout.reaches(path.Dir(name)) {
		return
	}
	why := name + " is mapped into a program's memory, where writes give no event, so it is compared repeatedly"
	switch count := len(n.mappedNames); {
	case count >= maxMapped:
		n.warn("too many files are mapped into programs' memory to compare each repeatedly, so writes through mmap are not covered; " +
			"compare with -c when the writers have stopped")
		return
	case count >= namedMapped:
		why = "more files are mapped into programs' memory, and are compared repeatedly too"
	}
	n.mappedNames[name] = true
	n.tellBlind(name, why)
}

// writtenAs takes a file that was written, and a name that it may or may not have.
func (n *news) writtenAs(name string, file *unix.Stat_t) {
	var st unix.Stat_t
	named := unix.Lstat(name, &st) == nil && inodeOf(&st) == inodeOf(file)
	why := writtenOutside
	if named && n.layout.areaOf(name) != nil {
		why = writtenInside
		n.entry(name, written)
	}
	if !named || file.Nlink > 1 {
		n.everyName(inodeOf(file), why)
	}
}
