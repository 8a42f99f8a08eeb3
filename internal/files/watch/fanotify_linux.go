package watch

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"time"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sys/unix"
)

const (
	// A file that was written through mmap gives no event but FAN_CLOSE_WRITE.
	fanWritten  = unix.FAN_MODIFY | unix.FAN_CLOSE_WRITE
	fanMoved    = unix.FAN_MOVED_FROM | unix.FAN_MOVED_TO
	fanRelinked = unix.FAN_CREATE | unix.FAN_DELETE | fanMoved
	// maxPaths is how many directories' paths are kept. To find one again costs a few system calls.
	maxPaths = 5000
	// maxWrites is how many files are traced at a time, while other events wait.
	maxWrites = 4000
	// maxGathered is how many changes may wait for the end of a backlog.
	maxGathered = 4000
)

// fanotify sees whole file systems. Its events name a directory by a handle, and most are about other trees than ours.
type fanotify struct {
	news *news
	// ready says that there are events to read.
	ready chan struct{}
	// queue is nil until a file system is marked.
	queue *fanotifyQueue
	// events is the buffer of the chunk that is being read.
	events []byte
	// lastInside is when an event was last about the roots.
	lastInside time.Time

	mounts openMounts
	// paths holds until any directory is moved. A directory has several if it is mounted twice.
	paths map[handle][]dirPath
	// writes has the files whose other names are yet to be looked for.
	writes map[handle]need
}

// lostName stands beside a need, and says that a file's count of links has changed.
const lostName need = 1 << 7

func newFanotify(news *news) *fanotify {
	return &fanotify{
		news: news, ready: make(chan struct{}, 1),
		mounts: openMounts{news: news}, paths: map[handle][]dirPath{}, writes: map[handle]need{},
	}
}

// mark reports whether this account, this kernel and the area's file system allow all that is needed.
func (f *fanotify) mark(a *area) bool {
	top, ok := openTop(a)
	if !ok {
		return false
	}
	defer func() { _ = unix.Close(top) }()
	probe, _, err := unix.NameToHandleAt(top, "", unix.AT_EMPTY_PATH)
	if err != nil {
		return false
	}
	reopened, err := unix.OpenByHandleAt(top, probe, unix.O_PATH|unix.O_CLOEXEC)
	if err != nil {
		return false
	}
	_ = unix.Close(reopened)
	if f.queue == nil {
		if f.queue, err = openFanotifyQueue(f.ready); err != nil {
			return false
		}
	}
	const mask = fanWritten | fanRelinked | unix.FAN_ATTRIB | unix.FAN_ONDIR
	return unix.FanotifyMark(f.queue.group, unix.FAN_MARK_ADD|unix.FAN_MARK_FILESYSTEM, mask, top, "") == nil
}

func (f *fanotify) close() {
	if f.queue != nil {
		f.queue.close()
	}
}

func (f *fanotify) forgetPaths() {
	if len(f.paths) > 0 {
		f.paths = map[handle][]dirPath{}
	}
}

// catchUp takes all the events that are queued by now.
func (f *fanotify) catchUp() error {
	if f.queue == nil {
		return nil
	}
	f.queue.fill()
	return f.read()
}

func (f *fanotify) read() error {
	defer f.mounts.close()
	backlog := f.queue.take()
	for i, chunk := range backlog.chunks {
		backlog.chunks[i] = nil // the next backlog grows meanwhile
		if err := f.takeChunk(chunk); err != nil {
			return err
		}
		if len(f.news.batch) >= maxGathered {
			f.news.flush()
		}
	}
	if backlog.overflowed {
		f.overflow()
	}
	f.queue.calm.Store(time.Since(f.lastInside) > time.Second)
	return backlog.failure
}

func (f *fanotify) takeChunk(chunk []byte) error {
	events, err := s2.Decode(f.events[:cap(f.events)], chunk)
	if err != nil {
		return fmt.Errorf("fanotify: %w", err)
	}
	f.events = events
	for len(events) > 0 {
		var next fanEvent
		next, events = parseEvent(events)
		if err := f.take(next); err != nil {
			return err
		}
	}
	return nil
}

func (f *fanotify) overflow() {
	f.forgetPaths()
	f.news.gap("fanotify's queue has overflowed, so all is compared again; if that happens often, raise the sysctl fs.fanotify.max_queued_events")
}

// A fanEvent has a dir and a name, or a file, or all three. The name "." is the directory itself.
type fanEvent struct {
	mask            uint64
	dir, name, file []byte
}

