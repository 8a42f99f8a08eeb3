package livejob

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

const (
	// largeFile is the size from which on the copies of a file that keeps changing are spaced out.
	largeFile = 256 << 10
	// Such a file rests for restFactor times as long as its last copy took, and for leastRest at least.
	restFactor, leastRest = 3, time.Second
	// It needn't rest once it has not changed for as long as that copy took, within these bounds.
	leastStill, mostStill = 500 * time.Millisecond, 5 * time.Second
	// slowCopy, in bytes a second, says when a copy of which nothing is seen is taken to have ended.
	slowCopy = 8 << 20
	// idleAfter is how long nothing changes in the target before no copy is taken to be under way.
	idleAfter = time.Second
	// abandonedAfter is how long a temporary file stays as it is before it counts as left behind.
	abandonedAfter = 3 * time.Second
	// settlingTime is how long after a write in a directory apply is expected to set its time.
	settlingTime = 500 * time.Millisecond
	// mostTracked bounds each of the maps.
	mostTracked = 10000
)

// temporaryName matches what apply and rsync call a file while they write it. A user's file that matches is only deleted a little later.
var temporaryName = regexp.MustCompile(`(?s)^\.(syncpipe-[0-9a-f]{16}\.part|.+\.[[:alnum:]]{6})$`)

// copies knows which records should wait because apply is at work. Its times are those of changeTimes.
type copies struct {
	changes *changeTimes

	mu sync.Mutex
	// seesTarget says that the target has a feed.
	seesTarget bool
	// large and partial are by path.
	large   map[string]*largeCopy
	partial map[string]*partialFile
}

// A largeCopy is the last record of a large file.
type largeCopy struct {
	size int64
	// ended is 0 while the copy may be under way.
	printed, ended time.Duration
	// seenSize is the size at the last look, and grew the time of the first look that found it so.
	seenSize int64
	grew     time.Duration
}

// A partialFile is a temporary file in the target.
type partialFile struct {
	size    int64
	changed time.Duration
}

func newCopies(changes *changeTimes) *copies {
	return &copies{changes: changes, large: map[string]*largeCopy{}, partial: map[string]*partialFile{}}
}

func (c *copies) watchesTarget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seesTarget = true
}

// waits reports whether a record is to be held back for now, and whether its repair is getting on.
func (c *copies) waits(record wire.File, onlyTargetChanged bool) (waits, progressing bool) {
	entry := string(record.Path)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case record.Op == wire.Delete && record.Type != wire.Dir && temporaryName.MatchString(path.Base(entry)):
		return c.isBeingWritten(entry, record.Size)
	case record.Op == wire.Delete:
		return false, false
	case record.Type == wire.Dir:
		return onlyTargetChanged && c.awaitsSettling(record), false
	case record.Type == wire.Regular && record.Size >= largeFile:
		return c.rests(entry, record.Size)
	}
	return false, false
}

func (c *copies) isBeingWritten(entry string, size int64) (waits, progressing bool) {
	now := c.changes.now()
	file := c.partial[entry]
	if file == nil {
		if len(c.partial) >= mostTracked {
			maps.DeleteFunc(c.partial, func(_ string, f *partialFile) bool { return now-f.changed > abandonedAfter })
		}
		if len(c.partial) >= mostTracked {
			return false, false
		}
		c.partial[entry] = &partialFile{size: size, changed: now}
		return true, false
	}
	if size != file.size || c.changes.last(finder.Target, entry) > file.changed {
		file.size, file.changed = size, now
		return true, true
	}
	return now-file.changed < abandonedAfter, false
}

// awaitsSettling reports whether a directory differs as it does while apply writes in it.
func (c *copies) awaitsSettling(record wire.File) bool {
	isOther := func(reason wire.Reason) bool {
		return reason != wire.WhyMtime && reason != wire.WhyNanoseconds && reason != wire.WhyMode
	}
	if record.Op != wire.Update || slices.ContainsFunc(record.Why, isOther) {
		return false
	}
	dir := string(record.Path)
	return c.isWritingIn(dir) || c.changes.now()-c.changes.last(finder.Target, dir) < settlingTime
}

// isWritingIn reports whether a directory has a temporary file that has changed lately.
func (c *copies) isWritingIn(dir string) bool {
	now := c.changes.now()
	for entry, file := range c.partial {
		if now-file.changed > time.Minute {
			delete(c.partial, entry)
		} else if now-file.changed < abandonedAfter && files.Parent(entry) == dir {
			return true
		}
	}
	return false
}

// rests reports whether a large file has changed again too soon after its last record.
func (c *copies) rests(entry string, size int64) (waits, progressing bool) {
	now, changed := c.changes.now(), c.changes.lastAtOrAbove(finder.Source, entry)
	last := c.large[entry]
	if last == nil {
		if len(c.large) >= mostTracked {
			maps.DeleteFunc(c.large, func(_ string, last *largeCopy) bool { return last.grew == 0 })
		}
		if len(c.large) >= mostTracked {
			clear(c.large)
		}
		c.large[entry] = &largeCopy{size: size, printed: now, seenSize: size}
		return false, false
	}
	if size == last.size && changed < last.printed {
		return false, false // it is the same record, and the finder knows when to repeat that
	}
	if size != last.seenSize {
		last.seenSize, last.grew = size, now
	}
	if changed < last.printed { // no feed has told of the change
		changed = last.grew
	}
	if inTarget := c.changes.last(finder.Target, entry); last.ended == 0 && inTarget > last.printed {
		last.ended = inTarget
	}
	ended := last.ended
	if ended == 0 {
		ended = last.printed + time.Duration(float64(last.size)/slowCopy*float64(time.Second))
		if c.seesTarget {
			lastSign := max(last.printed, c.changes.lastOfAll(finder.Target))
			if isBusy := now-lastSign < idleAfter; isBusy && (now < ended || c.isWritingIn(files.Parent(entry))) {
				return true, false
			}
			ended = min(ended, lastSign) // apply has given it up
		}
	}
	took := ended - last.printed
	hasRested := now >= ended+max(restFactor*took, leastRest)
	isStill := now >= changed+min(max(took, leastStill), mostStill)
	if !hasRested && !isStill {
		return true, true
	}
	*last = largeCopy{size: size, printed: now, seenSize: size, grew: now}
	return false, false
}

// landed says that a file has been seen equal.
func (c *copies) landed(entry string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := c.large[entry]; last != nil && last.ended == 0 {
		last.ended = c.changes.now()
	}
}
