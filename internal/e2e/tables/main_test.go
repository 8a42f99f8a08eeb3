package tables

import (
	"testing"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
)

func TestMain(m *testing.M) {
	harness.Main(m, sharedServers.close)
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenario.ForEachFolder(t, scenario.Tables, runTableScenarios)
}
