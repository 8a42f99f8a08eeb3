// Package rsync makes a run of rsync look like a function call.
package rsync

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
)

// Settings say how rsync is run.
type Settings struct {
	// Program is the rsync on this machine.
	Program string
	// Shell is the remote shell, or empty for RSYNC_RSH or ssh.
	Shell string
	// Timeout is how long a remote side may be silent.
	Timeout time.Duration
	// Args are the user's RSYNC-OPTIONS. With NoDefaults they replace a stage's own, else they add to them.
	Args       []string
	NoDefaults bool
}

// Parse reads the RSYNC-OPTIONS, and refuses those that the stage can't honour.
func (s Settings) Parse(stage rsyncopts.Stage) (*rsyncopts.Parsed, error) {
	parsed, err := rsyncopts.Parse(s.Args, !s.NoDefaults)
	if err != nil {
		return nil, err
	}
	return parsed, parsed.Check(stage)
}

// A Client runs rsync for one job. Its methods may be called at the same time.
type Client struct {
	program string
	shell   string // the user's -e
	options rsyncopts.Options
	remote  bool // the job has a remote side
	log     *slog.Logger
	shared  *connections // nil unless Share was called
	// scratch is a private folder that holds an empty one.
	scratch  string
	throttle *throttle

	probing sync.Once
	escapes bool // see escapesForShell

	timeout     time.Duration
	sshConfigMu sync.Mutex
	sshConfig   map[string]string // the output of ssh -G, by login
}

// NewClient returns a Client, which must be closed. It takes from options
// those that say how to reach the files.
func NewClient(job *files.Job, settings Settings, options rsyncopts.Options, log *slog.Logger) (*Client, error) {
	program, err := exec.LookPath(settings.Program)
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w; install rsync, or name it with --rsync", settings.Program, files.Cause(errors.Unwrap(err)))
	}
	scratch, err := os.MkdirTemp("", "syncpipe-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder (TMPDIR chooses the place): %w", err)
	}
	shell, _ := options.Last("rsh")
	c := &Client{
		program: program, shell: cmp.Or(shell, settings.Shell), options: options.Only(rsyncopts.Network | rsyncopts.Access), remote: job.Remote(), log: log, scratch: scratch,
		timeout: settings.Timeout, sshConfig: map[string]string{},
		throttle: newThrottle(settings.Timeout, log),
	}
	if err := os.Mkdir(c.Empty().Path, 0o777); err != nil { //nolint:gosec // a new target takes this mode, less the umask
		c.Close()
		return nil, err
	}
	return c, nil
}

// Scratch returns a folder that Close removes.
func (c *Client) Scratch() string { return c.scratch }

// Empty returns an empty folder. A dry run into it lists the source.
func (c *Client) Empty() files.Place { return files.Place{Path: c.scratch + "/empty/"} }

// Close ends the shared connections and removes the temporary files.
func (c *Client) Close() {
	if c.shared != nil {
		c.shared.close()
	}
	_ = os.RemoveAll(c.scratch) // nothing more can be done about it
}

// A Call is one run of rsync.
type Call struct {
	Args     []string
	From, To files.Place
	Stdin    string
	// Item is called for each entry that rsync prints. An error ends the run.
	Item func(Item) error
	// Message, if set, is called for each line on stderr.
	Message func(Message)
	// progress is set by WithProgress.
	progress func(bytes int64)
}

// List returns the call with entries as its list of files.
func (call Call) List(entries []string) Call {
	call.Args = slices.Concat(call.Args, []string{"--from0", "--files-from=-"})
	call.Stdin = strings.Join(entries, "\x00") + "\x00"
	return call
}

// Run runs rsync. If that ends with a status other than 0, the error is an *ExitError.
func (c *Client) Run(ctx context.Context, call Call) error {
	if !call.From.Remote() && !call.To.Remote() {
		return c.runOnce(ctx, call)
	}
	return c.throttle.run(ctx, func() error { return c.runOnce(ctx, call) })
}

