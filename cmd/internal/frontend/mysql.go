package frontend

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"syncpipe/cmd/internal/mysqlflags"
	"syncpipe/internal/cli"
	"syncpipe/internal/localpath"
	"syncpipe/internal/tables/mysql/settings"
)

// A mysqlJob gives both stages the same accounts, by tblhash's rules.
type mysqlJob struct {
	plan      *plan
	passwords []use
	connect   mysqlflags.Connect
}

func (j *mysqlJob) readOption(word string, rest *words) error { return j.plan.readFlag(word, rest) }

func (j *mysqlJob) sort() error {
	p := j.plan
	if len(p.operands) < 3 {
		if p.value("password") != "" {
			return errors.New("give SOURCE, TARGET and TABLE; a word after -p is the password, so put it last to be asked")
		}
		return errors.New("give SOURCE, TARGET and TABLE")
	}
	if slices.ContainsFunc(p.operands, func(operand string) bool { return strings.HasPrefix(operand, "-") }) {
		return errors.New("SOURCE, TARGET and TABLE can't start with '-'; put the flags before the --")
	}
	j.passwords = slices.Concat(p.takePassword("source", "password"), p.takePassword("target", "target.password"))
	return nil
}

// takePassword moves a password from the command line to the secrets. It returns the use that counts, if there is one.
func (p *plan) takePassword(role, name string) []use {
	uses := p.remove(name)
	if len(uses) == 0 {
		return nil
	}
	if len(uses) > 1 {
		p.warnings = append(p.warnings, "--"+name+" is given twice; the last one counts, and the other has no effect")
	}
	last := uses[len(uses)-1:]
	p.secrets[cli.SecretVariable(role, "PASSWORD")] = last[0].value
	return last
}

func (j *mysqlJob) identity() []string {
	names := slices.Clone(j.plan.operands)
	for i, server := range names[:2] {
		if strings.Contains(server, "/") {
			names[i] = localpath.Resolve(server)
		} else {
			names[i] = strings.TrimSuffix(strings.ToLower(server), ":3306")
		}
	}
	slices.Sort(names[2:])
	return names
}

// readFiles reads the flags for connecting together with dbsync.ini, as tblhash will.
func (j *mysqlJob) readFiles(*pipeCopies) error {
	p := j.plan
	parser, err := kong.New(&j.connect)
	if err != nil {
		return err
	}
	var args []string
	for _, u := range slices.Concat(p.uses, j.passwords) {
		if slices.ContainsFunc(parser.Model.Flags, func(f *kong.Flag) bool { return f.Name == u.Long }) {
			args = append(args, u.String())
		}
	}
	if _, err := parser.Parse(args); err != nil {
		return err
	}

	// A flag that has a twin for the target is for the source alone.
	for _, rule := range j.connect.OverruledRules() {
		for name := range strings.FieldsSeq(rule.Flags) {
			if rule.When {
				p.keepFrom(toApply, name)
			}
		}
	}
	// To apply, -u would mean the target's account, even where the file has a target.user.
	if p.given("user") && (j.connect.TargetUser != "" || j.connect.TargetLoginPath != "") {
		p.keepFrom(toApply, "user")
		p.uses = append(p.uses, use{&flag{stageName: "source.user", to: toApply}, p.value("user"), true})
	}
	return nil
}

func (j *mysqlJob) logIn(ctx context.Context, env *cli.Env) error {
	p := j.plan
	asked := false
	ask := func(ctx context.Context, prompt string) (string, error) {
		asked = true
		return env.AskSecret(ctx, prompt)
	}
	accounts, err := j.connect.Load(settings.Terminal{AskSecret: ask, Warn: func(string) {}}) // the stages warn
	if err != nil {
		return err
	}
	source, err := accounts.Source(ctx, p.operands[0])
	if err != nil {
		return err
	}
	target, err := accounts.Target(ctx, p.operands[1])
	if err != nil {
		return err
	}
	if !asked {
		return nil
	}
	if !source.MayNeedNoPassword {
		p.secrets[cli.SecretVariable("source", "PASSWORD")] = source.Driver.Passwd
	}
	if !target.MayNeedNoPassword {
		p.secrets[cli.SecretVariable("target", "PASSWORD")] = target.Driver.Passwd
	}
	return nil
}

func (j *mysqlJob) tails() (finder, apply []string) { return j.plan.operands, j.plan.operands[1:2] }
