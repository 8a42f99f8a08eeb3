// Package lab sets up what tests, the demo and benchmarks run against: the
// built commands, an account without privileges, and throwaway servers that
// listen on 127.0.0.1 only.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// An Install is a copy of the product that every account can run.
type Install struct {
	Checkout string // the module it was built from
	Bin      string // the commands
	Scripts  string // a copy of scripts/, beside Bin
}

// Build compiles the module around the working directory into dir.
func Build(ctx context.Context, dir string) (Install, error) {
	goMod, err := output(exec.CommandContext(ctx, "go", "env", "GOMOD"))
	if err != nil {
		return Install{}, err
	}
	in := Install{
		Checkout: filepath.Dir(goMod),
		Bin:      filepath.Join(dir, "bin"),
		Scripts:  filepath.Join(dir, "scripts"),
	}
	if err := in.buildCommands(ctx); err != nil {
		return Install{}, err
	}
	if err := os.CopyFS(in.Scripts, os.DirFS(filepath.Join(in.Checkout, "scripts"))); err != nil {
		return Install{}, err
	}
	_, err = output(exec.CommandContext(ctx, "chmod", "-R", "a+rX", dir))
	return in, err
}

// buildCommands builds into a folder of the checkout that stays, and copies from there. Go doesn't link
// a program that is up to date, so all the test packages of a run, and later runs, share one build.
func (in Install) buildCommands(ctx context.Context) error {
	kept := filepath.Join(in.Checkout, "bin", "lab")
	if err := os.MkdirAll(kept, 0o755); err != nil {
		return err
	}
	lock, err := os.Open(kept)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", kept, err)
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-race="+strconv.FormatBool(Racing()), "-o", kept+"/", "./cmd/...")
	build.Dir = in.Checkout
	if _, err := output(build); err != nil {
		return err
	}
	return os.CopyFS(in.Bin, os.DirFS(kept))
}

// Racing reports whether this program was built with the race detector. The commands then are too.
func Racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Path returns a PATH on which our batch and apply hide the system's.
func (in Install) Path() string {
	return in.Bin + ":" + in.Scripts + ":" + os.Getenv("PATH")
}

// StatSources looks at every file that went into the install. Called from a
// test, it makes `go test` drop a cached pass when one of them changes: the
// cache cannot see what a child `go build` read.
func (in Install) StatSources() error {
	stat := func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			_, err = os.Lstat(path)
		}
		return err
	}
	var errs []error
	for _, name := range []string{"go.mod", "cmd", "internal", "scripts"} {
		errs = append(errs, filepath.WalkDir(filepath.Join(in.Checkout, name), stat))
	}
	return errors.Join(errs...)
}

// output runs cmd and returns its trimmed stdout; an error quotes its stderr.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
