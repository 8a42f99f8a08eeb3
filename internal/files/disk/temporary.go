package disk

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// A temporary name follows from the real one, so the run after a kill meets what was left, and clears it away.
const (
	temporaryPrefix = ".syncpipe-"
	temporarySuffix = ".part"
)

func (n node) temporary() node {
	return n.sibling(fmt.Sprintf("%s%016x%s", temporaryPrefix, xxh3.HashString(n.name), temporarySuffix))
}

func isTemporary(name string) bool {
	return strings.HasPrefix(name, temporaryPrefix) && strings.HasSuffix(name, temporarySuffix)
}

// errBusy has no errno, so the record is tried again.
var errBusy = errors.New("another process is writing the same file in the target")

// lock marks a temporary file as in use for as long as it is open. Storage without locks does without.
func lock(fd int) error {
	if errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return errBusy
	}
	return nil
}

// claim runs create, which makes an entry at a temporary name. It removes what a dead process has left there.
func claim(temporary node, create func(node) error) error {
	err := uninterrupted(func() error { return create(temporary) })
	if !errors.Is(err, unix.EEXIST) {
		return err
	}
	if left, err := temporary.stat(); err == nil && left.format() == unix.S_IFREG {
		if fd, err := temporary.open(unix.O_WRONLY, 0); err == nil {
			defer release(fd)
			if err := lock(fd); err != nil {
				return err
			}
		}
	}
	if err := temporary.unlink(); err != nil {
		return err
	}
	return uninterrupted(func() error { return create(temporary) })
}

// replace has create make an entry under a temporary name, and moves that to its place.
func (w *writer) replace(at node, create func(node) error) error {
	temporary := at.temporary()
	if err := claim(temporary, create); err != nil {
		return err
	}
	return w.moveInPlace(temporary, at)
}

func (w *writer) moveInPlace(temporary, at node) error {
	err := temporary.renameTo(at)
	if errors.Is(err, unix.EACCES) { // another part of the job has ended, and closed the directory
		w.unlock()
		err = temporary.renameTo(at)
	}
	if err != nil {
		w.discard(temporary)
		return fmt.Errorf("cannot give the copy its name: %w", err)
	}
	return nil
}

// discard removes a temporary entry after a failure, which is the one to report.
func (w *writer) discard(temporary node) {
	w.unlock()
	_ = temporary.unlink()
}

// writeFile makes a file whose content comes from fill. It gets its name only when it is whole.
func (w *writer) writeFile(at node, replaces bool, want *Entry, fill func(fd int) error) error {
	if w.probed != w.cursor.path && !w.target.noUnnamedFiles.Load() {
		w.probed, w.unnamedFiles = w.cursor.path, hasUnnamedFiles(at.dir)
	}
	if !w.unnamedFiles || w.target.noUnnamedFiles.Load() {
		return w.writeNamed(at, want, fill)
	}
	fd, err := openUnnamed(at.dir, want.Mode&0o777)
	if isUnsupported(err) {
		w.target.noUnnamedFiles.Store(true)
		return w.writeNamed(at, want, fill)
	}
	if err != nil {
		return fmt.Errorf("cannot create the file: %w", err)
	}
	defer release(fd)
	if err := fill(fd); err != nil {
		return err
	}
	sealErr := w.target.seal(node{at.dir, "", fd}, want)
	if spoilsCopy(sealErr) {
		return sealErr
	}
	link := func(to node) error { return linkUnnamed(fd, to) }
	if !replaces {
		err = link(at)
	}
	if replaces || errors.Is(err, unix.EEXIST) {
		err = w.replace(at, link)
	}
	if lacksHardLinks(err) {
		w.target.noUnnamedFiles.Store(true)
		return w.writeNamed(at, want, fill)
	}
	if err != nil {
		return fmt.Errorf("cannot create the file: %w", err)
	}
	return sealErr
}

func lacksHardLinks(err error) bool { return isUnsupported(err) || errors.Is(err, unix.EPERM) }

func (w *writer) writeNamed(at node, want *Entry, fill func(fd int) error) error {
	temporary, err := createTemporary(at)
	if err != nil {
		return err
	}
	defer release(temporary.file)
	if err := lock(temporary.file); err != nil {
		return err
	}
	if err := fill(temporary.file); err != nil {
		w.discard(temporary)
		return err
	}
	return w.publish(temporary, at, want)
}

// createTemporary returns a new, open file.
func createTemporary(at node) (node, error) {
	temporary := at.temporary()
	err := claim(temporary, func(n node) (err error) {
		temporary.file, err = n.open(unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, 0o600)
		return err
	})
	if err != nil {
		return temporary, fmt.Errorf("cannot create the file: %w", err)
	}
	return temporary, nil
}

// publish gives an open temporary file its attributes and its real name, or else removes it.
func (w *writer) publish(temporary, at node, want *Entry) error {
	err := flush(temporary.file)
	if err == nil {
		err = w.target.seal(temporary, want)
	}
	if errors.Is(err, errBusy) { // the name is the other's by now
		return err
	}
	if spoilsCopy(err) {
		w.discard(temporary)
		return err
	}
	return cmp.Or(w.moveInPlace(temporary, at), err)
}

// flush closes a second descriptor of a file. Network storage reports a failed
// write only on closing, and the first descriptor has to keep the lock.
func flush(fd int) error {
	second, err := duplicate(fd)
	if err == nil {
		err = unix.Close(second)
	}
	return writeError(err)
}

func duplicate(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

// seal does all that is left to do to an open file before it gets its name.
func (t *Target) seal(file node, want *Entry) error {
	err := t.finish(file, want)
	if spoilsCopy(err) || !t.transfer.Fsync {
		return err
	}
	return cmp.Or(writeError(uninterrupted(func() error { return unix.Fsync(file.file) })), err)
}
