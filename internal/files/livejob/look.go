package livejob

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/finder"
	"syncpipe/internal/wire"
)

// maxReadBack is the largest file whose content is compared for a change in the target that is likely our own copy.
const maxReadBack = 16 << 20

// A look is one scan of some suspects. It is that scan's scan.Report.
type look struct {
	job      *Job
	subtrees bool
	// suspects are by path.
	suspects map[string]suspicion
	// recent is the time from which on a file may have been written twice within a second, and copied in between.
	recent time.Time

	held *heldDeletes
	// doubted has the mounts that have been reported as faults.
	doubted map[string]bool

	scanned, unsettled atomic.Int64

	mu sync.Mutex
	// restatements are by path. They wait for the end, since a group of hard links may still prove to differ.
	restatements map[string]wire.File
	reported     map[string]bool
	// beingCopied has, for each directory, a large file that has been reported before.
	beingCopied map[string]string
}

// A suspicion is what a look needs of a finder.Suspect. One look may have all that a follower remembers.
type suspicion struct {
	sourceChanged, targetChanged, restate bool
	lastState                             uint64
}

func newLook(job *Job, suspects []finder.Suspect, subtrees bool) *look {
	l := &look{
		job: job, subtrees: subtrees, suspects: make(map[string]suspicion, len(suspects)),
		restatements: map[string]wire.File{}, reported: map[string]bool{}, beingCopied: map[string]string{}, doubted: map[string]bool{},
	}
	for _, suspect := range suspects {
		path, _ := pathOf(suspect.Item)
		l.suspects[path] = suspicion{suspect.SourceChanged, suspect.TargetChanged, suspect.Restate, suspect.LastState}
	}
	return l
}

func (l *look) run(ctx context.Context) error {
	j, began := l.job, time.Now()
	focus := scan.Focus{Subtrees: l.subtrees, Following: j.sink.Following(), ComparesContent: l.comparesContent, Equal: l.equal}
	var paths []string
	for path := range l.suspects {
		paths = append(paths, path)
	}
	if _, hasRoot := l.suspects[files.Root]; !hasRoot || !l.subtrees {
		focus.Paths = paths
	}
	l.recent = j.doubts.recentFor(paths, l.subtrees)
	l.held = holdDeletes(ctx, j.mounts)
	defer l.held.close()
	scanErr := j.options.Engine.Scan(ctx, focus, j.options.Report(l))
	// One source that fails must not hold up the deletes of the others.
	if err := cmp.Or(scanErr, l.releaseDeletes(ctx)); err != nil {
		return err
	}
	if l.subtrees && l.unsettled.Load() < mostRemembered {
		j.doubts.compared(paths, began)
	}
	for _, path := range j.writes.gettingOn(l.beingCopied) {
		j.sink.Postpone(entryItem(path), true)
	}
	if j.options.PartialBytes != nil {
		j.probeProgress(ctx, l.beingCopied)
	}
	restating := j.options.Report(restatingReport{l})
	for path, record := range l.restatements {
		if l.reported[path] || l.held.concerns(record) && !l.confirmDelete(ctx, path) {
			continue
		}
		if err := restating.Found(record); err != nil {
			return err
		}
	}
	return nil
}

func (l *look) releaseDeletes(ctx context.Context) error {
	for record, err := range l.held.queue.All() {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		if !l.confirmDelete(ctx, string(record.Path)) {
			continue
		}
		if err := l.report(record); err != nil {
			return err
		}
	}
	return nil
}

// confirmDelete reports whether the mounts above a path were in place all through the scan. If not, it sees to another look.
func (l *look) confirmDelete(ctx context.Context, path string) bool {
	switch point, state := l.held.verdict(ctx, path); {
	case state.doubt != nil:
		if !l.doubted[point] {
			l.doubted[point] = true
			l.Fault(scan.PathError{Path: point, Err: state.doubt})
		}
		return false
	case state.changed:
		l.unsettled.Add(1)
		l.job.sink.Postpone(entryItem(path), false)
		return false
	}
	return true
}

// mostRemembered is how many differences of one scan are sure to get looks of their own.
const mostRemembered = 1000

// comparesContent implements scan.Focus.ComparesContent.
func (l *look) comparesContent(path string, size int64, modified time.Time) bool {
	if l.job.doubts.has(path) || l.job.sink.Following() && modified.After(l.recent) {
		return true
	}
	if suspect := l.suspects[path]; suspect.sourceChanged || suspect.targetChanged && (size <= maxReadBack || !suspect.restate) {
		return true
	}
	if !l.subtrees {
		return false
	}
	for dir := range files.Ancestors(path) {
		// A directory that is moved into place may hold other files of the same sizes and times.
		if suspect := l.suspects[dir]; suspect.sourceChanged || suspect.targetChanged && size <= maxReadBack {
			return true
		}
	}
	return false
}

