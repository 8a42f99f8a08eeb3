package scenario

import (
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
)

func cmdAwaitText(ts *testscript.TestScript, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: await-text FILE PATTERN")
	}
	pattern, err := regexp.Compile(args[1])
	ts.Check(err)
	Eventually(ts, func() bool {
		text, err := os.ReadFile(ts.MkAbs(args[0]))
		return err == nil && pattern.Match(text)
	})
}

func cmdAwaitSh(ts *testscript.TestScript, args []string) {
	// What each try prints would bury the cause of a later failure in the log.
	argv := Of(ts).account.Argv(harness.Bash("exec >/dev/null; " + strings.Join(args, " "))...)
	Eventually(ts, func() bool { return ts.Exec(argv[0], argv[1:]...) == nil })
}

// Eventually waits until the condition holds, and fails if that takes too long.
func Eventually(ts *testscript.TestScript, condition func() bool) {
	// InnoDB refreshes its tables in information_schema only after 0.1 s without a reader.
	for deadline := time.Now().Add(harness.Hung / 2); !condition(); time.Sleep(125 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("it never came to pass")
		}
	}
}
