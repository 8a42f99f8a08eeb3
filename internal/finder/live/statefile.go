package live

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	stateVersion = 1
	// stateMark is the first name in a state file. A file without it is somebody else's, and is never replaced.
	stateMark    = `"syncpipe_state"`
	maxStateSize = 64 << 20
)

// A state is where a run has left off. Text is kept as bytes wherever it need not be UTF-8.
type state struct {
	Version int    `json:"syncpipe_state"`
	Job     string `json:"job"`
	// LastFull is when the last whole comparison began.
	LastFull time.Time `json:"last_full,omitzero"`
	// Source and Target are the feeds' positions. What differed before them is Outstanding.
	Source      string        `json:"source"`
	Target      string        `json:"target"`
	Outstanding []outstanding `json:"outstanding"`
	Checksum    uint64        `json:"checksum,string"`
}

// outstanding is what is left to compare of a unit: these keys, or with none all of it.
type outstanding struct {
	Unit []byte   `json:"unit"`
	Keys [][]byte `json:"keys,omitempty"`
}

// encode also sets the checksum, which is of the content, however an editor has spaced it.
func (s *state) encode() ([]byte, error) {
	s.Checksum = 0
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	s.Checksum = xxh3.Hash(data)
	data, err = json.Marshal(s, jsontext.WithIndent(" "))
	return append(data, '\n'), err
}

// A stateFile belongs to one job.
type stateFile struct {
	path, job string
	// written is the checksum of what the file holds.
	written uint64
	// locked is open for as long as the run lasts.
	locked *os.File
}

// resolved is the file itself, if the path is a symbolic link.
func (f *stateFile) resolved() string {
	if linked, err := filepath.EvalSymlinks(f.path); err == nil {
		return linked
	}
	return f.path
}

// lock keeps other runs out until unlock, or the end of the process. It locks a file beside the state, since each write replaces that.
// The lock file stays: if it were removed, two runs could each lock one of that name.
func (f *stateFile) lock() error {
	if _, err := f.exists(); err != nil { // nothing is to be made beside a device or a directory
		return err
	}
	file, err := os.OpenFile(f.resolved()+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write it: %w", err)
	}
	// Any other error means a file system without locks, which is no reason to refuse the run.
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return errors.Join(errors.New("another run is using it; wait for its end, or give each run a file of its own"), file.Close())
	}
	f.locked = file
	return nil
}

// unlock does nothing if there is no state file, or no lock.
func (f *stateFile) unlock() {
	if f != nil && f.locked != nil {
		_ = f.locked.Close() // nothing was written to it
	}
}

// exists refuses what can't be a state file.
func (f *stateFile) exists() (bool, error) {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxStateSize {
		return false, errors.New("it is not a state file, which is a plain file of 64 MiB at most")
	}
	return true, nil
}

// A damagedError says that a file is ours, but can't be trusted.
type damagedError struct{ cause error }

func (e damagedError) Error() string { return "it is damaged: " + e.cause.Error() }

// read returns nil if there is no state yet.
func (f *stateFile) read() (*state, error) {
	if exists, err := f.exists(); !exists {
		return nil, err
	}
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	return f.decode(bytes.TrimSpace(data))
}

func (f *stateFile) decode(data []byte) (*state, error) {
	if len(data) == 0 { // as mktemp makes it
		return nil, nil
	}
	if !bytes.Contains(data, []byte(stateMark)) || data[0] != '{' {
		return nil, errors.New("it is not a state file, and is left as it is; name another, or remove it")
	}
	var head struct {
		Version int `json:"syncpipe_state"`
	}
	if err := json.Unmarshal(data, &head); err == nil && head.Version > stateVersion {
		return nil, fmt.Errorf("a later release has written it, in version %d; remove it to compare in full", head.Version)
	}
	saved := &state{}
	if err := json.Unmarshal(data, saved); err != nil {
		return nil, damagedError{errors.New("it is cut short, or not valid JSON")}
	}
	claimed := saved.Checksum
	if _, err := saved.encode(); err != nil || saved.Checksum != claimed {
		return nil, damagedError{errors.New("its checksum is wrong")}
	}
	if saved.Job != f.job {
		return nil, fmt.Errorf("it belongs to another job, %s, and this one is %s; give each job a file of its own", saved.Job, f.job)
	}
	return saved, nil
}

// write replaces the file in one step, unless it holds this state already.
func (f *stateFile) write(now state) error {
	now.Version, now.Job = stateVersion, f.job
	data, err := now.encode()
	if err != nil || now.Checksum == f.written {
		return err
	}
	path := f.resolved()
	temporary, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temporary.Write(data)
	if err = cmp.Or(err, temporary.Sync(), temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	f.written = now.Checksum
	return nil
}
