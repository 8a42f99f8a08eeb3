package frontend

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// lockDescriptor is where the script has opened the lock file. The stages inherit it, and flock(2) belongs
// to the open file, so the lock holds until the last process of the run has ended, however that ends.
const lockDescriptor = 217

// lockFile returns the path of the job's lock, or "" if it runs without one.
func (p *plan) lockFile(log *slog.Logger) string {
	dir, err := p.lockDir()
	if err != nil {
		log.Warn(err.Error())
	}
	if dir == "" {
		return ""
	}
	// Runs that take different parts of the data may go side by side.
	var narrowing []string
	for _, u := range p.uses {
		if u.Narrows && u.Long != "recheck" {
			narrowing = append(narrowing, u.String())
		}
	}
	slices.Sort(narrowing)
	name := sha256.Sum256(fmt.Appendf(nil, "%s %q %q", p.store.name, p.job.identity(), narrowing))
	return fmt.Sprintf("%s/%x", dir, name[:16])
}

// lockDir returns the folder of the locks, or "" if the job runs without one. Its error is a warning.
func (p *plan) lockDir() (string, error) {
	if p.given("dry-run") {
		return "", nil
	}
	// Not in TMPDIR, which differs between cron and a login.
	dir := "/tmp/syncpipe-locks-" + strconv.Itoa(os.Geteuid())
	if err := makePrivate(dir); err != nil {
		return "", fmt.Errorf("a second run of this job would not be noticed: %w", err)
	}
	return dir, nil
}

// makePrivate makes sure of a folder in which no other user can put a link, or hold a lock.
func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Lstat(dir, &stat); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR || int(stat.Uid) != os.Geteuid() || stat.Mode&0o077 != 0 {
		return fmt.Errorf("%s is not a folder of this user's alone", dir)
	}
	return nil
}

// takeLock locks the file that the script has open, and notes the script's process in it.
// The script names that process in SYNCPIPE_LOCK_OWNER, if the job has a lock.
func takeLock() error {
	owner := os.Getenv("SYNCPIPE_LOCK_OWNER")
	if owner == "" {
		return nil
	}
	unix.CloseOnExec(lockDescriptor)
	file := os.NewFile(lockDescriptor, "the lock file")
	defer file.Close()
	err := unix.Flock(lockDescriptor, unix.LOCK_EX|unix.LOCK_NB)
	if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
		return fmt.Errorf("cannot lock the job: %w", err)
	}
	// A run removes its file as it ends. If that came after our open, a third run could lock a new one.
	var stat unix.Stat_t
	wasRemoved := unix.Fstat(lockDescriptor, &stat) == nil && stat.Nlink == 0
	if err != nil || wasRemoved {
		text := make([]byte, 20)
		n, _ := file.ReadAt(text, 0)
		if n == 0 {
			return errors.New("this job is running already; nothing was done")
		}
		return fmt.Errorf("this job is running already, started by process %s; nothing was done", strings.TrimSpace(string(text[:n])))
	}
	_, err = file.WriteAt(fmt.Appendf(nil, "%-20s", owner), 0)
	return err
}
