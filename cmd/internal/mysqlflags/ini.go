package mysqlflags

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"syncpipe/internal/cli"
	"syncpipe/internal/tables/mysql/optionfile"
)

const defaultINI = "dbsync.ini"

// iniKeys are all that dbsync.ini may set. apply reads the same file as tblhash,
// and passes over the keys for which it has no flag.
var iniKeys = strings.Fields(`
	user password target.user target.password defaults-file charset ssl-mode ssl-ca ssl-cert ssl-key timeout
	defaults-group-suffix login-path target.login-path target.ssl-mode target.ssl-ca target.ssl-cert target.ssl-key
	exclude columns ignore-columns comparison ignore-comparison key where target.where target.table
	jobs block-size transfer-size hash max-load max-lag only verbose quiet`)

// iniLines holds the lines of dbsync.ini by their key, in the file's order.
type iniLines map[string][]optionfile.Option

// BeforeResolve has kong fill the flags that were not given from dbsync.ini.
func (c *Connect) BeforeResolve(ctx *kong.Context) error {
	lines, err := readINI(ctx)
	if err != nil {
		return err
	}
	c.typedUser, c.typedTargetUser = cli.Typed(ctx, "user"), cli.Typed(ctx, "target.user")
	c.iniPassword, c.iniTargetPassword = lines.password("password"), lines.password("target.password")
	c.iniWarnings = lines.withoutEffect(ctx.Flags())
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if isPassword(flag) {
			return nil, nil
		}
		return resolve(flag, lines[flag.Name])
	}))
	return nil
}

func isPassword(flag *kong.Flag) bool { return strings.HasSuffix(flag.Name, "password") }

// readINI reads the file that --config names, or else the default one if it exists.
func readINI(ctx *kong.Context) (iniLines, error) {
	named := ""
	for _, flag := range ctx.Flags() {
		if flag.Name == "config" {
			named, _ = ctx.FlagValue(flag).(string)
		}
	}
	options, err := optionfile.ReadINI(cmp.Or(named, defaultINI))
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	lines := iniLines{}
	for _, o := range options {
		o.Name = strings.TrimSuffix(o.Name, "[]") // PHP's mark for an item of a list
		if err := checkKey(ctx, o); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Place, err)
		}
		lines[o.Name] = append(lines[o.Name], o)
	}
	return lines, nil
}

func checkKey(ctx *kong.Context, o optionfile.Option) error {
	known := slices.Contains(iniKeys, o.Name)
	overrulesWhere := o.Name == "target.where" && cli.Typed(ctx, "where") && !cli.Typed(ctx, "target.where")
	switch {
	case o.Name == "execute" || o.Name == "delete":
		return fmt.Errorf("%s is refused in a file, where it would act unseen; pass --%[1]s each time", o.Name)
	case !known && o.Bare:
		return errors.New("want name=value") // the line is not quoted, for it may be a password
	case !known:
		return fmt.Errorf("unknown option %q", o.Name)
	case overrulesWhere:
		return errors.New("target.where would overrule --where on the target, unseen; pass --target.where too")
	}
	return nil
}

// password returns what the last line with that key says. A key without a value means "ask".
func (l iniLines) password(key string) cli.Password {
	if len(l[key]) == 0 {
		return cli.Password{}
	}
	last := l[key][len(l[key])-1]
	return cli.Password{Text: last.Value, Given: true, Ask: last.Bare}
}

// withoutEffect returns a warning for each line that is empty, or is overruled by a later one.
func (l iniLines) withoutEffect(flags []*kong.Flag) []string {
	var warnings []string
	for _, flag := range flags {
		options := l[flag.Name]
		if len(options) == 0 {
			continue
		}
		last := options[len(options)-1]
		emptyIsValue := flag.IsBool() || isPassword(flag)
		if last.Value == "" && !emptyIsValue {
			warnings = append(warnings, fmt.Sprintf("%s: %s is ignored, since it is empty", last.Place, flag.Name))
		}
		overruled := slices.IndexFunc(options, func(o optionfile.Option) bool { return o.Value != last.Value })
		if overruled >= 0 && !flag.IsSlice() {
			warnings = append(warnings, fmt.Sprintf("%s: %s is ignored, since %s sets it again", options[overruled].Place, flag.Name, last.Place))
		}
	}
	return warnings
}

// resolve returns what kong takes as a flag's value, or nil for none.
func resolve(flag *kong.Flag, options []optionfile.Option) (any, error) {
	if len(options) == 0 {
		return nil, nil
	}
	var values []string
	for _, o := range options {
		value, err := checkValue(flag, o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.Place, err)
		}
		values = append(values, value)
	}
	if flag.IsSlice() {
		return strings.Join(values, ","), nil
	}
	if len(options) > 1 && narrows(flag) {
		return nil, fmt.Errorf("%s: %s is given twice, first at %s, and only one would count", options[1].Place, flag.Name, options[0].Place)
	}
	return values[len(values)-1], nil
}

// checkValue refuses a bad value while its line is known.
func checkValue(flag *kong.Flag, o optionfile.Option) (string, error) {
	if flag.IsBool() {
		on, err := o.IsOn()
		return strconv.FormatBool(on), err
	}
	if o.Bare {
		return "", fmt.Errorf("%s needs a value, as in %[1]s=VALUE", o.Name)
	}
	scratch, parsed := *flag.Value, reflect.New(flag.Target.Type()).Elem()
	if err := scratch.Parse(kong.Scan().PushTyped(o.Value, kong.FlagValueToken), parsed); err != nil {
		// kong puts the flag's name in front once more.
		return "", errors.New(strings.TrimPrefix(err.Error(), flag.ShortSummary()+": "))
	}
	list, _ := reflect.TypeAssert[[]string](parsed)
	empty := strings.TrimSpace(o.Value) == "" || slices.Contains(list, "")
	if empty && narrows(flag) {
		return "", fmt.Errorf("%s is empty; leave it out to take everything", o.Name)
	}
	return o.Value, nil
}

// narrows reports whether losing a flag's value would widen the job, and so could add deletes.
func narrows(flag *kong.Flag) bool { return flag.Tag.Has("narrows") || flag.Name == "only" }
