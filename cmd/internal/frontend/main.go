// Package frontend is the part of scripts/syncpipe that needs to know flags. It sorts
// one command line into those of a finder, batch and apply, and prepares their run.
// The script starts the pipeline. No record passes through here.
package frontend

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"syncpipe/internal/cli"
)

// Arg selects this package when it is apply's first argument. The script follows it with a step,
// a scratch folder, and a file of the user's arguments, each ended by a NUL. A file keeps them out of ps.
const Arg = "--front-end"

const program = "syncpipe"

// The steps. The first two print bash for the script to evaluate.
const (
	// stepRead answers --help and --explain, or else names the job's lock file.
	stepRead = "read"
	// stepPrepare takes the lock, asks for passwords and prints the stages' arguments.
	stepPrepare = "prepare"
	// stepConclude follows the pipeline. It prints the summary and writes the report.
	stepConclude = "conclude"
)

// A command is one step.
type command struct {
	cli.Common

	step, scratch string
	messageFlags  []string
	plan          *plan
	conclusion    conclusion
	// refusal is what is wrong with the user's arguments. It waits for a log.
	refusal error
}

// Main runs the step that args name, and returns the exit status.
func Main(args []string) int {
	c := &command{}
	c.refusal = c.read(args)
	os.Args = append(os.Args[:1], c.messageFlags...) // all that cli is to parse
	return cli.Main(program, c)
}

func (c *command) read(args []string) error {
	if len(args) != 3 {
		return fmt.Errorf("%s is for the script syncpipe of the same release", Arg)
	}
	c.step, c.scratch = args[0], args[1]
	text, err := os.ReadFile(args[2])
	if err != nil {
		return err
	}
	arguments := strings.Split(string(text), "\x00")
	arguments = arguments[:len(arguments)-1]
	if c.step == stepConclude {
		c.conclusion, c.messageFlags, err = readConclusion(arguments)
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	c.plan, err = newPlan(filepath.Dir(self), arguments)
	if c.plan != nil {
		c.messageFlags = c.plan.messageFlags()
	}
	return err
}

// Examples implements cli.Command.
func (*command) Examples() string { return "" }

// Run implements cli.Command.
func (c *command) Run(ctx context.Context, env *cli.Env) error {
	var code string
	var err error
	switch {
	case c.refusal != nil:
		err = c.refusal
	case c.step == stepConclude:
		err = c.conclusion.tell(env, c.scratch)
	case c.plan.answer != "":
		code = printAndExit(c.plan.answer)
	case c.plan.explain:
		code, err = c.plan.explanation(ctx, env)
	case c.step == stepRead:
		code = "lock=" + quote(c.plan.lockFile(env.Log)) + "\n"
	case c.step == stepPrepare:
		code, err = c.plan.prepare(ctx, env, c.scratch)
	default:
		err = fmt.Errorf("%s has no step %q", Arg, c.step)
	}
	if err != nil && c.plan != nil {
		return c.plan.failReport(err)
	} else if err != nil {
		return err
	}
	_, err = io.WriteString(env.Stdout(), code)
	return err
}
