package frontend

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/files"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/localpath"
)

// A filesJob reads rsync's command line. Where rsync and a stage have a flag of the same name, it is rsync's.
type filesJob struct {
	plan *plan
	// options go after the "--" of the stages.
	options rsyncopts.Options
	places  *files.Job
}

// cannotBeNegated matches the options that are translated here and that rsync has no --no- form of.
// No rsync would get to see such a form and refuse it, so --no-dry-run would cancel -n.
var cannotBeNegated = regexp.MustCompile(`^(delete.*|max-delete|dry-run|quiet|stats|P)$`)

func (j *filesJob) readOption(word string, rest *words) error {
	name, value, hasValue := strings.Cut(strings.TrimPrefix(word, "--"), "=")
	if !hasValue && len(*rest) > 0 {
		value = (*rest)[0]
	}
	// To rsync, --log-format is an old name of --out-format.
	isOurFormat := name == "log-format" && (value == "text" || value == "json")
	isLong := strings.HasPrefix(word, "--")
	if isLong && (!rsyncopts.Knows(name) || isOurFormat || name == "help" || name == "version") || strings.HasPrefix(word, "-j") {
		return j.plan.readFlag(word, rest)
	}
	options, used, err := rsyncopts.ReadFirst(append([]string{word}, *rest...))
	if err != nil {
		return err
	}
	*rest = (*rest)[used-1:]
	if name, isNegation := strings.CutPrefix(options[0].Name, "no-"); isNegation && cannotBeNegated.MatchString(name) {
		return errors.New("unknown rsync option " + word)
	}
	j.plan.shortHelp = word == "-h" && len(j.options)+len(j.plan.operands)+len(*rest) == 0 // as for rsync
	j.options = append(j.options, options...)
	return nil
}

func (j *filesJob) sort() error {
	p := j.plan
	if len(p.operands) < 2 {
		return errors.New("give at least one SRC and a DST")
	}
	for i, operand := range p.operands {
		if strings.HasPrefix(operand, "-") && !files.ParsePlace(operand).Remote() {
			p.operands[i] = "./" + operand
		}
	}
	if err := j.translateDeletes(); err != nil {
		return err
	}
	j.translateRest()

	parseJob := files.ParseJob
	if p.given("relative") {
		parseJob = files.ParseRelativeJob
	}
	var err error
	if j.places, err = parseJob(p.operands, false); err != nil {
		return err
	}
	for _, operand := range p.operands {
		if p.report != "" && localpath.LiesIn(p.report, operand) {
			p.warnings = append(p.warnings, "the report lies inside "+operand+", so it is part of the job unless a rule excludes it")
		}
	}
	// Between local trees only the finder has a use for it, and apply would warn that it has no effect.
	if p.given("until-quiet") && !j.places.Remote() {
		p.keepFrom(toApply, "timeout")
	}
	// rsync's limit is for the whole transfer, and each rsync that apply runs would have it for itself.
	if limit, _ := j.options.Last("bwlimit"); limit != "" && limit != "0" && !p.given("jobs") {
		p.setTo(toApply, "jobs", "1")
	}
	return nil
}

// pull takes options out of those that follow the "--", and returns them.
func (j *filesJob) pull(names ...string) rsyncopts.Options {
	pulled := j.options.Named(names...)
	j.options = slices.DeleteFunc(j.options, func(o rsyncopts.Option) bool { return slices.Contains(pulled, o) })
	return pulled
}

// translateDeletes turns rsync's ways of deleting into apply's, since only those open its gate.
func (j *filesJob) translateDeletes() error {
	p := j.plan
	deletes := j.pull("delete", "delete-before", "delete-during", "delete-delay", "delete-after")
	limits := j.pull("max-delete")
	switch {
	case deletes.Has("delete-after") || deletes.Has("delete-delay"):
		p.set("delete-after")
	case len(deletes) > 0 || j.options.Has("delete-excluded"):
		p.set("delete")
	case j.options.Has("force"):
		return errors.New("rsync option --force is refused without --delete, since nothing else may remove what a directory holds")
	}
	if deletes.Has("delete-before") {
		p.warnings = append(p.warnings, "--delete-before deletes while it copies here, so it doesn't make room first; for that, run once with --only=delete")
	}
	for _, limit := range limits {
		if limit.Value == "-1" { // rsync's older way to say none
			limit.Value = "0"
		}
		p.setTo(toApply, "max-delete", limit.Value)
	}
	return nil
}