// runOnce puts together what the call, its connection and its operands need, and runs it.
func (c *Client) runOnce(ctx context.Context, call Call) error {
	// far is the remote place of this run, if it has one.
	far, passwordVariable := call.To, "SYNCPIPE_TARGET_PASSWORD"
	if call.From.Remote() {
		far, passwordVariable = call.From, "SYNCPIPE_SOURCE_PASSWORD"
	}
	options, shell := c.options, c.shell
	if isLocalRunOfRemoteJob := c.remote && !far.Remote(); isLocalRunOfRemoteJob {
		options, shell = options.Without(rsyncopts.Network), ""
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	guard, err := c.guard(ctx, far, call.Args, cancel)
	if err != nil {
		return err
	}
	if guard.relay != nil {
		defer guard.relay.close()
	}
	if overShell := far.Remote() && !far.Daemon(); overShell && c.shared != nil {
		lease, err := c.shared.acquire(ctx, far.Login(), SplitShell(guard.shell))
		if err != nil {
			return err
		}
		defer lease.release()
		shell = cmp.Or(lease.shell, shell)
	}
	if guard.shell != "" {
		shell = cmp.Or(shell, c.remoteShell()) + " " + guard.shell
	}

	operand := c.spell(ctx, far)
	args := slices.Concat(options.Args(), guard.args, operand.args, call.Args, itemFormat)
	if shell != "" {
		args = append(args, "--rsh="+shell)
	}
	if call.From.Remote() {
		args = append(args, "--", operand.text, call.To.String())
	} else {
		args = append(args, "--", call.From.String(), operand.text)
	}

	cmd := c.command(ctx, args)
	cmd.Env = append(cmd.Environ(), operand.env...)
	if password := os.Getenv(passwordVariable); password != "" && far.Daemon() {
		cmd.Env = append(cmd.Env, "RSYNC_PASSWORD="+password)
	}
	if guard.relay != nil {
		cmd.Env = append(cmd.Env, guard.relay.variable())
		if call.Item != nil {
			call.Item = guard.relay.pausedDuring(call.Item)
		}
	}
	return c.await(ctx, cancel, cmd, call)
}

// command returns a process that may prompt, unless Share was called.
func (c *Client) command(ctx context.Context, args []string) *exec.Cmd {
	c.log.Debug("running " + c.program + " " + strings.Join(args, " "))
	if c.shared != nil {
		return child.Command(ctx, c.program, args...)
	}
	return child.Foreground(ctx, c.program, args...)
}

// await starts a run and reads it to its end. stop must end ctx, and so cmd.
func (c *Client) await(ctx context.Context, stop context.CancelCauseFunc, cmd *exec.Cmd, call Call) error {
	passwordFile, _ := c.options.Last("password-file")
	stderr := &Stderr{each: call.Message, passwordFile: passwordFile}
	cmd.Stdin, cmd.Stderr = strings.NewReader(call.Stdin), stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot run %s: %w", c.program, files.Cause(err))
	}
	// A descendant may hold the pipe open after rsync is killed.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	readErr := readItems(withoutProgress(stdout, call.progress), call.Item)
	readErr = cmp.Or(context.Cause(ctx), readErr)
	if readErr != nil {
		stop(readErr)
	}
	return cmp.Or(readErr, stderr.Exit("rsync", cmd.Wait()))
}

func readItems(stdout io.Reader, each func(Item) error) error {
	lines := bufio.NewReaderSize(stdout, 64<<10)
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil // a line without its end names the wrong path, and the exit status tells of it
		} else if err != nil {
			return err
		}
		line = line[:len(line)-1]
		if dir, ok := strings.CutPrefix(line, "skipping directory "); ok {
			return fmt.Errorf("rsync skips the directory %s; add -r or -a to the rsync options", Unescape(dir))
		}
		if item, ok := ParseItem(line); ok && each != nil {
			if err := each(item); err != nil {
				return err
			}
		}
	}
}
