package disk

import (
	"errors"
	"fmt"
	"path/filepath"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files"
	"syncpipe/internal/files/tree"
)

// newDirMode keeps a directory private until SetDirs gives it its source's mode.
const newDirMode = 0o700

// A writer is a cursor in the target that makes each directory writable for its owner. SetDirs undoes that.
type writer struct {
	target *Target
	cursor *cursor
	// loneName, if set, is the name that the one file of the job gets.
	loneName string
	// creating says that missing directories are made on the way.
	creating bool
	// unlocked is the last directory that was made writable.
	unlocked string
	// probed is the last directory that a file was made in, and unnamedFiles is what hasUnnamedFiles said of it.
	probed       string
	unnamedFiles bool
}

func (t *Target) newWriter(loneFile bool) *writer {
	w := &writer{target: t, cursor: t.newCursor()}
	if loneFile && t.namesFile() {
		var dir string
		dir, w.loneName = filepath.Split(t.path)
		w.cursor.root = files.Place{Path: dir}.Dir().Path
	}
	w.cursor.step = w.step
	return w
}

func (w *writer) close() { w.cursor.close() }

func (w *writer) locate(path string) (node, error) {
	if w.loneName != "" {
		path = w.loneName
	}
	at, err := w.cursor.locate(path)
	if err == nil && path != files.Root && w.unlocked != w.cursor.path {
		w.unlock()
	}
	return at, err
}

// makeWay is locate for a path that is about to be written. It makes the directories above it.
func (w *writer) makeWay(path string) (node, error) {
	w.creating = true
	at, err := w.locate(path)
	w.creating = false
	if err != nil {
		return at, fmt.Errorf("cannot make its directory: %w", err)
	}
	return at, nil
}

// unlock makes the cursor's directory writable if it can. If not, the call that needs that says why.
func (w *writer) unlock() {
	w.unlocked = w.cursor.path
	if w.target.user.IsRoot() || w.cursor.path == files.Root && !w.target.ownsRoot {
		return
	}
	if dir, err := statOpen(w.cursor.fd); err == nil && dir.Mode&unix.S_IRWXU != unix.S_IRWXU {
		_ = chmodDirHandle(w.cursor.fd, dir.permissions()|unix.S_IRWXU)
	}
}

func (w *writer) step(at node) (int, error) {
	fd, err := at.openDir()
	if errors.Is(err, unix.EACCES) {
		w.unlock()
		fd, err = at.openDir()
	}
	if !w.creating || !tree.IsGone(err) {
		return fd, err
	}
	w.unlock()
	isTaken := !errors.Is(err, unix.ENOENT)
	if isTaken && w.target.transfer.IgnoreExisting {
		return noFile, errKept
	}
	if err := makeDir(at, isTaken); err != nil {
		return noFile, err
	}
	return at.openDir()
}

// errKept is for a path below an entry that --ignore-existing keeps from becoming a directory.
var errKept = errors.New("a file stands in the place of its directory")

// makeDir makes a directory, in the place of a file or a link if isTaken. Another worker may be doing the same.
func makeDir(at node, isTaken bool) error {
	var unlinkErr error
	if isTaken {
		unlinkErr = at.unlink()
	}
	err := uninterrupted(func() error { return unix.Mkdirat(at.dir, at.name, newDirMode) })
	if !errors.Is(err, unix.EEXIST) {
		return err
	}
	if entry, statErr := at.stat(); statErr == nil && entry.format() == unix.S_IFDIR {
		return nil
	}
	if unlinkErr != nil {
		return unlinkErr
	}
	return err
}
