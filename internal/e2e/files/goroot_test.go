package files

import (
	"os/exec"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab"
)

// A toolchain may be read-only, or reached through a symlink.
const copyGoroot = `cp -R "$1/." src && chmod -R u+w src`

const drift = `set -e
cd src/src
for file in fmt/*.go; do echo '// edited' >> "$file"; done
touch -t 200101010000 strings/*.go
mv net/http net/web
mv bufio/scan.go bufio/scanner.go
rm -r go/types sort/sort.go
chmod 600 bytes/*.go
chmod 700 unicode
chmod -R a-w container
rm io/io.go && mkdir io/io.go && echo inside > io/io.go/file
rm -r expvar && echo 'a file now' > expvar
rm -r flag && ln -s fmt flag
ln errors/errors.go errors/linked.go`

// TestGorootRoundTrip copies a real tree of some 15,000 files, lets it drift, and repairs it.
func TestGorootRoundTrip(t *testing.T) {
	if testing.Short() {
		t.Skip("copies the Go toolchain eight times")
	}
	t.Parallel()
	harness.Need(t, "sshd")
	goroot := goEnv(t, "GOROOT")
	harness.ForEachAccount(t, func(t *testing.T, account lab.Account) {
		w := harness.NewWorkspace(t, lab.Self())
		w.Run(t, copyGoroot, goroot)
		harness.Must(t, account.Own(w.Dir))
		w.Account = account
		sshd, err := lab.StartSSHD(t.Context(), w.At("sshd"), account)
		harness.Must(t, err)
		t.Cleanup(sshd.Stop)
		w.Path = sshd.ClientDir + ":" + w.Path

		remote := lab.Loopback + ":" + w.Dir + "/"
		routes := []route{
			{source: "src/", target: "local/", copy: "local/"},
			{source: "src/", target: remote + "pushed/", copy: "pushed/"},
			{source: remote + "src/", target: "pulled/", copy: "pulled/"},
		}
		for _, r := range routes {
			r.sync(t, w, `find-diff "$@" | batch -n 1000 | apply files "$@"`)
		}
		w.Run(t, drift)
		for _, r := range routes {
			r.sync(t, w, `find-diff -H "$@" | batch -n 100 | apply files --delete "$@"`)
		}
	})
}

type route struct {
	source, target string // the operands
	copy           string // the target as a local path
}

// sync runs the pipeline, after which neither rsync nor the finder may see a difference.
func (r route) sync(t *testing.T, w *harness.Workspace, pipeline string) {
	t.Helper()
	w.ExpectSilence(t, pipeline, r.source, r.target)
	w.ExpectSilence(t, strings.Join(scenario.RsyncOracle, " ")+` src/ "$1"`, r.copy)
	w.ExpectSilence(t, `find-diff -H "$@"`, r.source, r.target)
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	value, err := exec.CommandContext(t.Context(), "go", "env", name).Output()
	harness.Must(t, err)
	return strings.TrimSpace(string(value))
}
