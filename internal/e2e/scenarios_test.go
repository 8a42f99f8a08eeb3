package e2e

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/lab"
)

var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"as-user":       positive(cmdAsUser),
	"backdate":      positive(cmdBackdate),
	"caseblind":     positive(cmdCaseBlind),
	"effect":        cmdEffect,
	"example":       positive(cmdExample),
	"job":           positive(cmdJob),
	"kill-half-way": positive(cmdKillHalfWay),
	"need":          positive(cmdNeed),
	"records":       positive(cmdRecords),
	"resumed":       positive(cmdResumed),
	"rsyncd":        positive(cmdRsyncd),
	"same":          cmdSame,
	"sh":            positive(cmdSh),
	"sshd":          positive(cmdSSHD),
	"status":        positive(cmdStatus),
	"tmpfs":         positive(cmdTmpfs),
	"walked":        positive(cmdWalked),
	"workers":       positive(cmdWorkers),
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	if err := product.StatSources(); err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(product.Checkout, "testdata")
	folders, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(root, folder.Name())
			if slices.Contains(tableFolders, folder.Name()) {
				runTableScenarios(t, dir)
				return
			} else if slices.Contains(indexFolders, folder.Name()) {
				runIndexScenarios(t, dir)
				return
			}
			testscript.Run(t, testscript.Params{
				Dir:                dir,
				Setup:              setUpScenario,
				Cmds:               commands,
				RequireUniqueNames: true,
			})
		})
	}
}

// A scenario is what the commands of one script share.
type scenario struct {
	t       testscript.T
	account lab.Account
	servers map[string]*lab.Server // by the command that started them
	tables  *tableScenario         // nil outside tableFolders
	indices *indexScenario         // nil outside indexFolders
	walk    grammarWalk
}

type scenarioKey struct{}

func scenarioOf(ts *testscript.TestScript) *scenario {
	s, ok := ts.Value(scenarioKey{}).(*scenario)
	if !ok {
		ts.Fatalf("the scenario was not set up")
	}
	return s
}

func setUpScenario(env *testscript.Env) error {
	env.Values[scenarioKey{}] = &scenario{t: env.T(), account: lab.Self(), servers: map[string]*lab.Server{}}
	env.Setenv("PATH", product.Path())
	return errors.Join(
		os.Chmod(filepath.Dir(env.WorkDir), 0o755),
		filepath.WalkDir(env.WorkDir, makeScriptExecutable),
		backdate(env.WorkDir),
	)
}

func makeScriptExecutable(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.IsDir() {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(text, []byte("#!")) {
		return err
	}
	return os.Chmod(path, 0o755)
}

// positive adapts a command for which "!" would have no meaning.
func positive(cmd func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg {
			ts.Fatalf("this command cannot be negated")
		}
		cmd(ts, args)
	}
}
