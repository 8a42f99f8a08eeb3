package report

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"syncpipe/internal/localpath"
)

var opening = regexp.MustCompile(`^\s*\{\s*"format":\s*"` + formatName + `"`)

// A File is where a report goes.
type File struct {
	path string
	// isStream is for a pipe, a device or an open descriptor, which takes one report and can't be replaced.
	isStream bool
	stream   *os.File
}

// Locate returns the place that path names, and writes nothing. It refuses one that is
// also among the other words of the command line, or that holds something else than a report.
func Locate(path string, otherWords []string) (*File, error) {
	if path == "-" {
		return nil, errors.New("stdout is for records; name a file, or /dev/stderr")
	}
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, cause(err)
	}
	exists := err == nil
	switch {
	case exists && info.IsDir() || strings.HasSuffix(path, "/"):
		return nil, errors.New("it is a directory")
	case exists && isOpenAs(info, os.Stderr):
		return &File{path: path, isStream: true, stream: os.Stderr}, nil
	case exists && info.Mode()&fs.ModeCharDevice != 0:
		return &File{path: path, isStream: true}, nil
	case exists && info.Mode()&fs.ModeDevice != 0:
		return nil, errors.New("it is a block device")
	case exists && (isOpenAs(info, os.Stdout) || isOpenAs(info, os.Stdin)):
		return nil, errors.New("it is this command's stdin or stdout, which are for records; name another file, or /dev/stderr")
	}
	place := localpath.Resolve(path)
	for _, word := range otherWords {
		other, err := os.Stat(word)
		if word != "" && localpath.Resolve(word) == place || exists && err == nil && os.SameFile(info, other) {
			return nil, errors.New("the command line names that file for something else too")
		}
	}
	if exists && (!info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")) {
		return &File{path: path, isStream: true}, nil
	}
	if exists {
		if err := checkReplaceable(place); err != nil {
			return nil, err
		}
	}
	return &File{path: place}, nil
}

// checkReplaceable keeps "--report $UNSET dump.ndjson URL" from destroying the dump.
func checkReplaceable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return cause(err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 256))
	if err != nil {
		return cause(err)
	}
	if len(start) > 0 && !opening.Match(start) {
		return errors.New("the file exists and is no report; remove it, or name another")
	}
	return unix.Access(path, unix.W_OK)
}

func isOpenAs(info fs.FileInfo, file *os.File) bool {
	open, err := file.Stat()
	return err == nil && os.SameFile(info, open)
}

// LiesIn reports whether the report is a file somewhere below a directory.
func (f *File) LiesIn(dir string) bool {
	return !f.isStream && localpath.LiesIn(f.path, dir)
}

// Open opens a stream, so that a fault shows before the work is done. For a pipe it waits for a reader.
func (f *File) Open() (err error) {
	if f.isStream && f.stream == nil {
		f.stream, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return cause(err)
}

// Reserve puts the report of a run that has only begun in the place of an earlier one. A stream gets nothing.
func (f *File) Reserve(d *Document) error {
	if f.isStream {
		return nil
	}
	return f.Write(d)
}

// Write replaces a file in one step, or adds the report to a stream.
func (f *File) Write(d *Document) error {
	text, err := d.JSON()
	if err = cmp.Or(err, f.Open()); err != nil {
		return err
	}
	if f.isStream {
		_, err = f.stream.Write(text)
		return cause(err)
	}
	if err := replace(f.path, text); err != nil {
		_ = os.Truncate(f.path, 0) // as on a full disk: an empty file can't pass for this run's report
		return cause(err)
	}
	return nil
}

func replace(path string, text []byte) error {
	// Unlike os.CreateTemp, this leaves a new report's mode to the umask.
	temporary, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".report."+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if earlier, err := os.Stat(path); err == nil {
		_ = temporary.Chmod(earlier.Mode().Perm()) // some file systems have no modes
	}
	_, err = temporary.Write(text)
	if err = cmp.Or(err, temporary.Sync(), temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
	}
	return err
}

// cause drops the path from an error, since it may be that of a temporary file.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot %s it: %w", failure.Op, failure.Err)
	}
	return err
}
