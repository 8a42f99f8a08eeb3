//go:build linux

package files

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/proxy"
)

// The suite stalls ssh. These are the file commands' other deadlines, and what must not trip them.
func TestFileDeadlines(t *testing.T) {
	t.Parallel()
	_, err := lab.FindSSHD()
	harness.SkipOn(t, err)
	dir := t.TempDir()
	sshd, err := lab.StartSSHD(t.Context(), dir+"/.sshd", lab.Self())
	harness.Must(t, err)
	t.Cleanup(sshd.Stop)
	daemon, err := lab.StartRsyncd(t.Context(), dir+"/.rsyncd", dir, lab.Self())
	harness.Must(t, err)
	t.Cleanup(daemon.Stop)
	harness.Must(t, lab.WriteProgram(dir+"/other-shell", "#!/bin/sh\nexec ssh \"$@\"\n"))
	run := func(line string) (string, int) {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Hung)
		defer cancel()
		cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", line)
		cmd.Dir, cmd.WaitDelay = dir, time.Second
		cmd.Env = append(os.Environ(), "PATH="+sshd.ClientDir+":"+harness.Product.Path(), "FAR="+lab.Loopback+":"+dir)
		said, _ := cmd.CombinedOutput()
		return string(said), cmd.ProcessState.ExitCode()
	}
	// The records of many/ are more than the pipes hold.
	if said, status := run(`mkdir many one && head -c 300000 /dev/urandom >one/big && cd many && seq -f %0200g 3000 | xargs touch`); status != 0 {
		t.Fatal(said)
	}

	const never, silent = -1, "silent for longer than --timeout|io timeout"
	var all sync.WaitGroup // they mostly wait, so more may run at once than t.Parallel allows
	for _, c := range []struct {
		name, line string
		stallAfter int64 // bytes from the daemon
		healAfter  time.Duration
		status     int
		want       string
	}{
		{"no greeting", `find-diff -c --timeout 1 $URL/many/ a/`, 0, 0, 2, silent},
		{"silent listing", `find-diff --timeout 1 $URL/many/ a/ | tail -n 1`, 5000, 0, 2, silent},
		{"silent pull", `printf 'big\0' | apply files -0 --timeout 2 --retries 0 $URL/one/ b/`, 100000, 0, 2, silent},
		{"silent push", `printf 'big\0' | apply files -0 --timeout 2 --retries 0 one/ $URL/c/`, 200, 0, 2, silent},
		{"own socket options", `find-diff --timeout 1 $URL/many/ a/ -- -4`, 0, 0, 2, "io timeout"},
		{"silent other shell", `find-diff --timeout 1 -e ./other-shell $FAR/one/ a/ -- --rsync-path='cat >/dev/null #'`, never, 0, 2, "io timeout"},
		{"long checksum at a daemon", `find-diff -c --timeout 8 $URL/many/ a/ | wc -l`, 5000, 12 * time.Second, 0, "3001"},
		{"long checksum over ssh", `find-diff -c --timeout 8 $FAR/one/ a/ -- --rsync-path='sleep 12; rsync'`, never, 0, 0, "big"},
		{"stalled pipe at a daemon", `find-diff --timeout 8 many/ $URL/a/ | (read -r; sleep 12; wc -l)`, never, 0, 0, "3000"},
		{"stalled pipe over ssh", `find-diff --timeout 8 many/ $FAR/a/ | (read -r; sleep 12; wc -l)`, never, 0, 0, "3000"},
		{"stalled pipe over another shell", `find-diff --timeout 8 -e ./other-shell many/ $FAR/a/ | (read -r; sleep 12; wc -l)`, never, 0, 0, "3000"},
		{"defaults for ssh", `find-diff -v one/ $FAR/a/`, never, 0, 0, "=ssh -o ConnectTimeout=300 -o ServerAliveInterval=75 -- "},
		{"the user's own for ssh", `find-diff -v -e 'ssh -o ConnectTimeout=77 -o ServerAliveCountMax=9' one/ $FAR/a/`, never, 0, 0, "CountMax=9 -o ServerAliveInterval=30 -- "},
	} {
		p, err := proxy.Start(fmt.Sprint(lab.Loopback, ":", daemon.Port))
		harness.Must(t, err)
		t.Cleanup(p.Close)
		if c.stallAfter != never {
			p.StallAfter(c.stallAfter)
		}
		if c.healAfter > 0 {
			all.Go(func() {
				harness.Await(harness.Hung, p.Stalled)
				time.Sleep(c.healAfter)
				if err := p.Heal(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		all.Go(func() {
			said, status := run(strings.ReplaceAll(c.line, "$URL", "rsync://"+p.Addr+"/lab"))
			if status != c.status || !regexp.MustCompile(c.want).MatchString(said) {
				t.Errorf("%s: want status %d and %q, got %d and:\n%.1000s", c.name, c.status, c.want, status, said)
			}
		})
	}
	all.Wait()
}
