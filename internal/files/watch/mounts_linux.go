package watch

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const mountTable = "/proc/self/mountinfo"

// ReadMounts reads the mount table, and judges the mounts that have gone since an earlier reading. It needs no Watcher.
func ReadMounts(root Root, before Mounts) (Mounts, error) {
	readAt := fileClock()
	table, err := readMountTable()
	if err != nil {
		return Mounts{}, err
	}
	seen, err := sight(root)
	if err != nil {
		return Mounts{}, err
	}
	if seen.real == "" {
		before.RootMissing = true
		return before, nil
	}
	now := Mounts{Root: seen.real, ReadAt: readAt}
	mounted, newlyMounted := map[string]bool{}, map[string]bool{}
	known, present := setOf(before.List), setOf(table)
	for _, mount := range table {
		if mount.Point != "/" && (isWithin(mount.Point, now.Root) || isWithin(now.Root, mount.Point)) {
			now.List = append(now.List, mount)
			mounted[mount.Point] = true
			newlyMounted[mount.Point] = newlyMounted[mount.Point] || !known[mount]
		}
	}
	if before.Root != now.Root {
		return now, nil // a link has been pointed at another tree
	}
	for _, old := range before.List {
		isStillThere := present[old] || old.ID == "" && mounted[old.Point]
		if isStillThere || newlyMounted[old.Point] {
			continue
		}
		lost, isLost := judgeLoss(old, path.Join(now.Root, now.PathOf(old)), before.ReadAt)
		if isLost && !slices.Contains(now.List, lost) {
			now.List = append(now.List, lost)
		}
	}
	return now, nil
}

// judgeLoss looks at the directory that a mount has left. The mount is lost unless it had hidden something there,
// and stays so for as long as that directory does.
func judgeLoss(old Mount, dir string, lastSeen int64) (lost Mount, isLost bool) {
	id, err := identify(dir)
	if err != nil || !id.isDir {
		return Mount{}, false
	}
	lost = Mount{Point: old.Point, ID: fmt.Sprint(id), Lost: true}
	if old.Lost {
		return lost, lost == old
	}
	if isEmptyDir(dir) {
		return lost, true
	}
	// A program that knows nothing of the unmount may have written there since.
	var st unix.Stat_t
	return lost, unix.Lstat(dir, &st) != nil || st.Ctim.Nano() >= lastSeen
}

func setOf(mounts []Mount) map[Mount]bool {
	set := make(map[Mount]bool, len(mounts))
	for _, mount := range mounts {
		set[mount] = true
	}
	return set
}

// fileClock is the time that a file would be stamped with. If it fails it gives 0, before which nothing has changed.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return now.Nano()
}

var mountUnescaper = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

func readMountTable() ([]Mount, error) {
	table, err := os.ReadFile(mountTable)
	var mounts []Mount
	for line := range strings.Lines(string(table)) {
		const numberField, deviceField, pointField = 0, 2, 4
		if fields := strings.Split(line, " "); len(fields) > pointField {
			mounts = append(mounts, Mount{Point: mountUnescaper.Replace(fields[pointField]), ID: fields[numberField] + " " + fields[deviceField]})
		}
	}
	return mounts, err
}

// mountPoints returns a mount point before those below it.
func mountPoints() ([]string, error) {
	mounts, err := readMountTable()
	var points []string
	for _, mount := range mounts {
		points = append(points, mount.Point)
	}
	slices.Sort(points)
	return slices.Compact(points), err
}
