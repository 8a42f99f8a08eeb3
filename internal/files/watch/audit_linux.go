package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxAudited is how many entries an audit walks, so that the end of a run doesn't take longer with the size of the tree.
const maxAudited = 100_000

// An audit looks for the writes that give no event.
//
// A write through mmap gives none, though it moves the file's ctime if the page was clean. fanotify tells when the
// file is closed at last, and until then /proc shows it. fsnotify doesn't ask inotify for closings, and inotify tells
// nothing of a write through a hard link in a directory that isn't watched: there, only a walk finds them.
type audit struct {
	news     *news
	limit    int
	tooLarge bool
	// rested is when followWrites may read the processes again.
	rested time.Time
}

func newAudit(news *news) *audit { return &audit{news: news, limit: maxAudited} }

func (a *audit) run(ctx context.Context) {
	a.checkProcesses()
	var walked []string
	for top, area := range a.news.layout.areas {
		if area.method == byInotify {
			walked = append(walked, top)
		}
	}
	if len(walked) > 0 && !a.tooLarge {
		a.checkTimes(ctx, walked)
	}
}

// followWrites has the files that were written lately looked at again, so that few are left for the end of a run.
func (a *audit) followWrites() {
	if waiting := len(a.news.unaudited); waiting >= maxAudited || waiting > 0 && time.Now().After(a.rested) {
		a.checkProcesses()
	}
}

func (a *audit) checkProcesses() {
	began, devices := time.Now(), map[uint64]bool{}
	for _, area := range a.news.layout.areas {
		if area.method != unwatched {
			devices[area.identity.inode.device] = true
		}
	}
	if len(devices) == 0 {
		clear(a.news.unaudited)
		return
	}
	// Other accounts' processes can't be read, and any may end meanwhile.
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		a.checkMappings(process, devices)
	}
	a.news.reportUnaudited()
	for _, process := range processes {
		a.checkOpenFiles(process, devices)
	}
	a.rested = time.Now().Add(max(leastAuditPause, time.Since(began)*busyRatio))
}

func (a *audit) checkTimes(ctx context.Context, tops []string) {
	entries := 0
	hasRoom := func() bool {
		entries++
		return entries <= a.limit
	}
	walk(ctx, a.news.layout, tops, visitor{
		enter: func(string) bool { return hasRoom() },
		file: func(name string, st *unix.Stat_t) bool {
			if a.news.stamps.noteAudited(st) {
				a.news.entry(name, written)
				if st.Nlink > 1 {
					a.news.everyName(inodeOf(st), writtenInside)
				}
			}
			return hasRoom()
		},
	})
	if entries > a.limit {
		a.tooLarge = true
		a.news.warn(fmt.Sprintf("writes through mmap, or through a hard link from outside, are not covered in %s: inotify doesn't tell of them, "+
			"and there are too many entries to look at each; run as root, or compare once more when the writers have stopped", slices.Min(tops)))
	}
}

// checkMappings reads lines such as "7f00-7f10 rw-s 00000000 fe:01 1234    /srv/data".
func (a *audit) checkMappings(process string, devices map[uint64]bool) {
	maps, _ := os.ReadFile(process + "/maps")
	for line := range strings.Lines(string(maps)) {
		if !strings.Contains(line, "w-s ") && !strings.Contains(line, "wxs ") {
			continue
		}
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
		if len(fields) < 6 || strings.HasSuffix(fields[5], deletedSuffix) {
			continue
		}
		var major, minor uint32
		_, _ = fmt.Sscanf(fields[3], "%x:%x", &major, &minor) // a device of 0 is none of ours
		number, _ := strconv.ParseUint(fields[4], 10, 64)
		file, name := inode{unix.Mkdev(major, minor), number}, strings.TrimLeft(fields[5], " ")
		if !devices[file.device] && a.news.layout.areaOf(name) == nil {
			continue
		}
		// On btrfs, stat gives another device than this list does.
		var st unix.Stat_t
		named := unix.Lstat(name, &st) == nil && st.Ino == number
		if named {
			file = inodeOf(&st)
			a.news.mapped(name)
		}
		if !named || st.Nlink > 1 { // a container has names of its own
			a.news.everyName(file, isMapped)
		}
	}
}

// checkOpenFiles finds the files that were written through a mapping that is gone, and are not closed yet.
func (a *audit) checkOpenFiles(process string, devices map[uint64]bool) {
	descriptors, _ := os.ReadDir(process + "/fd")
	for _, descriptor := range descriptors {
		link := process + "/fd/" + descriptor.Name()
		name, _ := os.Readlink(link)
		var st unix.Stat_t
		if !strings.HasPrefix(name, "/") || unix.Lstat(link, &st) != nil || st.Mode&unix.S_IWUSR == 0 {
			continue
		}
		// The file may be on a dead mount, for which a plain stat would wait.
		var quick unix.Statx_t
		if unix.Statx(unix.AT_FDCWD, link, unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE, &quick) != nil || quick.Mode&unix.S_IFMT != unix.S_IFREG {
			continue
		}
		inside := a.news.layout.areaOf(name)
		if inside != nil && inside.method == unwatched || inside == nil && !devices[unix.Mkdev(quick.Dev_major, quick.Dev_minor)] {
			continue
		}
		if unix.Stat(link, &st) == nil && st.Nlink > 0 && a.news.stamps.noteAudited(&st) {
			a.news.writtenAs(name, &st)
		}
	}
}
