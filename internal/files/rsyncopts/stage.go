package rsyncopts

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"syncpipe/internal/files"
)

// A Stage is one of the two that take RSYNC-OPTIONS.
type Stage int

// The stages.
const (
	Finder Stage = iota
	Apply
)

// Check refuses the first option that a stage can't honour.
func (p *Parsed) Check(stage Stage) error {
	if stage == Apply && p.ReadsNulSeparated() {
		return errors.New("rsync option --from0 is refused beside a file of rules: apply reads one rule a line; write the file so, and leave out --from0")
	}
	if p.Transfer.DeleteExcluded && p.Options.Has("backup") && !p.Options.Has("backup-dir") {
		return errors.New("rsync option --delete-excluded is refused beside --backup: the delete of an old backup would remove a new one; keep backups apart with --backup-dir")
	}
	return p.Options.refuse(func(o Option) string { return o.refusedBy(stage) })
}

// refuse returns an error for the first option for which why gives a reason, also behind --remote-option.
func (opts Options) refuse(why func(Option) string) error {
	for _, o := range opts {
		if reason := why(o); reason != "" {
			return fmt.Errorf("rsync option %s is refused: %s", o, reason)
		}
		if o.Name != "remote-option" {
			continue
		}
		inner, err := readWord(o.Value)
		if err != nil {
			return err
		}
		if err := inner.refuse(why); err != nil {
			return err
		}
		// The far rsync would get it in every run, whatever that run is for.
		if inner.Any(deletes | selects | prints) {
			return fmt.Errorf("rsync option %s is refused: it would change what each run does or prints; give it without --remote-option", o)
		}
	}
	return nil
}

func (o Option) refusedByBoth() string {
	if o.refusedBy(Finder) == "" {
		return ""
	}
	return o.refusedBy(Apply)
}

func (o Option) refusedBy(stage Stage) string {
	readsStdin := o.Value == "-" && (o.Name == "exclude-from" || o.Name == "include-from") ||
		o.Name == "filter" && slices.Contains([]string{". -", "merge -"}, o.Value)
	switch {
	case readsStdin:
		return "rsync's options don't get our stdin; name a file, or give find-diff the flag before the --"
	case o.Name == "password-file" && (o.Value == "-" || o.Value == "/dev/stdin"):
		return "rsync's options don't get our stdin; name a file, or set RSYNC_PASSWORD"
	case stage == Finder && o.Name == "no-dry-run":
		return "a finder changes nothing; pipe its records into apply"
	case stage == Finder:
		return o.row().notInScan
	case o.Name == "files-from" && o.Value == "-", o.Name == "no-dry-run", o.Name == "implied-dirs":
		return "" // which is how apply runs rsync anyway
	}
	return o.row().notInCopy
}

// Warnings tells of the options that do less than they would for rsync.
func (p *Parsed) Warnings(job *files.Job) []string {
	var warnings []string
	for _, o := range p.Options {
		onlyProgress := o.Name == "info" && !slices.ContainsFunc(strings.Split(o.Value, ","), func(flag string) bool { return !isProgressFlag(flag) })
		_, isNegation := o.positive()
		if caveat := o.row().caveat; caveat != "" && !onlyProgress && !isNegation {
			warnings = append(warnings, fmt.Sprintf("rsync option %s %s", o, caveat))
		}
	}
	if i := slices.IndexFunc(job.Sources, movesUnderRelative); i >= 0 && p.Options.Has("relative") {
		source := job.Sources[i]
		warnings = append(warnings, fmt.Sprintf("-R after the -- has no effect, so %s stands for %s, not %s; for that, give -R before the --",
			source, job.Target.Join(source.Top), job.Target.Join(relativeTop(source))))
	}
	return warnings
}

// AsksToDelete names the first option under which rsync would remove entries, or returns "".
func (p *Parsed) AsksToDelete() string {
	for _, o := range p.Options.Only(deletes) {
		if p.Options.Has(o.Name) && !strings.HasPrefix(o.Name, "no-") {
			return o.String()
		}
	}
	return ""
}

func movesUnderRelative(source files.Source) bool { return relativeTop(source) != source.Top }

// relativeTop returns where rsync -R puts a source in the target.
func relativeTop(source files.Source) string {
	kept := source.Path
	if source.Daemon() {
		_, kept, _ = strings.Cut(kept, "/") // the module is no part of the path
	}
	if _, afterMark, marked := strings.Cut(kept+"/", "/./"); marked {
		kept = afterMark
	}
	return path.Clean(strings.TrimLeft(kept, "/"))
}
