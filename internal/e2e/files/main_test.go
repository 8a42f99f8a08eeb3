package files

import (
	"log"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
)

func TestMain(m *testing.M) {
	if err := setRapidDefaults(); err != nil {
		log.Fatal(err)
	}
	harness.Main(m)
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenario.ForEachFolder(t, scenario.Files, func(t *testing.T, files []string) {
		scenario.Run(t, testscript.Params{Files: files, Cmds: fileCommands})
	})
}

var fileCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"caseblind": scenario.Positive(cmdCaseBlind),
	"tmpfs":     scenario.Positive(cmdTmpfs),
}