// parseEvent reads a fanotify_event_metadata, and each fanotify_event_info_fid after it.
func parseEvent(events []byte) (e fanEvent, rest []byte) {
	order := binary.NativeEndian
	size := order.Uint32(events)
	e.mask = order.Uint64(events[8:])
	for records := events[order.Uint16(events[6:]):size]; len(records) > 0; {
		kind, length := records[0], order.Uint16(records[2:])
		body := records[4:length]
		records = records[length:]
		switch kind {
		case unix.FAN_EVENT_INFO_TYPE_DFID_NAME:
			end := handleHead + order.Uint32(body[8:])
			e.dir = body[:end]
			e.name, _, _ = bytes.Cut(body[end:], []byte{0})
		case unix.FAN_EVENT_INFO_TYPE_FID:
			e.file = body[:handleHead+order.Uint32(body[8:])]
		}
	}
	return e, events[size:]
}

func (f *fanotify) take(e fanEvent) error {
	if e.mask&unix.FAN_Q_OVERFLOW != 0 {
		f.overflow()
		return nil
	}
	ofDir := e.mask&unix.FAN_ONDIR != 0
	if ofDir && e.mask&fanMoved != 0 {
		f.forgetPaths()
	}
	why := lostName
	if e.dir != nil {
		dirs, err := f.pathsOf(e.dir)
		if err != nil {
			return err
		}
		why = writtenOutside
		for _, dir := range dirs {
			if dir.inside {
				why, f.lastInside = writtenInside, time.Now()
				f.takeInside(dir, e)
			}
			if ofDir && e.mask&fanMoved != 0 {
				f.takeMove(path.Join(dir.name, string(e.name)))
			}
		}
	}
	if e.file != nil && !ofDir && f.writes[handle(e.file)]&why == 0 {
		f.writes[handle(e.file)] |= why
		if len(f.writes) >= maxWrites {
			f.traceWrites()
		}
	}
	return nil
}

func (f *fanotify) takeInside(dir dirPath, e fanEvent) {
	name := path.Join(dir.name, string(e.name))
	switch {
	case dir.below:
		f.news.subtree(dir.name)
	case e.mask&fanRelinked != 0 && e.mask&unix.FAN_ONDIR != 0:
		f.news.subtree(name)
	case e.mask&fanRelinked != 0:
		f.news.entry(name, relinked)
	case e.mask&fanWritten != 0:
		f.news.entry(name, written)
	default:
		f.news.entry(name, touched)
	}
}

// takeMove is for a root that has been away and is back: what happened in it meanwhile was taken to be outside.
func (f *fanotify) takeMove(dir string) {
	for top, a := range f.news.layout.areas {
		if isWithin(top, dir) {
			f.news.lose(a)
		}
	}
}

// pathsOf says where a directory is now. If it has moved since the event, or has gone, another event covers all that was in it.
func (f *fanotify) pathsOf(raw []byte) ([]dirPath, error) {
	if dirs, known := f.paths[handle(raw)]; known {
		return dirs, nil
	}
	h := handle(raw)
	var dirs []dirPath
	for _, mount := range f.mounts.of(h.fileSystem()) {
		dir, err := findDir(h, mount)
		if err != nil {
			return nil, fmt.Errorf("cannot find the directory of an event: %w", err)
		}
		if dir.name != "" {
			dir.inside = f.news.layout.areaOf(dir.name) != nil
			dirs = append(dirs, dir)
		}
	}
	if len(f.paths) >= maxPaths {
		f.forgetPaths()
	}
	if dirs != nil {
		f.paths[h] = dirs
	}
	return dirs, nil
}

// traceWrites reports the other names of the files that were written, wherever on the file system that was.
func (f *fanotify) traceWrites() {
	defer f.mounts.close()
	for h, why := range f.writes {
		for _, mount := range f.mounts.of(h.fileSystem()) {
			f.trace(h, mount, why)
		}
	}
	clear(f.writes)
}

func (f *fanotify) trace(h handle, mount int, why need) {
	fd, err := h.open(mount)
	if err != nil {
		return // it has no name left
	}
	defer func() { _ = unix.Close(fd) }()
	var st unix.Stat_t
	switch {
	case unix.Fstat(fd, &st) != nil:
	case st.Nlink > 1 && why != lostName:
		f.news.everyName(inodeOf(&st), why&^lostName)
	case st.Nlink == 1 && why&lostName != 0:
		// It may have been written through the name that it has lost, before we could count its links.
		name, _ := os.Readlink(descriptorPath(fd))
		f.news.writtenAs(name, &st)
	}
}
