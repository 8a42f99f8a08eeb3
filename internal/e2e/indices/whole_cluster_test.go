package indices

import (
	"path/filepath"
	"testing"

	"syncpipe/internal/e2e/harness"
)

// TestWholeCluster runs the scenarios that name no index. It doesn't call
// t.Parallel, and takes them one at a time, so that each has the nodes to itself.
func TestWholeCluster(t *testing.T) { //nolint:paralleltest // see above
	if clustersAreGiven() {
		t.Skip("these scenarios would delete objects that aren't theirs")
	}
	files, err := filepath.Glob("testdata/whole-cluster/*.txtar")
	harness.Must(t, err)
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files { //nolint:paralleltest // see above
		t.Run(filepath.Base(file), func(t *testing.T) { runIndexScenarios(t, []string{file}) })
	}
}
