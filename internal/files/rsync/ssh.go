package rsync

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
)

// perConnection stays below the 10 sessions that sshd allows by default.
const perConnection = 8

// connections shares ssh connections among rsync processes, which saves a
// login for each.
type connections struct {
	shell string   // the remote shell as rsync is given it
	argv  []string // and in words
	slots chan int

	mu      sync.Mutex
	dir     string
	masters map[route]*master
}

// A route is one of the connections to a host.
type route struct {
	login  string
	number int
}

type master struct {
	socket string // empty if the user's settings leave no room for ours
}

// Share prepares c for up to jobs runs at a time, which outlive a first
// interrupt and so can't prompt. If the remote shell is ssh, they share
// connections, and only opening those may prompt.
func (c *Client) Share(jobs int) {
	shell := c.remoteShell()
	c.shared = &connections{shell: shell, argv: SplitShell(shell), slots: make(chan int, jobs), masters: map[route]*master{}}
	for _, family := range []string{"4", "6"} {
		if c.options.Has("ipv" + family) {
			c.shared.argv = append(c.shared.argv, "-"+family)
		}
	}
	for slot := range jobs {
		c.shared.slots <- slot
	}
}

var (
	shellWord   = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^ ])+`)
	shellQuoted = regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"`)
)

// SplitShell splits a remote shell as rsync does: at spaces, with quotes that
// are doubled to stand for themselves, and no backslashes.
func SplitShell(shell string) []string {
	words := shellWord.FindAllString(shell, -1)
	for i, word := range words {
		words[i] = shellQuoted.ReplaceAllStringFunc(word, func(quoted string) string {
			quote := quoted[:1]
			return strings.ReplaceAll(quoted[1:len(quoted)-1], quote+quote, quote)
		})
	}
	return words
}

// LogInEarly opens the first shared connection to a place, so that the first run
// need not wait for it, and reports whether it is open. It never prompts, since
// the finder may be doing so. After a failure, the first run tries again.
func (c *Client) LogInEarly(ctx context.Context, far files.Place) bool {
	if !far.Remote() || far.Daemon() || !c.shared.isSSH() {
		return false
	}
	options, _ := c.sshDeadlines(ctx, far)
	socket, err := c.shared.open(ctx, route{login: far.Login()}, append(options, "-o", "BatchMode=yes"), child.Command)
	return err == nil && socket != ""
}

func (s *connections) isSSH() bool { return len(s.argv) > 0 && filepath.Base(s.argv[0]) == "ssh" }

// A launcher is child.Foreground or child.Command.
type launcher func(ctx context.Context, name string, args ...string) *exec.Cmd

type lease struct {
	shell   string // empty to leave the user's as it is
	release func()
}

func (s *connections) acquire(ctx context.Context, login string, deadlines []string) (lease, error) {
	if !s.isSSH() {
		return lease{release: func() {}}, nil
	}
	slot := <-s.slots
	l := lease{release: func() { s.slots <- slot }}
	socket, err := s.open(ctx, route{login, slot / perConnection}, deadlines, child.Foreground)
	if err != nil {
		l.release()
		return lease{}, err
	}
	if socket != "" {
		l.shell = s.shell + " -o ControlMaster=no -o ControlPath=" + socket
	}
	return l, nil
}

// open returns the socket of a live master, logging in if need be.
func (s *connections) open(ctx context.Context, r route, options []string, launch launcher) (string, error) {
	s.mu.Lock() // also keeps prompts apart
	defer s.mu.Unlock()
	m := s.masters[r]
	if m == nil {
		m = &master{s.newSocket(ctx, r.login)}
		s.masters[r] = m
	}
	if _, err := os.Lstat(m.socket); err == nil || m.socket == "" {
		return m.socket, nil
	}
	cmd := launch(ctx, s.argv[0], s.args(r.login, slices.Concat(masterOptions(m.socket), options, []string{"-f", "-N"})...)...)
	stderr := &Stderr{}
	cmd.Stderr = stderr
	return m.socket, stderr.Exit("ssh to "+r.login, cmd.Run())
}

// masterOptions make a master end by itself, should we be killed.
func masterOptions(socket string) []string {
	return []string{"-o", "ControlMaster=yes", "-o", "ControlPersist=60", "-o", "ControlPath=" + socket}
}

// args puts our options after the user's, because ssh takes the first value of each.
func (s *connections) args(login string, options ...string) []string {
	return slices.Concat(s.argv[1:], options, []string{"--", login})
}

// newSocket returns a path for a master's socket, or "" if the user's own
// settings share connections already, or forbid it.
func (s *connections) newSocket(ctx context.Context, login string) string {
	settings := func(options ...string) string {
		out, _ := child.Command(ctx, s.argv[0], s.args(login, append(options, "-G")...)...).Output()
		return string(out) // empty if this isn't OpenSSH
	}
	if strings.Contains(settings(), "\ncontrolpath ") {
		return ""
	}
	if s.dir == "" {
		// Not in TMPDIR: a socket's path may be 104 bytes long at most.
		dir, err := os.MkdirTemp("/tmp", "syncpipe-ssh-")
		if err != nil {
			return ""
		}
		s.dir = dir
	}
	socket := fmt.Sprintf("%s/%d", s.dir, len(s.masters))
	withOurs := settings(masterOptions(socket)...)
	oursHold := strings.Contains(withOurs, "\ncontrolpath "+socket+"\n") && strings.Contains(withOurs, "\ncontrolmaster true\n")
	if !oursHold {
		return ""
	}
	return socket
}

// close ends the masters. One that doesn't answer ends by itself later.
func (s *connections) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for r, m := range s.masters {
		if m.socket != "" {
			_ = child.Command(ctx, s.argv[0], s.args(r.login, "-o", "ControlPath="+m.socket, "-O", "exit")...).Run()
		}
	}
	if s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
}