// equal implements scan.Focus.Equal.
func (l *look) equal(record wire.File) {
	path := string(record.Path)
	if !l.job.sink.Following() {
		return
	}
	l.job.doubts.remove(path)
	if !l.suspects[path].restate || !l.job.scope.Owns(path) {
		return
	}
	l.job.copies.landed(path)
	// Most only confirm their last record, and would be kept to the end for nothing.
	if _, state := l.job.Identify(record); state == l.suspects[path].lastState && !l.held.concerns(record) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.restatements[path] = withChecksum(record)
}

// withChecksum keeps apply from skipping a file because an earlier copy has left the right size and time.
func withChecksum(record wire.File) wire.File {
	if record.Type == wire.Regular && record.Op != wire.Delete && !slices.Contains(record.Why, wire.WhyChecksum) {
		record.Why = append(slices.Clip(record.Why), wire.WhyChecksum)
	}
	return record
}

// Found implements scan.Report.
func (l *look) Found(d wire.Difference) error {
	record, _ := d.(wire.File)
	j := l.job
	if j.options.PrintsBarePaths && !j.options.Scan.Criteria.Checksum && slices.Contains(record.Why, wire.WhyChecksum) {
		j.sink.Warn("a listed file differs in content alone, which a bare path doesn't say; give what copies it rsync's -c, or use --format=ndjson")
	}
	if !j.sink.Following() || !j.sink.Wants(record.Op) {
		return j.sink.Found(record)
	}
	if l.held.concerns(record) {
		return l.held.add(record)
	}
	return l.report(record)
}

// report prints a record while following, unless it should wait for apply.
func (l *look) report(record wire.File) error {
	j, path := l.job, string(record.Path)
	l.unsettled.Add(1)
	l.noteReported(record)
	suspect := l.suspects[path]
	if slices.Contains(record.Why, wire.WhyChecksum) {
		j.doubts.add(path)
	} else if record.Op == wire.Delete {
		j.doubts.remove(path)
	}
	onlyTargetChanged := suspect.targetChanged && !suspect.sourceChanged && !suspect.restate
	if waits, progressing := j.copies.waits(record, onlyTargetChanged); waits {
		j.sink.Postpone(entryItem(path), progressing)
		return nil
	}
	if suspect.restate && suspect.sourceChanged {
		record = withChecksum(record)
	}
	return j.sink.Found(record)
}

func (l *look) noteReported(record wire.File) {
	for _, path := range record.Paths() {
		if l.suspects[path].restate {
			l.mu.Lock()
			l.reported[path] = true
			if record.Op != wire.Delete && record.Size >= largeFile {
				l.beingCopied[files.Parent(path)] = path
			}
			l.mu.Unlock()
		}
	}
}

// Fault implements scan.Report.
func (l *look) Fault(err error) {
	l.unsettled.Add(1)
	at, isAtPath := errors.AsType[scan.PathError](err)
	if !isAtPath {
		l.unsettled.Add(mostRemembered)
		l.job.sink.Fault(err)
		return
	}
	if !l.job.sink.Following() {
		l.job.sink.Fault(err)
		return
	}
	_, isSuspect := l.suspects[at.Path]
	if isSuspect && !l.subtrees {
		l.job.sink.FaultAt(entryItem(at.Path), err)
	} else {
		l.job.sink.FaultAt(subtreeItem(at.Path), err)
	}
	for path := range l.suspects {
		if files.Within(path, at.Path) {
			l.job.sink.FaultAt(l.itemAt(path), err)
		}
	}
}

// itemAt returns the item of a suspect.
func (l *look) itemAt(path string) finder.Item {
	if l.subtrees {
		return subtreeItem(path)
	}
	return entryItem(path)
}

// Scanned implements scan.Report.
func (l *look) Scanned(n int64) {
	l.scanned.Add(n)
	l.job.sink.Scanned(n)
}

func (l *look) Wants(op wire.Op) bool   { return l.job.sink.Wants(op) }
func (l *look) Warn(message string)     { l.job.sink.Warn(message) }
func (l *look) NotCompared(what string) { l.job.sink.NotCompared(what) }

// A restatingReport takes the records of entries that look equal.
type restatingReport struct {
	*look
}

func (r restatingReport) Found(d wire.Difference) error { return r.job.sink.Restate(d) }
