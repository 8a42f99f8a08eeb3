package indices

import (
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
)

func TestMain(m *testing.M) {
	harness.Main(m, sharedNodes.close)
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenario.ForEachFolder(t, scenario.Indices, runIndexScenarios)
}
