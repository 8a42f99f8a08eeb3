package files

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/tree"
)

// farWalk starts a line that runs the walker on both sides.
const farWalk = `find-diff --remote-bin "$(command -v find-diff)" `

// startFarSide starts an sshd, and returns the remote shell that reaches it.
func startFarSide(t *testing.T, account lab.Account) string {
	t.Helper()
	harness.Need(t, "sshd")
	w := harness.NewWorkspace(t, account)
	sshd, err := lab.StartSSHD(context.Background(), w.At("sshd"), account)
	harness.Must(t, err)
	t.Cleanup(sshd.Stop)
	return fmt.Sprintf("%s/ssh -p %d", sshd.ClientDir, sshd.Port)
}

// expectAsLocal holds the records of a push and of a pull to the local walker's, and returns those.
func expectAsLocal(t harness.Failer, w *harness.Workspace, shell, source string, flags ...string) []string {
	t.Helper()
	records := func(line string) []string {
		return slices.Sorted(strings.Lines(w.Succeeds(t, line+` "$@"`, append([]string{"-e", shell}, flags...)...)))
	}
	local := records("find-diff " + source + " dst/")
	for _, operands := range []string{source + ` "127.0.0.1:$WORK/dst/"`, `"127.0.0.1:$WORK/"` + source + " dst/"} {
		if got := records(farWalk + operands); !slices.Equal(got, local) {
			t.Fatalf("%s %q gives %d records:\n%.3000s\nand locally %d:\n%.3000s", operands, flags, len(got), fmt.Sprint(got), len(local), fmt.Sprint(local))
		}
	}
	return local
}

func TestRemoteWalkerPrintsTheLocalRecords(t *testing.T) {
	t.Parallel()
	flags := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		"-H", "-c", "-j1", "--size-only", "--modify-window=-1", "--only=create,delete", "--only=update",
	}), 0, 3, rapid.ID)
	harness.ForEachAccount(t, func(t *testing.T, account lab.Account) {
		shell := startFarSide(t, account)
		rapid.Check(t, func(t *rapid.T) {
			j := drawJob(t, account)
			expectAsLocal(t, j.Workspace, shell, j.operand, slices.Concat(flags.Draw(t, "flags"), j.rules, []string{"--allow-empty-source"})...)
		})
	})
}

// Each side cuts a large directory at its own names, and sorts it on disk.
func TestRemoteWalkerOnLargeDirectories(t *testing.T) {
	t.Parallel()
	w, shell := harness.NewWorkspace(t, lab.Self()), startFarSide(t, lab.Self())
	dir := tree.Entry{Mode: fs.ModeDir | 0o755}
	source, target := tree.Tree{".": dir, "flat": dir, "new": dir}, tree.Tree{".": dir, "flat": dir, "old": dir}
	differences := 2
	for i := range 6000 {
		name, file := fmt.Sprintf("flat/%04d", i), tree.Entry{Mode: 0o644}
		switch {
		case i < 700:
			source[name], source["new"+name[4:]] = file, file
			differences += 2
		case i >= 3000 && i < 3900:
			target[name], target["old"+name[4:]] = file, file
			differences += 2
		case i%1000 == 999:
			source[name], target[name] = file, tree.Entry{Mode: 0o600}
			differences++
		default:
			source[name], target[name] = file, file
		}
	}
	w.Write(t, "src", source)
	w.Write(t, "dst", target)
	if got := expectAsLocal(t, w, shell, "src/"); len(got) != differences {
		t.Errorf("got %d records, want %d", len(got), differences)
	}

	got := w.Try(t, `TMPDIR=/no/such/dir `+farWalk+`-e "$1" "127.0.0.1:$WORK/src/" dst/`, shell)
	if got.Status != 2 || !strings.Contains(got.Stderr, "TMPDIR") || strings.Contains(got.Stdout, `"flat/`) {
		t.Errorf("without room to sort the names: %v", got)
	}
}

func TestOnlyADirectoryThatDiffersIsSent(t *testing.T) {
	t.Parallel()
	const dirs, filesEach = 20, 100
	w, shell := harness.NewWorkspace(t, lab.Self()), startFarSide(t, lab.Self())
	dir := tree.Entry{Mode: fs.ModeDir | 0o755}
	source := tree.Tree{".": dir}
	for i := range dirs * filesEach {
		source[fmt.Sprint(i%dirs)] = dir
		source[fmt.Sprintf("%d/%x", i%dirs, sha256.Sum256(fmt.Append(nil, i)))] = tree.Entry{Mode: 0o644}
	}
	w.Write(t, "dst", source)
	source["0/new"] = tree.Entry{Mode: 0o644}
	w.Write(t, "src", source)
	harness.Must(t, lab.WriteProgram(w.At("tapped"), "#!/bin/sh\ntee -a bytes | "+shell+` "$@" | tee -a bytes`))
	if got := expectAsLocal(t, w, "./tapped", "src/"); len(got) != 1 {
		t.Errorf("got %q, want the one new file", got)
	}
	// No compression brings such a name under its hash's size.
	sent, err := os.Stat(w.At("bytes"))
	if harness.Must(t, err); sent.Size() > dirs*filesEach*sha256.Size/2 {
		t.Errorf("a push and a pull sent %d bytes", sent.Size())
	}
}
