// Package settings works out how to connect to a server, from flags, the
// environment, dbsync.ini and my.cnf, in that order.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"syncpipe/internal/cli"
)

// Flags are the flags that tblhash and apply mysql share.
type Flags struct {
	User           string       `short:"u" group:"Connecting:" placeholder:"USER" help:"The account (default: from the files, or your login name)."`
	Password       cli.Password `short:"p" group:"Connecting:" help:"Its password. With no word after it, ask."`
	TargetUser     string       `name:"target.user" group:"Connecting:" placeholder:"USER" help:"The account on the target, if another. It doesn't inherit the password."`
	TargetPassword cli.Password `name:"target.password" group:"Connecting:" placeholder:"PASSWORD" help:"The password on the target. With no word after it, ask."`
	ConfigFile     string       `short:"f" group:"Connecting:" placeholder:"FILE" help:"Read long options from this file (default: dbsync.ini, if there is one)."`
	DefaultsFile   string       `group:"Connecting:" placeholder:"FILE" help:"Read [client] from this file, not from ~/.my.cnf."`
	Charset        string       `group:"Connecting:" placeholder:"NAME" help:"Accepted for db-sync's sake. Text always travels as utf8mb4, which loses nothing."`
	SSLMode        string       `name:"ssl-mode" group:"Connecting:" placeholder:"MODE" help:"DISABLED, PREFERRED (default), REQUIRED, VERIFY_CA (default with --ssl-ca) or VERIFY_IDENTITY."`
	SSLCA          string       `name:"ssl-ca" group:"Connecting:" placeholder:"FILE" help:"The authority that signed the servers' certificates."`
	SSLCert        string       `name:"ssl-cert" group:"Connecting:" placeholder:"FILE" help:"Our certificate."`
	SSLKey         string       `name:"ssl-key" group:"Connecting:" placeholder:"FILE" help:"Its key."`
	Timeout        cli.Duration `group:"Connecting:" default:"5m" placeholder:"TIME" help:"Give up on a server that is silent for this long (default: ${default})."`

	// filed holds dbsync.ini's passwords, which rank below the environment.
	filed map[string]cli.Password
	// These say whether -u and --target.user stand on the command line.
	typedUser, typedTarget bool
}

// TargetAlone is for a command that has no source. There -u and -p can only
// mean the target, and so beat the file's target.user and target.password.
// sourceUser stands in where nothing names the target's account.
func (f Flags) TargetAlone(sourceUser string) *Flags {
	if f.typedUser && !f.typedTarget {
		if f.filed = maps.Clone(f.filed); f.TargetUser != "" && f.TargetUser != f.User {
			delete(f.filed, "target.password")
		}
		f.TargetUser = ""
	}
	if f.User = cmp.Or(sourceUser, f.User); !f.typedTarget {
		f.TargetPassword = cmp.Or(f.TargetPassword, f.Password)
	}
	return &f
}

const defaultFile = "dbsync.ini"

// fromFile lists what dbsync.ini may set beside the flags above. apply reads
// the same file, and passes over what is for the finder.
var fromFile = strings.Fields(`block-size transfer-size hash columns ignore-columns comparison ignore-comparison
	where target.where target.table key max-load jobs only verbose quiet`)

// BeforeResolve has kong fill the flags that were not given from dbsync.ini.
func (f *Flags) BeforeResolve(ctx *kong.Context) error {
	path, known := "", slices.Clone(fromFile)
	for _, flag := range ctx.Flags() {
		if flag.Name == "config-file" {
			path, _ = ctx.FlagValue(flag).(string)
		} else if flag.Group != nil && flag.Group.Key == "Connecting:" {
			known = append(known, flag.Name)
		}
	}
	options, err := phpINI.read(cmp.Or(path, defaultFile), 0)
	if err != nil && (path != "" || !errors.Is(err, fs.ErrNotExist)) {
		return fmt.Errorf("cannot read the config file: %w", err)
	}
	values := map[string][]option{}
	f.filed, f.typedUser, f.typedTarget = map[string]cli.Password{}, cli.Typed(ctx, "user"), cli.Typed(ctx, "target.user")
	for _, o := range options {
		switch o.name = strings.TrimSuffix(o.name, "[]"); {
		case o.name == "execute" || o.name == "delete":
			return fmt.Errorf("%s: %s is refused in a file, where it would act unseen; pass --%[2]s each time", o.place, o.name)
		case !slices.Contains(known, o.name) && o.bare:
			return fmt.Errorf("%s: want name=value", o.place) // the line may be a password
		case !slices.Contains(known, o.name):
			return fmt.Errorf("%s: unknown option %q", o.place, o.name)
		case o.name == "target.where" && cli.Typed(ctx, "where") && !cli.Typed(ctx, o.name):
			return fmt.Errorf("%s: target.where would overrule --where on the target, unseen; pass --target.where too", o.place)
		case strings.HasSuffix(o.name, "password"):
			f.filed[o.name] = cli.Password{Text: o.value, Given: true, Ask: o.bare}
		default:
			values[o.name] = append(values[o.name], o)
		}
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		return resolve(flag, values[flag.Name])
	}))
	return nil
}

// resolve returns what kong takes as a flag's value, or nil for none.
func resolve(flag *kong.Flag, options []option) (any, error) {
	if len(options) == 0 {
		return nil, nil
	}
	last := options[len(options)-1]
	value := last.value
	switch {
	case flag.IsSlice():
		items := make([]string, len(options))
		for i, o := range options {
			items[i] = o.value
		}
		value = strings.Join(items, ",")
	case flag.IsBool():
		value = fmt.Sprint(last.isOn())
	}
	// Tried here, where the line is known.
	scratch := *flag.Value
	if err := scratch.Parse(kong.Scan().PushTyped(value, kong.FlagValueToken), reflect.New(flag.Target.Type()).Elem()); err != nil {
		// kong puts the flag's name in front once more.
		return nil, fmt.Errorf("%s: %s", last.place, strings.TrimPrefix(err.Error(), flag.ShortSummary()+": "))
	}
	return value, nil
}

func (o option) isOn() bool {
	return o.bare || !slices.Contains([]string{"", "0", "off", "no", "false", "none"}, strings.ToLower(o.value))
}