// translateRest turns the other options that the stages want before the "--" into their flags.
func (j *filesJob) translateRest() {
	p := j.plan
	for _, name := range []string{"dry-run", "relative", "quiet"} {
		if j.pull(name).Has(name) {
			p.set(name)
		}
	}
	// rsync's -v lists what it changes. The stages' own says how they work, as rsync's -vv does.
	if verbose := j.pull("verbose"); verbose.Has("verbose") {
		if !j.options.Has("itemize-changes") && !p.given("quiet", "dry-run") {
			j.options = append(j.options, rsyncopts.Option{Name: "itemize-changes"})
		}
		if len(verbose) > 1 {
			p.set("verbose")
		}
	}
	if j.options.BacksUpInPlace() { // as rsync does; apply sets directories in a run without --backup
		j.options = append(j.options, rsyncopts.Option{Name: "omit-dir-times"})
	}
	j.pull("stats") // there is always a summary
	progress := j.pull("P", "progress")
	if progress.Has("P") {
		j.options = slices.Insert(j.options, 0, rsyncopts.Option{Name: "partial"})
	}
	before := len(j.options)
	j.options = slices.DeleteFunc(j.options, func(o rsyncopts.Option) bool { return o.Name == "info" && onlyProgress.MatchString(o.Value) })
	if progress.Has("P") || progress.Has("progress") || len(j.options) < before {
		p.set("progress")
	}
	if seconds, _ := j.options.Last("timeout"); seconds != "0" && seconds != "" { // the stages have no way to say "never"
		j.pull("timeout")
		p.setTo(toBoth, "timeout", seconds)
	}
}

var onlyProgress = regexp.MustCompile(`(?i)^((progress|stats)[123]?,)*progress[12]?(,stats[123]?)*$`)

func (j *filesJob) identity() []string {
	spell := func(place files.Place) string {
		if place.Remote() {
			return strings.ToLower(place.Host) + path.Clean(strings.TrimPrefix(place.Path, "~/"))
		}
		return localpath.Resolve(cmp.Or(place.Path, "."))
	}
	var names []string
	for _, source := range j.places.Sources {
		names = append(names, spell(source.Base), source.Top)
	}
	return append(names, spell(j.places.Target))
}

// mergeRule splits a filter rule that reads a file into its start and the file's name.
var mergeRule = regexp.MustCompile(`^((?:\.|merge)[^ _]*[ _])(.*)$`)

func (j *filesJob) readFiles(copies *pipeCopies) error {
	for i := range j.options {
		o := &j.options[i]
		var start, name string
		if match := mergeRule.FindStringSubmatch(o.Value); match != nil && o.Name == "filter" {
			start, name = match[1], match[2]
		} else if slices.Contains([]string{"exclude-from", "include-from", "password-file", "early-input"}, o.Name) {
			name = o.Value
		} else {
			continue
		}
		if err := copies.replace("--"+o.Name, &name); err != nil {
			return err
		}
		if _, err := os.Stat(name); err != nil {
			return fmt.Errorf("--%s: %s: %w", o.Name, name, files.Cause(err))
		}
		o.Value = start + name
	}
	return j.checkOptions()
}

// checkOptions refuses what either stage would refuse, and what would make them do more than rsync.
func (j *filesJob) checkOptions() error {
	asked, err := rsyncopts.Parse(j.options.Args(), false)
	if err != nil {
		return err
	}
	if err := cmp.Or(asked.Check(rsyncopts.Finder), asked.Check(rsyncopts.Apply)); err != nil {
		return err
	}
	comparesWithoutTimes := asked.Criteria.Checksum || asked.Criteria.SizeOnly
	if j.plan.given("follow", "until-quiet") && !asked.Transfer.Times && !comparesWithoutTimes {
		return errors.New("--follow and --until-quiet need -t or -a: without times, a file that was copied still differs")
	}
	if asked.Recursive() || j.options.Has("dirs") || j.options.Has("old-dirs") {
		return nil
	}
	return j.takeFilesOnly()
}

// takeFilesOnly is for a command line without -r or -d, under which rsync skips every directory.
func (j *filesJob) takeFilesOnly() error {
	if j.plan.given("delete", "delete-after") {
		return errors.New("--delete needs -r, -a or -d, as for rsync")
	}
	stat := os.Lstat
	if j.options.Any(rsyncopts.Follows) {
		stat = os.Stat
	}
	for _, source := range j.places.Sources {
		isDir := source.Top == files.Root
		if info, err := stat(source.Path); err == nil && !source.Remote() {
			isDir = info.IsDir()
		}
		if isDir {
			return fmt.Errorf("%s is a directory, which rsync would skip; add -r or -a", source.Place)
		}
	}
	// The finder's rsync looks for extra entries too, and for that it insists on -d.
	j.options = append(j.options, rsyncopts.Option{Name: "dirs"})
	if !j.places.Sources[0].Remote() {
		return nil
	}
	if j.places.Relative {
		return errors.New("--relative needs -r, -a or -d here, if the source is remote")
	}
	j.options = slices.Insert(j.options, 0, rsyncopts.WithValue("exclude", "*/"))
	j.plan.warnings = append(j.plan.warnings, "without -r or -a, a source that is a directory is skipped, as by rsync")
	return nil
}

func (j *filesJob) tails() (finder, apply []string) {
	start := j.plan.operands
	if !j.options.Has("archive") {
		start = slices.Concat([]string{"--no-rsync-defaults"}, start)
	}
	if len(j.options) == 0 {
		return start, start
	}
	return slices.Concat(start, []string{"--"}, j.options.ForFinder().Args()), slices.Concat(start, []string{"--"}, j.options.Args())
}
