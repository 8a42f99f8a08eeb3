package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
)

// leaveTime is how long a remote shell gets to end by itself.
const leaveTime = time.Second

// A Session is a program that runs on another machine.
type Session struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd    *exec.Cmd
	stderr rsync.Stderr
	kill   context.CancelFunc
}

// A Launcher makes the command of a remote shell, and so decides whether it may prompt.
type Launcher func(ctx context.Context, name string, args ...string) *exec.Cmd

// StartSession runs a program on the host of a place, through the remote shell
// that rsync would use. The session must be closed.
func StartSession(launch Launcher, shell string, at files.Place, program string, args ...string) (*Session, error) {
	argv := rsync.SplitShell(rsync.RemoteShell(shell))
	if len(argv) == 0 {
		return nil, errors.New("the remote shell is blank")
	}
	host := at.Login()
	if i := strings.LastIndexByte(host, '@'); i >= 0 {
		argv, host = append(argv, "-l", host[:i]), host[i+1:]
	}
	if host == "" || host[0] == '-' {
		return nil, fmt.Errorf("%s names no host", at)
	}
	argv = append(argv, host, quote(program))
	for _, arg := range args {
		argv = append(argv, quote(arg))
	}

	ctx, kill := context.WithCancel(context.Background())
	s := &Session{cmd: launch(ctx, argv[0], argv[1:]...), kill: kill}
	s.cmd.Stderr = &s.stderr
	var err error
	s.Stdin, err = s.cmd.StdinPipe()
	if err == nil {
		s.Stdout, err = s.cmd.StdoutPipe()
	}
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		kill()
		return nil, fmt.Errorf("cannot run the remote shell %s: %w", argv[0], files.Cause(err))
	}
	return s, nil
}

var (
	plainWord = regexp.MustCompile(`^[\w./-]*$`)
	homeDir   = regexp.MustCompile(`^~[\w.-]*/`)
)

// quote leaves the far shell nothing to act on but a leading ~/ or ~user/.
func quote(word string) string {
	home := homeDir.FindString(word)
	if plainWord.MatchString(word[len(home):]) {
		return word
	}
	return home + "'" + strings.ReplaceAll(word[len(home):], "'", `'\''`) + "'"
}

func (s *Session) String() string { return strings.Join(s.cmd.Args, " ") }

// Close ends the program's input, and soon after the remote shell. It returns
// an *rsync.ExitError if that has failed. Both pipes are closed then.
func (s *Session) Close() error {
	defer s.kill()
	_ = s.Stdin.Close() // the exit status tells more
	defer time.AfterFunc(leaveTime, s.kill).Stop()
	return s.stderr.Exit("the remote shell", s.cmd.Wait())
}
