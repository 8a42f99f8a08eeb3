package general

import (
	"os"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

// The parts that start servers are left out, for their time.
func TestTheDemoEndsWithALiveCutOver(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the programs")
	}
	t.Parallel()
	harness.Need(t, "rsync")
	w := harness.NewWorkspace(t, lab.Self())
	w.Env = os.Environ() // for Go's caches
	// It builds into bin/, so it gets a checkout of its own.
	w.Run(t, `(cd "$1" && tar -cf - go.mod go.sum cmd internal scripts) | tar -xf -`, harness.Product.Checkout)

	before, cutOver, found := strings.Cut(w.Run(t, `scripts/demo files live 2>&1`), "## A live cut-over")
	if !found {
		t.Fatalf("there is no cut-over in:\n%s", before)
	}
	harness.ExpectText(t, before, "The trees are equal.\n")
	harness.ExpectText(t, cutOver, "equal after 5s of quiet", "\norder 40 is done\n", "the application can start on new/.\nThe programs are in ")
}
