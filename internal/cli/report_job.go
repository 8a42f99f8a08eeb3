package cli

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"syncpipe/internal/report"
	"syncpipe/internal/wire"
)

// reportedFlags say what the job is, as do all that are tagged "narrows". A report
// has no other flag, so one that holds a secret can't get there by being forgotten.
var reportedFlags = strings.Fields(`
	only state follow until-quiet schema config task
	exclude include exclude-from include-from filter filter-files delete-excluded relative no-rsync-defaults engine
	size-only checksum modify-window hard-links acls xattrs numeric-ids one-file-system
	update existing ignore-existing max-size min-size allow-empty-source
	ignore-columns comparison ignore-comparison key hash
	dot-indices definition no-refresh allow-partial-source
	dry-run delete delete-after max-delete create cascade no-foreign-key-checks`)

// fileFlags name a file that a report must not replace, even before it exists.
var fileFlags = strings.Fields("state recheck exclude-from include-from config defaults-file")

var secretVariables = strings.Fields(`
	SYNCPIPE_SOURCE_PASSWORD SYNCPIPE_TARGET_PASSWORD SYNCPIPE_SOURCE_API_KEY SYNCPIPE_TARGET_API_KEY
	RSYNC_PASSWORD AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN`)

// headerVariables have a header on each line.
var headerVariables = strings.Fields("SYNCPIPE_SOURCE_HEADERS SYNCPIPE_TARGET_HEADERS")

// These find user:password@ in an operand without a scheme. No command takes that, but people try.
// In a path, where nas:backup@monday is fine, a second colon gives it away.
var (
	accountOfServer = regexp.MustCompile(`^([^/:@]*:.*)@`)
	accountOfPath   = regexp.MustCompile(`^([^/:@\[]+:[^/]*)@[^/@]*:`)
)

// takesPaths reports whether the operands are rsync's.
func takesPaths(ctx *kong.Context) bool {
	return slices.ContainsFunc(ctx.Path, func(p *kong.Path) bool { return p.Positional != nil && p.Positional.Name == "src-dst" })
}

func operandsOf(ctx *kong.Context) []string {
	var operands []string
	for _, p := range ctx.Path {
		if p.Positional != nil {
			operands = append(operands, valuesOf(p.Positional.Target)...)
		}
	}
	return operands
}

func valuesOf(target reflect.Value) []string {
	if target.Kind() != reflect.Slice {
		return []string{fmt.Sprint(reflect.Indirect(target))}
	}
	var values []string
	for _, element := range target.Seq2() {
		values = append(values, fmt.Sprint(element))
	}
	return values
}

// filesNamed returns the files of flags, and whatever may be one among the words after "--".
func (e *Env) filesNamed(rest []string) []string {
	var words []string
	for _, name := range fileFlags {
		words = append(words, e.Words(name)...)
	}
	for _, word := range rest {
		_, value, _ := strings.Cut(word, "=")
		words = append(words, word, value)
	}
	return words
}

// describeJob gives a report the operands and options, and learns the secrets among them.
func (e *Env) describeJob(d *report.Document, ctx *kong.Context, operands []string) {
	secrets := e.Secrets()
	for _, name := range secretVariables {
		secrets.Add(os.Getenv(name))
	}
	for _, name := range headerVariables {
		for header := range strings.Lines(os.Getenv(name)) {
			secrets.AddPair(strings.TrimSpace(header))
		}
	}
	secrets.AddCommand(os.Getenv("RSYNC_RSH"))
	for _, operand := range operands {
		d.Operands = append(d.Operands, wire.Bytes(e.bareOperand(operand, takesPaths(ctx))))
	}
	add := func(flag *kong.Flag, value string) {
		if flag.Tag.Has("narrows") || slices.Contains(reportedFlags, flag.Name) {
			d.Options = append(d.Options, report.Option{Name: flag.Name, Value: wire.Bytes(value)})
		}
	}
	for _, u := range e.uses {
		switch strings.TrimPrefix(u.flag.Name, "target.") {
		case "password":
			secrets.Add(u.word)
		case "api-key", "header":
			secrets.AddPair(u.word)
		case "rsh":
			secrets.AddCommand(u.word)
		}
		if u.flag.IsBool() && u.value != "false" {
			add(u.flag, "true")
		} else {
			add(u.flag, u.word)
		}
	}
	for _, p := range ctx.Path {
		if p.Flag != nil && p.Resolved { // from a config file
			for _, value := range valuesOf(p.Flag.Target) {
				add(p.Flag, value)
			}
		}
	}
}

// bareOperand returns an operand as a report has it, and learns its secrets.
func (e *Env) bareOperand(operand string, isPath bool) string {
	bare, accounts := report.WithoutAccounts(operand)
	account := accountOfServer
	if isPath {
		account = accountOfPath
	}
	if match := account.FindStringSubmatch(bare); match != nil && !strings.Contains(bare, "://") {
		bare, accounts = bare[len(match[1])+1:], append(accounts, match[1])
	}
	for _, account := range accounts {
		if strings.ContainsAny(account, ":=") { // a user's name alone is no secret, and may be a common word
			e.Secrets().AddPair(account)
		}
	}
	return bare
}

// TreeNames returns the sources among rsync's operands, as a report names them.
func (e *Env) TreeNames(operands []string) []string {
	names := []string{}
	for _, source := range operands[:max(0, len(operands)-1)] {
		names = append(names, e.bareOperand(source, true))
	}
	return names
}

// ReportOperands puts other operands in the report, where the command line doesn't have them all.
func (e *Env) ReportOperands(operands ...string) {
	e.reporter.edit(func(d *report.Document) {
		d.Operands = nil
		for _, operand := range operands {
			d.Operands = append(d.Operands, wire.Bytes(e.bareOperand(operand, false)))
		}
	})
}

// ReportOption adds to the report an option that no flag has given, such as one of rsync's or of a config file.
func (e *Env) ReportOption(name string, values ...string) {
	e.reporter.edit(func(d *report.Document) {
		for _, value := range values {
			if value != "" && !e.Given(name) {
				d.Options = append(d.Options, report.Option{Name: name, Value: wire.Bytes(value)})
			}
		}
	})
}
