package cli

import (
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

// everyLetter is kong's guess for an unknown short flag: all of them are one letter away.
var everyLetter = regexp.MustCompile(`^(unknown flag -.), did you mean .*`)

// parse returns the chosen command, or nil and the status to exit with.
func (e *Env) parse(grammar Grammar, args []string) (Command, int) {
	if i := slices.Index(args, "--"); i >= 0 {
		args, e.Rest = args[:i], args[i+1:]
	}
	answered := false // by --help, --version or --describe
	parser := kong.Must(grammar, kong.Name(e.Name), kong.Writers(e.stdout, e.console),
		kong.Vars{"version": e.Name + " (syncpipe) " + versionString()},
		kong.Exit(func(int) { answered = true }),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeString)),
		kong.WithHyphenPrefixedParameters(true),
		kong.ConfigureHelp(kong.HelpOptions{NoAppSummary: true, Compact: true, WrapUpperBound: 100}),
		kong.Help(func(options kong.HelpOptions, ctx *kong.Context) error {
			if _, err := fmt.Fprintln(ctx.Stdout, examples(grammar, ctx)); err != nil {
				return err
			}
			return kong.DefaultHelpPrinter(options, ctx)
		}))
	ctx, err := parser.Parse(args)
	if answered {
		return nil, exitDone
	} else if err == nil {
		err = checkNarrowing(ctx)
	}
	e.common = grammar.CommonFlags()
	e.Log, e.Verbose = e.newLogger(), e.common.Verbose && !e.common.Quiet
	if err != nil {
		name := e.Name
		if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context != nil && failed.Context.Selected() != nil {
			name += " " + failed.Context.Selected().Name
		}
		text := everyLetter.ReplaceAllString(urlAccount.ReplaceAllString(err.Error(), "://...@"), "$1")
		if strings.HasPrefix(text, "expected") && (slices.Contains(args, "-p") || slices.Contains(args, "--password")) {
			text += "; a word after -p is the password, so put it last to be asked"
		}
		err = fmt.Errorf("%s; see %s --help", text, name)
		if !isTerminal(e.stdout) { // or an empty plan would look like a clean one
			_ = wire.NewWriter(e.stdout, wire.Style{Framing: wire.Lines}).Close(e.Incomplete(err))
		}
		return nil, e.report(err)
	}
	e.usage = func() { _, _ = io.WriteString(e.console, examples(grammar, ctx)+"\n\n") }
	command, _ := selected(ctx)
	return command, exitDone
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
