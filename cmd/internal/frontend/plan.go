package frontend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"

	"syncpipe/internal/cli"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/localpath"
)

// A store is a subcommand of syncpipe, and of apply.
type store struct {
	name, finder string
	// help has the examples, the usage and the purpose.
	help   string
	newJob func(*plan) job
}

var stores = []store{
	{"files", "find-diff", filesHelp, func(p *plan) job { return &filesJob{plan: p} }},
	{"mysql", "tblhash", mysqlHelp, func(p *plan) job { return &mysqlJob{plan: p} }},
	{"es", "esdump", esHelp, func(p *plan) job { return &esJob{plan: p} }},
}

// A job is what differs between the stores. Its methods are called in this order.
type job interface {
	// readOption takes a word that starts with a dash, and perhaps its value from rest.
	readOption(word string, rest *words) error
	// sort checks the command line, and settles which stage gets what. It reads no file's contents.
	sort() error
	// identity is the same for every spelling of the same operands.
	identity() []string
	// readFiles looks at the files that the command line names. Those that are pipes go through copies.
	readFiles(copies *pipeCopies) error
	// logIn asks for what each stage would else ask for by itself.
	logIn(ctx context.Context, env *cli.Env) error
	// tails returns what follows the flags of the finder, and of apply.
	tails() (finder, apply []string)
}

// A plan is a command line of syncpipe's, on its way to becoming a pipeline.
type plan struct {
	bin   string
	store store
	job   job
	flags flagSet

	uses     []use
	operands []string
	// secrets reach the stages in these variables, since ps shows arguments.
	secrets map[string]string
	// login is the ssh connection that logIn has opened, if any.
	login    *rsync.Login
	warnings []string
	// report is the value of --report.
	report string

	// answer, if set, is all that is to be printed, as for --help.
	answer             string
	explain, shortHelp bool
}

// newPlan reads a command line. Beside an error it may return a plan, which then says how to tell it.
func newPlan(bin string, args []string) (*plan, error) {
	p := &plan{bin: bin, secrets: map[string]string{}}
	if len(args) == 0 {
		return nil, errors.New("give files, mysql or es; see syncpipe --help")
	}
	i := slices.IndexFunc(stores, func(s store) bool { return s.name == args[0] })
	if i < 0 {
		return p, p.answerWithoutStore(args)
	}
	p.store, p.job = stores[i], stores[i].newJob(p)
	var err error
	if p.flags, err = loadFlags(bin, p.store); err != nil {
		return nil, err
	}
	if err := p.read(args[1:]); err != nil {
		return p, p.withHint(err)
	}
	return p, nil
}

func (p *plan) read(args []string) error {
	err := cmp.Or(p.readArguments(args, p.job.readOption), p.takeReport())
	p.explain = p.given("explain")
	if err != nil {
		return err
	}
	if asked := p.given("help", "version") || p.shortHelp; asked && len(p.operands) > 0 {
		return errors.New("-h, --help and --version do no work, so they take no operands")
	} else if asked {
		return p.answerForStore()
	}
	if err := p.job.sort(); err != nil {
		return err
	}
	return p.sortCommon()
}

// sortCommon is the part of sorting that is the same for every store.
func (p *plan) sortCommon() error {
	for _, name := range []string{"follow", "until-quiet"} {
		if p.given(name) && p.given("dry-run") {
			return fmt.Errorf("--%s is refused beside --dry-run: it waits for repairs, and none would be made; look first without it", name)
		}
	}
	if p.given("until-quiet") && !p.given("delete", "delete-after", "only") {
		p.warnings = append(p.warnings, "without --delete, --until-quiet fails if the target has anything that the source lacks; to leave that be, add --only=create,update")
	}
	if p.given("find.jobs") {
		p.keepFrom(toFinder, "jobs")
	}
	// The stages take turns at the one status line, unless apply is told to draw its own.
	if isatty.IsTerminal(os.Stderr.Fd()) && p.value("log-format") != "json" && os.Getenv("TERM") != "dumb" {
		p.remove("progress")
	}
	p.keepFrom(toBatch, "quiet")
	p.keepFrom(toBatch, "verbose")
	return nil
}

// messageFlags returns the flags that say how syncpipe's own messages are told.
func (p *plan) messageFlags() []string {
	var args []string
	if p.given("quiet") {
		args = append(args, "--quiet")
	}
	if p.value("log-format") == "json" {
		args = append(args, "--log-format=json")
	}
	return args
}

// commands returns the three command lines, each with its program's plain name first.
func (p *plan) commands() (finder, batch, apply []string) {
	finderTail, applyTail := p.job.tails()
	return slices.Concat([]string{p.store.finder}, p.flagsFor(toFinder), finderTail),
		slices.Concat([]string{"batch", "--quiet"}, p.flagsFor(toBatch)),
		slices.Concat([]string{"apply", p.store.name}, p.flagsFor(toApply), applyTail)
}

