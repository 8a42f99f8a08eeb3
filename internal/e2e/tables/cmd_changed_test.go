package tables

import (
	"github.com/rogpeppe/go-internal/testscript"
)

// The second check takes the repaired rows off the state file, so that the next starts with nothing outstanding.
const changedScript = `
check() { tblhash --state "$WORK/changed.state" "$SOURCE" "$TARGET" "$@"; }
check "$@" > "$WORK/changed.out"
batch -n 1000 < "$WORK/changed.out" | apply mysql --delete --create "$TARGET" >&2
check --exit-code "$@" > "$WORK/changed.left" 2>&1 || { cat "$WORK/changed.left"; exit 1; }
sed '/^{"kind":"round"/d' "$WORK/changed.out"
`

func cmdChanged(ts *testscript.TestScript, args []string) {
	if len(args) == 0 {
		args = []string{tablesOf(ts).database + ".*"}
	}
	ts.Check(ts.Exec("bash", append([]string{"-e", "-o", "pipefail", "-c", changedScript, "changed"}, args...)...))
}
