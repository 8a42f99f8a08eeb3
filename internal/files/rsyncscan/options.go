package rsyncscan

import (
	"slices"
	"strconv"

	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/scan"
)

var (
	// implied holds what the engine decides by itself.
	implied = rsync.NameSet("dry-run relative delete del delete-before delete-during delete-delay delete-after force")

	changesOutput = rsync.NameSet("quiet out-format log-format info debug progress P stats outbuf")
	shortensList  = rsync.NameSet("files-from ignore-missing-args delete-missing-args max-delete")

	// hidesEntries holds the options under which rsync may leave out, on purpose, what the source has.
	hidesEntries = rsync.NameSet("filter F prune-empty-dirs one-file-system")
)

func whyRefused(o rsync.Option) string {
	switch {
	case changesOutput.Has(o):
		return "it changes the output that is read from rsync"
	case shortensList.Has(o):
		return "it would leave differences unreported"
	case o.Name == "no-dry-run", o.Name == "remove-source-files", o.Name == "remove-sent-files":
		return "a finder changes nothing"
	case o.Name == "delete-excluded":
		return "excluded entries are never reported for deletion"
	case (o.Name == "exclude-from" || o.Name == "include-from") && o.Value == "-":
		return "rsync doesn't get our stdin; give the flag before the --"
	}
	return ""
}

// ParseOptions reads the user's RSYNC-OPTIONS, and refuses those that a finder can't honour.
func ParseOptions(args []string) (rsync.Options, error) {
	options, err := rsync.ParseOptions(args)
	if err != nil {
		return nil, err
	}
	return options, options.Check(whyRefused)
}

// MergeCriteria returns the criteria with those added that RSYNC-OPTIONS ask for.
func MergeCriteria(criteria scan.Criteria, userOptions rsync.Options) scan.Criteria {
	criteria.SizeOnly = criteria.SizeOnly || userOptions.Has("size-only")
	criteria.Checksum = criteria.Checksum || userOptions.Has("checksum")
	criteria.HardLinks = criteria.HardLinks || userOptions.Has("hard-links")
	if window, ok := userOptions.Last("modify-window"); ok {
		criteria.ModifyWindow, _ = strconv.Atoi(window) // rsync will refuse a bad one
	}
	return criteria
}

// dryRunArgs returns rsync's options for a scan. The scope's rules are to come on stdin.
func dryRunArgs(criteria scan.Criteria, scope *scan.Scope, userOptions rsync.Options, withDefaults bool) []string {
	var args []string
	addIf := func(wanted bool, more ...string) {
		if wanted {
			args = append(args, more...)
		}
	}
	addIf(withDefaults, "--archive")
	addIf(criteria.Checksum, "--checksum")
	addIf(criteria.HardLinks, "--hard-links")
	addIf(criteria.ModifyWindow != 0, "--modify-window="+strconv.Itoa(criteria.ModifyWindow))
	addIf(criteria.OneFileSystem, "--one-file-system")
	addIf(criteria.SizeOnly, "--size-only")
	addIf(!scope.Rules.Empty(), "--from0", "--exclude-from=-", "--no-from0")
	// The user's come after ours, so that they can override them.
	args = append(args, userOptions.Without(slices.Concat(implied, rsync.Chatter, rsync.Taken)).Args()...)
	return append(args, "--dry-run", "--no-relative")
}
