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
	"strconv"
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
	// warnings are about dbsync.ini, which is read before there is a log.
	warnings []string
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
	options, err := phpINI.read(cmp.Or(path, defaultFile))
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
		}
		values[o.name] = append(values[o.name], o)
	}
	f.warnings = withoutEffect(ctx.Flags(), values)
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if _, isPassword := f.filed[flag.Name]; isPassword {
			return nil, nil
		}
		return resolve(flag, values[flag.Name])
	}))
	return nil
}

// withoutEffect tells of the lines that are empty, or that a later one with another value takes the place of.
func withoutEffect(flags []*kong.Flag, values map[string][]option) []string {
	var warnings []string
	for _, flag := range flags {
		options := values[flag.Name]
		if len(options) == 0 {
			continue
		}
		last := options[len(options)-1]
		emptyIsValue := flag.IsBool() || strings.HasSuffix(flag.Name, "password")
		if last.value == "" && !emptyIsValue {
			warnings = append(warnings, fmt.Sprintf("%s: %s is ignored, since it is empty", last.place, flag.Name))
		}
		if i := slices.IndexFunc(options, func(o option) bool { return o.value != last.value }); i >= 0 && !flag.IsSlice() {
			warnings = append(warnings, fmt.Sprintf("%s: %s is ignored, since %s sets it again", options[i].place, flag.Name, last.place))
		}
	}
	return warnings
}

// resolve returns what kong takes as a flag's value, or nil for none.
func resolve(flag *kong.Flag, options []option) (any, error) {
	if len(options) == 0 {
		return nil, nil
	}
	var values []string
	for _, o := range options {
		value, err := checkValue(flag, o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.place, err)
		}
		values = append(values, value)
	}
	if flag.IsSlice() {
		return strings.Join(values, ","), nil
	}
	if len(options) > 1 && narrows(flag) {
		return nil, fmt.Errorf("%s: %s is given twice, first at %s, and only one would count", options[1].place, flag.Name, options[0].place)
	}
	return values[len(values)-1], nil
}

// checkValue refuses a bad value while its line is known.
func checkValue(flag *kong.Flag, o option) (string, error) {
	if flag.IsBool() {
		on, err := o.isOn()
		return strconv.FormatBool(on), err
	}
	if o.bare {
		return "", fmt.Errorf("%s needs a value, as in %[1]s=VALUE", o.name)
	}
	scratch, parsed := *flag.Value, reflect.New(flag.Target.Type()).Elem()
	if err := scratch.Parse(kong.Scan().PushTyped(o.value, kong.FlagValueToken), parsed); err != nil {
		// kong puts the flag's name in front once more.
		return "", errors.New(strings.TrimPrefix(err.Error(), flag.ShortSummary()+": "))
	}
	list, _ := reflect.TypeAssert[[]string](parsed)
	empty := strings.TrimSpace(o.value) == "" || slices.Contains(list, "")
	if empty && narrows(flag) {
		return "", fmt.Errorf("%s is empty; leave it out to take everything", o.name)
	}
	return o.value, nil
}

// narrows reports whether losing a flag's value would widen the job, and so could add deletes.
func narrows(flag *kong.Flag) bool { return flag.Tag.Has("narrows") || flag.Name == "only" }

// isOn reads a switch.
func (o option) isOn() (bool, error) {
	switch strings.ToLower(o.value) {
	case "1", "on", "yes", "true":
		return true, nil
	case "", "0", "off", "no", "false", "none":
		return o.bare, nil
	}
	return false, fmt.Errorf("%s is on or off, not %q", o.name, o.value)
}
