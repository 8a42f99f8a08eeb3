package rsync

import (
	"context"
	"os"
	"slices"
	"time"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
)

// A Pipeline is a finder and an apply that are about to reach the same host.
type Pipeline struct {
	Timeout time.Duration
	// Jobs is the number of workers in each stage, or 0 for their defaults.
	Jobs    int
	Follows bool
}

// A Login is an ssh connection that outlives this process.
type Login struct {
	// Shell is the remote shell that uses it.
	Shell string
	// LogOut is the command that ends it. Dir, which holds its socket, is to be removed after that.
	LogOut []string
	Dir    string
}

// LogInForPipeline opens one ssh connection, so that a password is asked for once.
// It returns nil where the stages had better log in by themselves.
func LogInForPipeline(ctx context.Context, far files.Place, options rsyncopts.Options, pipeline Pipeline) (*Login, error) {
	shell, _ := options.Last("rsh")
	c := &Client{shell: shell, options: options, timeout: pipeline.Timeout, sshConfig: map[string]string{}}
	c.Share(1)
	s, login := c.shared, far.Login()
	if !s.isSSH() {
		return nil, nil
	}
	// The stages reconnect after an outage, and spread many jobs over several connections. A shared login does neither.
	if (pipeline.Follows || pipeline.Jobs > perConnection) && c.LogInEarly(ctx, far) {
		s.close()
		return nil, nil
	}
	if pipeline.Follows { // a quiet source leaves the connection idle; ssh takes the first value
		s.argv = append(s.argv, "-o", "ControlPersist=12h")
	}
	deadlines, _ := c.sshDeadlines(ctx, far)
	socket, err := s.open(ctx, route{login: login}, deadlines, child.Foreground)
	if err != nil || socket == "" {
		_ = os.Remove(s.dir)
		return nil, err
	}
	return &Login{
		Shell:  s.shell + " -o ControlMaster=no -o ControlPath=" + socket,
		Dir:    s.dir,
		LogOut: slices.Concat(s.argv[:1], s.args(login, "-o", "ControlPath="+socket, "-O", "exit")),
	}, nil
}
