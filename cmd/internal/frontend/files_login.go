package frontend

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
)

func (j *filesJob) logIn(ctx context.Context, env *cli.Env) error {
	far, role := j.places.Target, "target"
	if !far.Remote() {
		far, role = j.places.Sources[0].Place, "source"
	}
	switch {
	case far.Daemon():
		return j.askDaemonPassword(ctx, env, far, role)
	case far.Remote():
		return j.shareSSH(ctx, env, far)
	}
	return nil
}

// askDaemonPassword asks if the operand names an account. Else each rsync would ask, and those of apply can't.
func (j *filesJob) askDaemonPassword(ctx context.Context, env *cli.Env, far files.Place, role string) error {
	isKnown := j.options.Has("password-file") || os.Getenv("RSYNC_PASSWORD") != "" || cli.EnvPassword(role).Text != ""
	// Through a remote shell, the name is that of the login.
	namesAccount := strings.Contains(far.Host, "@") && !j.options.Has("rsh")
	if isKnown || !namesAccount || !isatty.IsTerminal(os.Stderr.Fd()) {
		return nil
	}
	password, err := env.AskSecret(ctx, "password for "+strings.TrimRight(far.Host, ":/"))
	j.plan.secrets[cli.SecretVariable(role, "PASSWORD")] = password
	return err
}

// shareSSH opens one connection for both stages.
func (j *filesJob) shareSSH(ctx context.Context, env *cli.Env, far files.Place) error {
	p := j.plan
	var timeout cli.Duration
	if err := timeout.UnmarshalText([]byte(cmp.Or(p.value("timeout"), p.flags.long("timeout").Default))); err != nil {
		return err
	}
	jobs, _ := strconv.Atoi(p.value("jobs"))
	login, err := rsync.LogInForPipeline(ctx, far, j.options, rsync.Pipeline{Timeout: time.Duration(timeout), Jobs: jobs, Follows: p.given("follow", "until-quiet")})
	if err != nil || login == nil {
		return err
	}
	env.Log.Debug("the stages share one login to " + far.Login())
	j.pull("rsh")
	j.options = append(j.options, rsyncopts.WithValue("rsh", login.Shell))
	p.login = login
	return nil
}
