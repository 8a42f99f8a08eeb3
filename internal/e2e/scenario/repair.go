package scenario

import (
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
)

// firstPass is the pipeline, with a finder that counts as failed unless it finds a difference.
const firstPass = `{
	%s --exit-code
	status=$?
	((status != 0)) || echo 'repair: the finder found no difference to repair' >&2
	((status == 1))
} | batch -n 1000 | %s`

// Repair runs a finder into apply, and then the finder again. It must find a difference
// the first time, and none the second. Both are lines of bash, in which args are "$@".
func Repair(ts *testscript.TestScript, finder, apply string, args []string) {
	for _, line := range []string{fmt.Sprintf(firstPass, finder, apply), finder + " --exit-code"} {
		ExpectStatus(ts, 0, slices.Concat(harness.Bash(line), []string{"bash"}, args))
	}
}
