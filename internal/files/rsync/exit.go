package rsync

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A Message is a line that rsync or ssh wrote to stderr.
type Message string

// Errno returns the number with which rsync ends a failed system call, or 0.
// Up to 34, the numbers are the same on Linux, the BSDs and macOS.
func (m Message) Errno() syscall.Errno {
	rest, closed := strings.CutSuffix(string(m), ")")
	n, err := strconv.ParseUint(rest[strings.LastIndexByte(rest, '(')+1:], 10, 16)
	if !closed || err != nil {
		return 0
	}
	return syscall.Errno(n)
}

// Has reports whether the message holds any of the phrases.
func (m Message) Has(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(string(m), p) })
}

func (m Message) starts(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(string(m), p) })
}

// Vanished reports whether the message says only that an entry isn't there.
func (m Message) Vanished() bool {
	errno := m.Errno()
	return m.starts("file has vanished: ", "directory has vanished: ") ||
		m.starts("rsync: [sender] link_stat ", "rsync: link_stat ") && (errno == syscall.ENOENT || errno == syscall.ENOTDIR)
}

// NoSpace reports whether the message tells of a full disk or quota. The number of EDQUOT differs between systems.
func (m Message) NoSpace() bool {
	return m.Errno() == syscall.ENOSPC || m.Errno() != 0 && m.Has(" quota exceeded (", ": Quota exceeded (")
}

// Remark reports whether the message names no fault of its own.
func (m Message) Remark() bool {
	return m.starts("rsync error: some files/attrs", "rsync warning: ", "Warning: Permanently added", "*** Skipping any contents") ||
		// Past sshd's MaxSessions, ssh says so and logs in by itself.
		m.Has("mux_client_request_session: session request failed", "already exists, disabling multiplexing")
}

// InTheWay returns the path at which a directory kept another type of entry from being made.
func (m Message) InTheWay() (string, bool) {
	_, path, found := strings.Cut(string(m), ": ")
	return path, found && m.starts("could not make way for new ")
}

// maxMessages bounds what is kept of one run's stderr.
const maxMessages = 10000

// Stderr collects the messages of rsync or a remote shell.
type Stderr struct {
	each func(Message)
	// passwordFile is the value of --password-file, or "".
	passwordFile string

	partial  []byte
	problems []Message
	vanished bool
}

func (m *Stderr) Write(p []byte) (int, error) {
	m.partial = append(m.partial, p...)
	for {
		line, rest, found := bytes.Cut(m.partial, []byte("\n"))
		if !found {
			return len(p), nil
		}
		m.add(Message(Unescape(strings.TrimSuffix(string(line), "\r"))))
		m.partial = rest
	}
}

func (m *Stderr) add(message Message) {
	switch {
	case message == "" || message.Remark():
	case message.Vanished():
		m.vanished = true
	case len(m.problems) < maxMessages:
		m.problems = append(m.problems, message)
	}
	if m.each != nil && message != "" {
		m.each(message)
	}
}

// Exit turns the result of waiting for a process into an error of ours.
func (m *Stderr) Exit(program string, waitErr error) error {
	m.add(Message(m.partial))
	if exit, ok := errors.AsType[*exec.ExitError](waitErr); ok {
		return &ExitError{
			program: program, state: exit.String(), Code: exit.ExitCode(), Problems: m.problems, passwordFile: m.passwordFile, vanished: m.vanished,
		}
	}
	if errors.Is(waitErr, exec.ErrWaitDelay) {
		return nil // it succeeded, and left an ssh master that holds stderr
	}
	return waitErr
}

// Exit statuses, from rsync(1).
const (
	exitProtocol = 2
	exitSocket   = 10
	exitFileIO   = 11
	exitPartial  = 23
	exitVanished = 24
)

// An ExitError is a run that didn't end with status 0.
type ExitError struct {
	Code int
	// Problems are the messages, but for remarks and vanished files.
	Problems []Message

	program, state string
	passwordFile   string
	vanished       bool
}

func (e *ExitError) Error() string {
	text := fmt.Sprintf("%s failed (%s)", e.program, e.state)
	if len(e.Problems) > 0 {
		text += ": " + string(e.Problems[0])
	}
	if len(e.Problems) > 1 {
		text += "; " + string(e.Problems[1])
	}
	return text + e.passwordHint()
}

func (e *ExitError) passwordHint() string {
	isRefused := e.Has("auth failed on module")
	switch {
	case isRefused && e.passwordFile != "":
		return "; check the user's name and " + e.passwordFile + ", whose whole first line is the password, with any spaces, quotes or byte order mark"
	case isRefused:
		return "; give the daemon's password in RSYNC_PASSWORD or with --password-file"
	case e.Has("failed to read a password from"):
		return "; the file is empty, or is a pipe, which only the first run of rsync can read"
	case e.Has("password file must not be other-accessible") && e.passwordFile != "":
		return "; run chmod 600 on " + e.passwordFile
	}
	return ""
}

// Has reports whether any problem holds one of the phrases.
func (e *ExitError) Has(phrases ...string) bool {
	return slices.ContainsFunc(e.Problems, func(m Message) bool { return m.Has(phrases...) })
}

// Partial reports whether the run reached both sides, and failed on some files.
func (e *ExitError) Partial() bool {
	// A full disk kills the receiver, and the sender may see only the broken pipe.
	return e.Code == exitPartial || e.Code == exitVanished || e.Code == exitFileIO || e.Has("write failed on ")
}

// Transient reports whether the connection or the process was lost, or the source
// has changed under it, so that another try may succeed.
func (e *ExitError) Transient() bool {
	if e.Has("Permission denied (", "Host key verification failed", "Could not resolve hostname", "command not found", ": not found",
		"auth failed", "Unknown module", "access denied", "unknown option", "unrecognized option", "read only", "Failed to exec") {
		return false
	}
	if e.Code == exitProtocol {
		return e.sourceChanged()
	}
	// Killed; start of protocol; socket; data stream; IPC; sibling crashed,
	// killed or signalled; two time-outs; ssh.
	return slices.Contains([]int{-1, 5, 10, 12, 14, 15, 16, 19, 20, 30, 35, 255}, e.Code)
}

// sourceChanged reports whether files have gone from the source since rsync listed
// them. Under --hard-links it may then break off, as if the two sides didn't fit.
func (e *ExitError) sourceChanged() bool {
	return e.vanished || slices.ContainsFunc(e.Problems, func(m Message) bool {
		return m.Has("send_files failed to open") && m.Errno() == syscall.ENOTDIR
	})
}

// IgnoreVanished returns nil for a run whose only fault was that listed
// entries aren't there, and any other error as it is.
func IgnoreVanished(err error) error {
	exit, ok := errors.AsType[*ExitError](err)
	if !ok || len(exit.Problems) > 0 {
		return err
	}
	if exit.Code == exitVanished || exit.Code == exitPartial && exit.vanished {
		return nil
	}
	return err
}

// SplitPartial tells a run's trouble with some files from a failure of the whole run.
// At most one of its results is set.
func SplitPartial(err error) (someFiles *ExitError, wholeRun error) {
	if exit, ok := errors.AsType[*ExitError](err); ok && exit.Partial() {
		return exit, nil
	}
	return nil, err
}
