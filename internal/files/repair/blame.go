package repair

import (
	"errors"
	"path"
	"strings"
	"syscall"

	"syncpipe/internal/applier"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
)

// blame settles a task that a failed run left undone, by what rsync said of it.
func (t *Target) blame(task *task, failure *rsync.ExitError) {
	message, named := culprit(task, failure)
	if !named {
		// Another file may have ended the run before this one's turn.
		task.settle(applier.Retry(task.errorf("%w", failure)))
		return
	}
	cause := errors.New(string(message))
	switch message.Errno() {
	case 0, syscall.ENOENT, syscall.EEXIST, syscall.ENOTDIR, syscall.EISDIR, syscall.EIO:
		// Two runs that turn one file into a directory get in each other's way.
		task.settle(applier.Retry(task.errorf("%w", cause)))
	case syscall.EACCES:
		// A run that deletes opens a read-only directory and closes it again,
		// perhaps under another's hands. Late batches run alone.
		if !task.late && !message.Has("[sender]", "send_files", "link_stat") {
			t.denied.Do(func() { t.Log.Warn(string(message) + "; such records are tried again at the end") })
			task.hold(cause)
			return
		}
		fallthrough
	default:
		task.settle(applier.Fail(task.errorf("%w", cause)))
	}
}

// culprit finds the message about a task, or else about a directory above it.
func culprit(task *task, failure *rsync.ExitError) (rsync.Message, bool) {
	var phrases [][]string
	for _, p := range task.paths {
		// rsync writes to ".name.XXXXXX" first.
		temporary := files.JoinPath(files.Parent(p), "."+strings.TrimPrefix(path.Base(p), ".")+".")
		phrases = append(phrases, []string{"/" + p + `"`, `"` + p + `"`, "(" + p + ")", "/" + temporary, `"` + temporary})
	}
	for dir := range files.Ancestors(task.path()) {
		phrases = append(phrases, []string{"/" + dir + `"`, `"` + dir + `"`})
	}
	for _, spellings := range phrases {
		for _, message := range failure.Problems {
			if message.Has(spellings...) {
				return message, true
			}
		}
	}
	return "", false
}
