package livejob

import (
	"path"

	"syncpipe/internal/files"
	"syncpipe/internal/files/exclusions"
	"syncpipe/internal/files/watch"
	"syncpipe/internal/finder"
)

// loneFile, as a root's from, marks the target taken for the name of a file.
const loneFile = -1

// A listener turns what the watcher of one machine sees into items. It is a watch.Listener.
type listener struct {
	job     *Job
	side    finder.Side
	roots   []root
	changes finder.Changes
	// judge keeps what it has read of the merge files, so it is replaced when those may have changed.
	judge *exclusions.Judge
}

func newListener(job *Job, side finder.Side, roots []root, changes finder.Changes) *listener {
	l := &listener{job: job, side: side, roots: roots, changes: changes}
	l.forgetMergeFiles()
	return l
}

func (l *listener) forgetMergeFiles() {
	l.judge = exclusions.New(l.job.options.Scan.Job, &l.job.scope.Rules, l.job.options.ReadRemote)
}

func (l *listener) pathIn(root int, relative string) string {
	return path.Join(l.roots[root].top, relative)
}

// Changed implements watch.Listener.
func (l *listener) Changed(changes []watch.Change) {
	// An entry that is left out still changes the time of its directory. That is worth a look, but is no sign of life.
	var items, sideEffects []finder.Item
	leftOutIn := map[string]bool{}
	var reached []watch.Change
	for _, change := range changes {
		if change.Mounted && l.side == finder.Source {
			l.job.mounts.noteArrival(l.roots[change.Root].from, change.Path)
		}
		if change.Again && l.side == finder.Target {
			continue // as a rule it is our own copy
		}
		if l.roots[change.Root].from == loneFile {
			if change.Path == files.Root {
				items = append(items, entryItem(l.job.options.Scan.Job.Sources[0].Top))
			}
			continue
		}
		change.Path = l.pathIn(change.Root, change.Path)
		if l.side == finder.Target && temporaryName.MatchString(path.Base(change.Path)) {
			l.job.writes.note(change.Path)
		}
		isReached, mayMatter := l.reaches(change)
		if change.Again {
			if isReached {
				l.job.doubts.add(change.Path)
				sideEffects = append(sideEffects, itemOf(change))
			}
			continue
		}
		switch {
		case isReached:
			reached = append(reached, change)
		case mayMatter:
			sideEffects = append(sideEffects, itemOf(change))
			fallthrough
		default:
			leftOutIn[files.Parent(change.Path)] = true
		}
		rules := &l.job.scope.Rules
		ruledDir, isMergeFile := rules.RulesOf(change.Path)
		if isMergeFile && l.job.inOperands(ruledDir) && !l.job.excludesDir(ruledDir) {
			items = append(items, subtreeItem(ruledDir))
		}
		if isMergeFile || change.Subtree && rules.HasDirMerge() {
			l.forgetMergeFiles()
		}
	}
	for _, change := range reached {
		if leftOutIn[change.Path] && !change.Subtree {
			sideEffects = append(sideEffects, itemOf(change))
		} else {
			items = append(items, itemOf(change))
		}
	}
	for _, item := range items {
		l.job.changes.note(l.side, item)
	}
	wasOwed := l.changes.Owed("")
	l.changes.Add(items...)
	if l.side == finder.Target && (wasOwed || l.changes.Owed("")) {
		l.job.doubts.addDropped(items)
	}
	l.job.lookAt(sideEffects)
}

func itemOf(change watch.Change) finder.Item {
	if change.Subtree {
		return subtreeItem(change.Path)
	}
	return entryItem(change.Path)
}

// reaches reports whether the job surely covers a changed entry, and else whether it may.
func (l *listener) reaches(change watch.Change) (surely, maybe bool) {
	j, entry := l.job, change.Path
	if !l.isInRoot(change.Root, entry) || !j.scope.Reaches(entry) || j.isExcluded(entry) {
		return false, false
	}
	if !change.Subtree && !j.scope.Owns(entry) {
		return false, false
	}
	if l.side == finder.Target || j.scope.Rules.Empty() {
		return true, true
	}
	// Only of a subtree is it known that it is a directory. A merge file that can't be read hides nothing.
	from := l.roots[change.Root].from
	if hidden, _ := l.judge.Hides(from, entry, change.Subtree); !hidden {
		return true, true
	}
	hiddenAsOtherType, _ := l.judge.Hides(from, entry, !change.Subtree)
	return false, !hiddenAsOtherType
}

// isInRoot leaves out what lies beside an operand.
func (l *listener) isInRoot(root int, entry string) bool {
	if l.side == finder.Target {
		return l.job.inOperands(entry)
	}
	top := l.job.options.Scan.Job.Sources[l.roots[root].from].Top
	return files.Within(entry, top) || files.Within(top, entry)
}

// lookAt has items compared without restarting the quiet time. Until the target is watched, a comparison of everything is yet to come.
func (j *Job) lookAt(items []finder.Item) {
	j.mu.Lock()
	changes := j.targetChanges
	j.mu.Unlock()
	if changes != nil {
		changes.Add(items...)
	}
}

// Gap implements watch.Listener.
func (l *listener) Gap(why string) {
	l.forgetMergeFiles()
	l.changes.Gap("", why)
}

// Blind implements watch.Listener.
func (l *listener) Blind(root int, relative, why string) {
	entry := l.pathIn(root, relative)
	isLoneFile := l.roots[root].from == loneFile
	if isLoneFile && relative != files.Root || !l.isInRoot(root, entry) || !l.job.scope.Reaches(entry) || l.job.isExcluded(entry) {
		return
	}
	l.job.doubts.addBlind(entry)
	l.changes.Blind(subtreeItem(entry), why)
}

// Warn implements watch.Listener.
func (l *listener) Warn(message string) { l.job.sink.Warn(message) }

// Skips implements watch.Listener.
func (l *listener) Skips(root int, dir string) bool {
	if l.roots[root].from == loneFile {
		return true
	}
	entry := l.pathIn(root, dir)
	return !l.isInRoot(root, entry) || !l.job.scope.Reaches(entry) || l.job.excludesDir(entry)
}
