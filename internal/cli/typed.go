package cli

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Typed reports whether a flag stands on the command line.
func Typed(ctx *kong.Context, name string) bool {
	return slices.ContainsFunc(ctx.Path, func(p *kong.Path) bool { return p.Flag != nil && !p.Resolved && p.Flag.Name == name })
}

// guarded names the flags that limit what is deleted, or choose the servers and
// how far they are trusted. Where another flag's value is lost there is a
// warning; these are refused.
var guarded = strings.Fields("max-delete only state report defaults-file config task ssl-mode ssl-ca target.ssl-ca " +
	"target.ssl-mode login-path target.login-path defaults-group-suffix")

// An Accumulator is a flag's type that keeps the value of every use, as a slice does.
type Accumulator interface {
	Accumulates()
}

// A use is one appearance of a flag on the command line.
type use struct {
	flag *kong.Flag
	// name is the flag's, or its older one if the command line has that.
	name string
	// word is the value as it was typed, and separate says that no "=" tied it to the flag.
	word     string
	separate bool
	// value is what the flag held afterwards, fit for comparing.
	value string
}

// A recorder notes each use of a flag. kong itself keeps only the last value.
type recorder struct {
	decoder kong.Mapper
	uses    *[]use
}

// Decode implements kong.Mapper.
func (r recorder) Decode(ctx *kong.DecodeContext, target reflect.Value) error {
	next, tokens := ctx.Scan.Peek(), ctx.Scan.Len()
	if err := r.decoder.Decode(ctx, target); err != nil {
		return err
	}
	u := use{flag: ctx.Value.Flag, value: fmt.Sprint(reflect.Indirect(target))}
	if ctx.Scan.Len() < tokens {
		u.word, u.separate = next.String(), next.Type == kong.UntypedToken
	}
	*r.uses = append(*r.uses, u)
	return nil
}

// IsBool implements kong.BoolMapper, for a flag of a type of its own that takes no value.
func (r recorder) IsBool() bool {
	decoder, ok := r.decoder.(kong.BoolMapper)
	return ok && decoder.IsBool()
}

// recordUses has every flag of a grammar add to uses.
func recordUses(uses *[]use) kong.Option {
	return kong.PostBuild(func(parser *kong.Kong) error {
		return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
			if flag, ok := node.(*kong.Flag); ok {
				flag.Mapper = recorder{decoder: flag.Mapper, uses: uses}
			}
			return next(nil)
		})
	})
}

// typedUses leaves out the defaults and the values from files, which kong decodes after the command line.
func typedUses(ctx *kong.Context, decoded []use) []use {
	count := 0
	for _, p := range ctx.Path {
		if p.Flag != nil && !p.Resolved {
			count++
		}
	}
	uses := decoded[:count]
	for i := range uses {
		uses[i].name = typedName(ctx, uses[i].flag)
	}
	return uses
}

// typedName returns the spelling of a flag that the user knows it by.
func typedName(ctx *kong.Context, flag *kong.Flag) string {
	for _, word := range ctx.Args {
		name, _, _ := strings.Cut(word, "=")
		if name, isLong := strings.CutPrefix(name, "--"); isLong && slices.Contains(flag.Aliases, name) {
			return name
		}
	}
	return flag.Name
}

func (u use) accumulates() bool {
	_, ok := reflect.TypeAssert[Accumulator](u.flag.Target.Addr())
	return ok || u.flag.IsCumulative()
}

// empty reports whether the use says nothing. An empty password is a password.
func (u use) empty() bool {
	return u.word == "" && !u.flag.IsBool() && u.flag.Target.Type() != reflect.TypeFor[Password]()
}

// tookAFlag reports whether the value spells one of the flags. So it goes with
// "-e $SHELL --dry-run" when the variable is unset.
func (u use) tookAFlag(flags []*kong.Flag) bool {
	name, _, _ := strings.Cut(u.word, "=")
	return u.separate && slices.ContainsFunc(flags, func(f *kong.Flag) bool {
		isShortForm := f.Short != 0 && u.word == "-"+string(f.Short)
		long, isLong := strings.CutPrefix(name, "--")
		return isShortForm || isLong && (long == f.Name || slices.Contains(f.Aliases, long))
	})
}

// checkUses finds the values that the parser has lost: an empty one, one that a
// later use overrules, and a flag that was taken for a value.
func checkUses(ctx *kong.Context, uses []use) (warnings []string, err error) {
	latest := map[*kong.Flag]string{}
	for _, u := range uses {
		name := u.name
		earlier, repeated := latest[u.flag]
		overrules := repeated && earlier != u.value && !u.accumulates()
		strict := slices.Contains(guarded, u.flag.Name) || u.flag.IsBool() || u.flag.Tag.Has("narrows")
		latest[u.flag] = u.value

		var warning string
		switch {
		case u.tookAFlag(ctx.Flags()):
			next, _, _ := strings.Cut(u.word, "=") // the rest may be a password
			return nil, fmt.Errorf("--%s needs a value, and %s is a flag; if it is the value, write --%[1]s=%[2]s", name, next)
		case u.empty() && strict:
			return nil, fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		case overrules && strict:
			return nil, fmt.Errorf("--%s is given twice, and only one would count", name)
		case u.empty():
			warning = noEffect(name, "its value is empty")
		case overrules:
			warning = fmt.Sprintf("--%s is given twice; the last one counts, and the other has no effect", name)
		}
		// A hidden flag is a front end's copy of one that another stage warns of.
		if warning != "" && !u.flag.Hidden && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}
