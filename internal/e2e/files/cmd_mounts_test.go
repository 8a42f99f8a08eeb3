package files

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab/fusefs"
)

func cmdTmpfs(ts *testscript.TestScript, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: tmpfs DIR SIZE")
	}
	scenario.Require(ts, []string{"root"})
	s, dir := scenario.Of(ts), ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(dir, 0o755))
	// Root in a container may still be forbidden to mount.
	if err := ts.Exec("mount", "-t", "tmpfs", "-o", "mode=755,size="+args[1], "tmpfs", dir); err != nil {
		s.Lacks(ts, fmt.Errorf("cannot mount a tmpfs: %w", err))
	}
	ts.Defer(func() {
		if said, err := exec.Command("umount", "--lazy", dir).CombinedOutput(); err != nil {
			s.T.Fatal("umount: ", err, ": ", string(said))
		}
	})
}

func cmdCaseBlind(ts *testscript.TestScript, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: caseblind BACKING DIR")
	}
	scenario.Require(ts, []string{"fuse"})
	s, dir := scenario.Of(ts), ts.MkAbs(args[1])
	ts.Check(os.MkdirAll(dir, 0o755))
	unmount, err := fusefs.Mount(ts.MkAbs(args[0]), dir, fusefs.Options{CaseBlind: true})
	if err != nil {
		s.Lacks(ts, err)
	}
	ts.Defer(func() {
		if err := unmount(); err != nil {
			s.T.Fatal(err)
		}
	})
}
