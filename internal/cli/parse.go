package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"syncpipe/internal/cli/manual"
	"syncpipe/internal/wire"
)

// Common holds the flags of every command. A grammar embeds it.
type Common struct {
	Quiet     bool             `short:"q" group:"Messages:" help:"Print errors only."`
	Verbose   bool             `short:"v" group:"Messages:" help:"Also say what is being done."`
	LogFormat string           `group:"Messages:" enum:"text,json" default:"text" placeholder:"text|json" help:"Form of the messages on stderr."`
	Version   kong.VersionFlag `group:"Messages:" help:"Print the version and commit."`
	Describe  describeFlag     `hidden:""`
	// CheckOnly has a good command line end with status 0, and do nothing. It is for scripts/syncpipe.
	CheckOnly bool `hidden:""`
}

// CommonFlags implements Grammar.
func (c *Common) CommonFlags() Common { return *c }

// A Grammar is a pointer to a struct of flags that embeds Common.
type Grammar interface {
	CommonFlags() Common
	Examples() string
}

// describeFlag prints the grammar as JSON, from which the man page and completions are made.
type describeFlag bool

// BeforeReset is kong's hook that runs before operands are demanded.
func (describeFlag) BeforeReset(app *kong.Kong) error {
	if err := json.NewEncoder(app.Stdout).Encode(manual.FromGrammar(app.Model.Node)); err != nil {
		return err
	}
	app.Exit(exitDone)
	return nil
}

// urlAccount may hold a password, and kong quotes an argument that it has no use for.
var urlAccount = regexp.MustCompile(`://.*@`)

// parse returns the chosen command, or nil and the status to exit with.
func (e *Env) parse(grammar Grammar, args []string) (Command, int) {
	args, rest := cutRest(args)
	var decoded []use
	answered := false // by --help, --version or --describe
	parser := kong.Must(grammar, kong.Name(e.Name), kong.Writers(e.stdout, e.console),
		kong.Vars{"version": e.Name + " (syncpipe) " + versionString()},
		kong.Exit(func(int) { answered = true }),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeString)),
		kong.WithHyphenPrefixedParameters(true),
		recordUses(&decoded),
		kong.ConfigureHelp(kong.HelpOptions{NoAppSummary: true, Compact: true, WrapUpperBound: usualColumns}),
		kong.Help(func(options kong.HelpOptions, ctx *kong.Context) error {
			if err := checkShortHelp(ctx, rest); err != nil {
				return err
			}
			if _, err := fmt.Fprintln(ctx.Stdout, examples(grammar, ctx)); err != nil {
				return err
			}
			return kong.DefaultHelpPrinter(options, ctx)
		}))
	ctx, err := parser.Parse(args)
	if failed, ok := errors.AsType[*kong.ParseError](err); ok {
		ctx = failed.Context
	}
	var warnings []string
	if answered {
		warnings, err = unusedOperands(ctx, rest), nil
	} else if err == nil {
		e.uses = typedUses(ctx, decoded)
		warnings, err = checkArguments(ctx, e.uses, rest)
	}
	e.common = grammar.CommonFlags()
	if e.Given("verbose") && !e.Given("quiet") {
		e.common.Quiet = false // a flag beats a config file
	}
	e.Log, e.Verbose = e.newLogger(), e.common.Verbose && !e.common.Quiet
	if err != nil {
		status := e.refuse(ctx, args, err)
		e.reportRefusal(parser, args, rest)
		return nil, status
	}
	if !answered {
		if err := e.openReport(ctx, rest); err != nil {
			return nil, e.refuse(ctx, args, err)
		}
	}
	for _, warning := range warnings {
		e.Log.Warn(warning)
	}
	if answered {
		return nil, exitDone
	}
	e.usage = func() { _, _ = io.WriteString(e.console, examples(grammar, ctx)+"\n\n") }
	command, _ := selected(ctx)
	return command, exitDone
}

// checkArguments sees to it that nothing which kong has accepted is lost on its way to the command.
func checkArguments(ctx *kong.Context, uses []use, rest []string) (warnings []string, err error) {
	command, _ := selected(ctx)
	if err := cmp.Or(handOverRest(command, rest), checkNarrowing(ctx), checkOperands(ctx)); err != nil {
		return nil, err
	}
	return checkUses(ctx, uses)
}

// refuse reports a bad command line, and returns the status to exit with. ctx may be nil.
func (e *Env) refuse(ctx *kong.Context, args []string, err error) int {
	name := e.Name
	if ctx != nil && ctx.Selected() != nil {
		name += " " + ctx.Selected().Name
	}
	text := explainUnknown(ctx, args, urlAccount.ReplaceAllString(err.Error(), "://...@"))
	if strings.HasPrefix(text, "expected") && (slices.Contains(args, "-p") || slices.Contains(args, "--password")) {
		text += "; a word after -p is the password, so put it last to be asked"
	}
	err = fmt.Errorf("%s; see %s --help", text, name)
	if !isTerminal(e.stdout) { // or an empty plan would look like a clean one
		_ = wire.NewWriter(e.stdout, wire.Style{Framing: wire.Lines}).Close(e.Incomplete(err))
	}
	return e.logEnding(err)
}

// selected returns the subcommand on the command line, or the program itself.
func selected(ctx *kong.Context) (Command, bool) {
	node := ctx.Selected()
	if node == nil {
		node = ctx.Model.Node
	}
	return reflect.TypeAssert[Command](node.Target.Addr())
}

func examples(grammar Grammar, ctx *kong.Context) string {
	if command, ok := selected(ctx); ok {
		return command.Examples()
	}
	return grammar.Examples()
}

// PopString takes an argument byte for byte. kong's own way goes through JSON,
// which spoils a file name that isn't UTF-8.
func PopString(ctx *kong.DecodeContext) (string, error) {
	token, err := ctx.Scan.PopValue("string")
	return token.String(), err
}

func decodeString(ctx *kong.DecodeContext, target reflect.Value) error {
	s, err := PopString(ctx)
	target.SetString(s)
	return err
}
