package files

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab"
)

// TestWatching runs each scenario as root, who has fanotify, and under the condition [user], who has inotify.
// Those named root-* rest on a mount or a mapping of this process, which another account can't see.
func TestWatching(t *testing.T) {
	t.Parallel()
	all, err := filepath.Glob(filepath.Join(harness.Product.Checkout, "testdata/find-diff/watching/*.txtar"))
	harness.Must(t, err)
	harness.ForEachAccount(t, func(t *testing.T, account lab.Account) {
		files := slices.DeleteFunc(slices.Clone(all), func(file string) bool {
			return !account.IsRoot() && strings.HasPrefix(filepath.Base(file), "root-")
		})
		commands := maps.Clone(fileCommands)
		commands["mmap"] = scenario.Positive(cmdMmap)
		scenario.Run(t, testscript.Params{Files: files, Cmds: commands, Condition: func(condition string) (bool, error) {
			if condition != "user" {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			return !account.IsRoot(), nil
		}})
	})
}

// heldMappings has the memory of each file, by its absolute path.
var heldMappings sync.Map

// cmdMmap writes TEXT over the start of a file. With hold, the scenario keeps one mapping, and writes through it each time.
func cmdMmap(ts *testscript.TestScript, args []string) {
	if len(args) < 2 || len(args) > 3 {
		ts.Fatalf("usage: mmap FILE TEXT [hold]")
	}
	name, holds := ts.MkAbs(args[0]), len(args) == 3
	if held, ok := heldMappings.Load(name); ok {
		copy(held.([]byte), args[1])
		return
	}
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	ts.Check(err)
	defer file.Close()
	memory, err := unix.Mmap(int(file.Fd()), 0, len(args[1]), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	ts.Check(err)
	copy(memory, args[1])
	if !holds {
		ts.Check(unix.Munmap(memory))
		return
	}
	heldMappings.Store(name, memory)
	ts.Defer(func() { _ = unix.Munmap(memory) })
}
