package rsync

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"syncpipe/internal/child"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
)

// A guard ends a run whose connection has died.
//
// The best is ssh's own probes, and for a daemon a relay. rsync's --timeout is
// the last resort: it takes a long checksum for a dead peer, and its own
// keep-alives for signs of a live one.
type guard struct {
	args  []string // for rsync
	shell string   // options to follow the remote shell
	relay *relay   // nil unless rsync is to reach a daemon through it
}

// guard returns what a run with these options needs. Its relay must be closed.
func (c *Client) guard(ctx context.Context, far files.Place, args []string, stop context.CancelCauseFunc) (g guard, err error) {
	if !far.Remote() {
		return g, nil
	}
	overTCP := far.Daemon() && c.shell == ""
	if !overTCP {
		if options, isOpenSSH := c.sshDeadlines(ctx, far); isOpenSSH {
			return guard{shell: strings.Join(options, " ")}, nil
		}
	}
	given, _ := rsyncopts.Read(args) // they are ours, or have been parsed before
	checksum, limit := given.Has("checksum"), seconds(c.timeout)
	userHasProxy := os.Getenv("RSYNC_PROXY") != "" || os.Getenv("RSYNC_CONNECT_PROG") != ""
	// A relay would rob these of their meaning.
	userSetsSocket := len(c.options.Named("address", "sockopts", "ipv4", "ipv6", "contimeout")) > 0
	switch {
	case overTCP && !userHasProxy && !userSetsSocket:
		g.relay, err = startRelay(ctx, c.timeout, checksum, stop)
	case overTCP && !c.options.Has("contimeout"):
		g.args = append(g.args, "--contimeout="+limit)
	}
	switch {
	case checksum, c.options.Has("timeout"):
		// A checksum may rightly take any time, and the user's own limit stands.
	case !given.Has("dry-run"):
		// Even beside a relay, because it makes both sides send keep-alives while they work.
		g.args = append(g.args, "--timeout="+limit)
	case g.relay == nil:
		// A scan waits while its reader is slow, and the far side must not give up on it then.
		g.args = append(g.args, "--timeout="+limit, "--remote-option=--timeout=0")
	}
	return g, err
}

// seconds rounds up, since rsync and ssh read 0 as "never".
func seconds(d time.Duration) string {
	return strconv.FormatInt(int64(min(d+time.Second-1, 1000*time.Hour)/time.Second), 10)
}

var (
	notPartOfLogin = regexp.MustCompile(`(?i)^rsync://|(?::\d+)?/$|:$`)
	aliveCount     = regexp.MustCompile(`\nserveralivecountmax (\d+)\n`)
)

// sshDeadlines returns the options for those deadlines that the user's settings
// leave open, or false if the remote shell isn't OpenSSH. Its probes are
// answered by the server itself, however busy or blocked either rsync is.
func (c *Client) sshDeadlines(ctx context.Context, far files.Place) ([]string, bool) {
	argv, login := SplitShell(c.remoteShell()), far.Login()
	if len(argv) == 0 || filepath.Base(argv[0]) != "ssh" {
		return nil, false
	}
	if far.Daemon() {
		login = notPartOfLogin.ReplaceAllString(login, "")
	}
	c.sshConfigMu.Lock()
	defer c.sshConfigMu.Unlock()
	if c.sshConfig[login] == "" {
		// On Debian, BatchMode brings an interval that would pass for the user's.
		out, _ := child.Command(ctx, argv[0], slices.Concat([]string{"-o", "BatchMode=no"}, argv[1:], []string{"-G", "--", login})...).Output()
		c.sshConfig[login] = string(out)
	}
	return unsetDeadlines(c.sshConfig[login], c.timeout)
}

// unsetDeadlines is sshDeadlines for the output of ssh -G.
func unsetDeadlines(settings string, timeout time.Duration) (options []string, known bool) {
	count := aliveCount.FindStringSubmatch(settings)
	if count == nil {
		return nil, false
	}
	if strings.Contains(settings, "\nconnecttimeout none\n") {
		options = append(options, "-o", "ConnectTimeout="+seconds(timeout))
	}
	if strings.Contains(settings, "\nserveraliveinterval 0\n") {
		// ssh gives up one interval after the last probe.
		probes, _ := strconv.Atoi(count[1])
		options = append(options, "-o", fmt.Sprint("ServerAliveInterval=", seconds(max(timeout/time.Duration(probes+1), 1))))
	}
	return options, true
}

func (c *Client) remoteShell() string { return RemoteShell(c.shell) }

// RemoteShell returns the remote shell that rsync uses when its -e is given, or is empty.
func RemoteShell(given string) string { return cmp.Or(given, os.Getenv("RSYNC_RSH"), "ssh") }