// check has each stage parse its command line, so that a mistake is told once, and before any of them runs.
func (p *plan) check(ctx context.Context) error {
	finder, batch, apply := p.commands()
	for _, command := range [][]string{finder, batch, apply} {
		if err := p.checkCommand(ctx, command); err != nil {
			return p.withHint(err)
		}
	}
	return nil
}

// checkCommand returns a stage's reason for refusing its command line, without the stage's name.
func (p *plan) checkCommand(ctx context.Context, command []string) error {
	stage := command[0]
	args := slices.DeleteFunc(slices.Clone(command[1:]), func(arg string) bool { return arg == "--log-format=json" })
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(p.bin, stage), slices.Concat([]string{"--check-only"}, args)...)
	cmd.Stderr = &stderr
	if err := cmd.Run(); err == nil {
		return nil
	} else if stderr.Len() == 0 {
		return fmt.Errorf("%s: %w", stage, err)
	}
	reason := strings.TrimPrefix(strings.TrimSpace(stderr.String()), stage+": ")
	reason, _, _ = strings.Cut(reason, "; see "+stage)
	if stage == "batch" {
		reason = strings.Replace(reason, "--", "--batch.", 1)
	}
	return errors.New(reason)
}

func (p *plan) withHint(err error) error {
	return fmt.Errorf("%w; see syncpipe %s --help", err, p.store.name)
}

// ready takes a sorted plan to the point where its command lines are known to be good.
func (p *plan) ready(ctx context.Context, env *cli.Env, copies *pipeCopies) error {
	// A finder whose input had been used up would compare nothing, and find no differences.
	readsDump := p.store.name == "es" && len(p.operands) > 0 && namesStdin(p.operands[0])
	copies.readStdin = readsDump || namesStdin(p.value("recheck"))
	for i, u := range p.uses {
		if u.Value == "FILE" && u.to&toBoth == toBoth {
			if err := copies.replace("--"+u.Long, &p.uses[i].value); err != nil {
				return err
			}
		}
	}
	if err := p.job.readFiles(copies); err != nil {
		return err
	}
	if err := p.check(ctx); err != nil {
		return err
	}
	for _, warning := range p.warnings {
		env.Log.Warn(warning)
	}
	return nil
}

// prepare returns the variables from which the script runs the pipeline.
func (p *plan) prepare(ctx context.Context, env *cli.Env, scratch string) (string, error) {
	if err := takeLock(); err != nil {
		return "", err
	}
	if err := p.reserveReport(); err != nil {
		return "", err
	}
	p.holdSummaries(scratch)
	if err := p.ready(ctx, env, &pipeCopies{dir: scratch}); err != nil {
		return "", err
	}
	if err := p.job.logIn(ctx, env); err != nil {
		return "", err
	}
	finder, batch, apply := p.commands()
	code := assignArray("finder_command", finder) + assignArray("batch_command", batch) + assignArray("apply_command", apply)
	code += assignArray("conclusion", p.conclusionArgs())
	if p.login != nil {
		code += assignArray("log_out", p.login.LogOut) + "login_dir=" + quote(p.login.Dir) + "\n"
	}
	if p.given("exit-code") {
		code += "worst_success=1\n"
	}
	if p.given("follow") {
		code += "follows=yes\n"
	}
	for name, secret := range p.secrets {
		code += "export " + name + "=" + quote(secret) + "\n"
	}
	return code, nil
}

// explanation returns code that prints the pipeline.
func (p *plan) explanation(ctx context.Context, env *cli.Env) (string, error) {
	p.splitReport()
	if err := p.ready(ctx, env, &pipeCopies{}); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(p.secrets)) {
		env.Log.Warn("a secret is left out; export it as " + name + " before you run this")
	}
	finder, batch, apply := p.commands()
	var lines []string
	for i, command := range [][]string{finder, batch, apply} {
		command[0] = p.nameToType(command[0])
		lines = append(lines, wrap(strings.Repeat("  ", min(i, 1)), quoteAll(command), columns-len(" |"), ` \`, "    "))
	}
	return printAndExit(strings.Join(lines, " |\n") + "\n"), nil
}

// nameToType returns the shortest name under which a shell finds our program. The system may have its own batch.
func (p *plan) nameToType(stage string) string {
	path := filepath.Join(p.bin, stage)
	for _, name := range []string{stage, "syncpipe-" + stage} {
		if found, err := exec.LookPath(name); err == nil && localpath.Resolve(found) == localpath.Resolve(path) {
			return name
		}
	}
	return path
}
