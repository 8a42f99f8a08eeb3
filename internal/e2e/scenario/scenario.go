package scenario

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/lab"
)

var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"as-saved":      Positive(cmdAsSaved),
	"as-user":       Positive(cmdAsUser),
	"await-text":    Positive(cmdAwaitText),
	"await-sh":      Positive(cmdAwaitSh),
	"ended":         Positive(cmdEnded),
	"expand":        Positive(cmdExpand),
	"backdate":      Positive(cmdBackdate),
	"effect":        cmdEffect,
	"example":       Positive(cmdExample),
	"job":           Positive(cmdJob),
	"kill-half-way": Positive(cmdKillHalfWay),
	"need":          Positive(Require),
	"records":       Positive(cmdRecords),
	"resumed":       Positive(cmdResumed),
	"rsyncd":        Positive(cmdRsyncd),
	"same":          cmdSame,
	"sh":            Positive(cmdSh),
	"signal":        Positive(cmdSignal),
	"start":         Positive(cmdStart),
	"sshd":          Positive(cmdSSHD),
	"status":        Positive(cmdStatus),
	"walked":        Positive(cmdWalked),
	"workers":       Positive(cmdWorkers),
}

// Run runs the scenarios in these files. Their store's own commands come on top of the shared ones.
func Run(t *testing.T, params testscript.Params) {
	all := maps.Clone(commands)
	maps.Copy(all, params.Cmds)
	params.Cmds, params.RequireUniqueNames = all, true
	if params.Setup == nil {
		params.Setup = func(env *testscript.Env) error {
			_, err := SetUp(env)
			return err
		}
	}
	testscript.Run(t, params)
}

// A State is what the commands of one script share.
type State struct {
	T           testscript.T
	account     lab.Account
	servers     map[string]*lab.Server // by the command that started them
	walk        grammarWalk
	backgrounds map[string]*background // by name

	// standIns, if set, pairs the servers and names of a store in the manual with the scenario's own.
	StandIns func(*testscript.TestScript) []string
	// requests, if set, returns what the servers were asked since the last call. The command effect looks at it.
	Requests func() string
}

type scenarioKey struct{}

// Of returns the state of the running scenario.
func Of(ts *testscript.TestScript) *State {
	s, ok := ts.Value(scenarioKey{}).(*State)
	if !ok {
		ts.Fatalf("the scenario was not set up")
	}
	return s
}

// SetUp prepares the files and the PATH of a scenario.
func SetUp(env *testscript.Env) (*State, error) {
	s := &State{T: env.T(), account: lab.Self(), servers: map[string]*lab.Server{}, backgrounds: map[string]*background{}}
	env.Values[scenarioKey{}] = s
	env.Setenv("PATH", harness.Product.Path())
	return s, errors.Join(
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
	// It is made anew: a child of another test, forked while testscript wrote it, would keep it from being run.
	return errors.Join(os.Remove(path), lab.WriteProgram(path, string(text)))
}

// Positive adapts a command for which "!" would have no meaning.
func Positive(cmd func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg {
			ts.Fatalf("this command cannot be negated")
		}
		cmd(ts, args)
	}
}
