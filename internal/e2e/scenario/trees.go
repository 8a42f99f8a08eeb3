package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/harness"
)

// RsyncOracle is a command that, followed by operands, prints nothing when the target is right.
var RsyncOracle = []string{"rsync", "-aniH", "--delete"}

// ArchiveTime is when the files of every scenario were last changed.
var ArchiveTime = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

func cmdSame(ts *testscript.TestScript, neg bool, args []string) {
	ExpectStatus(ts, 0, slices.Concat(RsyncOracle, args))
	switch same := ts.ReadFile("stdout") == ""; {
	case same && neg:
		ts.Fatalf("rsync finds no difference")
	case !same && !neg:
		ts.Fatalf("rsync still finds differences")
	}
}

func cmdRecords(ts *testscript.TestScript, want []string) {
	records, err := harness.ParseRecords(ts.ReadFile("stdout"))
	ts.Check(err)
	got := make([]string, len(records))
	for i, r := range records {
		got[i] = r.String()
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		ts.Fatalf("records differ\n got: %s\nwant: %s", strings.Join(got, ", "), strings.Join(want, ", "))
	}
}

func cmdBackdate(ts *testscript.TestScript, paths []string) {
	for _, path := range paths {
		ts.Check(backdate(ts.MkAbs(path)))
	}
}

func backdate(root string) error {
	then := unix.NsecToTimeval(ArchiveTime.UnixNano())
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return unix.Lutimes(path, []unix.Timeval{then, then})
	})
}

func cmdExpand(ts *testscript.TestScript, files []string) {
	for _, file := range files {
		text := os.Expand(ts.ReadFile(file), ts.Getenv)
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
	}
}
