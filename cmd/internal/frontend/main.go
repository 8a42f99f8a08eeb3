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

// Arg, as apply's first argument, selects this package. The script follows it with a step,
// a scratch folder, and a file of the user's arguments, each ended by a NUL. A file keeps them out of ps.
const Arg = "--front-end"

// The steps. Each prints bash for the script to evaluate.
const (
	// stepRead answers --help and --explain, or else names the job's lock file.
	stepRead = "read"
	// stepPrepare takes the lock, asks for passwords and prints the stages' arguments.
	stepPrepare = "prepare"
)

// A command is one step.
type command struct {
	cli.Common

	step, scratch string
	plan          *plan
	// refusal is what is wrong with the user's arguments. It waits for a log.
	refusal error
}

// Main runs the step that args name, and returns the exit status.
func Main(args []string) int {
	c := &command{}
	c.refusal = c.read(args)
	os.Args = os.Args[:1]
	if c.plan != nil {
		os.Args = append(os.Args, c.plan.messageFlags()...)
	}
	return cli.Main("syncpipe", c)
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
	self, err := os.Executable()
	if err != nil {
		return err
	}
	words := strings.Split(string(text), "\x00")
	c.plan, err = newPlan(filepath.Dir(self), words[:len(words)-1])
	return err
}

// Examples implements cli.Command.
func (*command) Examples() string { return "" }

// Run implements cli.Command.
func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.refusal != nil {
		return c.refusal
	}
	var code string
	var err error
	switch {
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
	if err != nil {
		return err
	}
	_, err = io.WriteString(env.Stdout(), code)
	return err
}
