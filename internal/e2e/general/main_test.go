package general

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
)

func TestMain(m *testing.M) {
	harness.Main(m)
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenario.ForEachFolder(t, scenario.General, func(t *testing.T, files []string) {
		scenario.Run(t, testscript.Params{Files: files})
	})
}
