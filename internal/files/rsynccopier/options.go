package rsynccopier

import (
	"regexp"
	"slices"
	"strings"

	"syncpipe/internal/files/rsync"
)

// defaults are rsync's -a without the recursion.
const defaults = "-lptgoD"

var (
	// implied holds what every run has anyway, or what only adds to its output.
	implied = slices.Concat(rsync.Chatter, rsync.Taken,
		rsync.NameSet("from0 files-from relative ignore-missing-args quiet out-format log-format info debug progress stats outbuf"))

	deletes     = rsync.NameSet("del force max-delete remove-source-files remove-sent-files")
	filters     = rsync.NameSet("exclude include exclude-from include-from filter F cvs-exclude prune-empty-dirs")
	changesList = rsync.NameSet("recursive old-dirs old-d no-dirs no-relative no-implied-dirs no-i-d no-from0")

	// onDelete holds what bears on removing an entry.
	onDelete = rsync.NameSet("backup no-backup backup-dir suffix keep-dirlinks log-file log-file-format")
	// passesOver holds what makes rsync leave out a listed file without a word.
	passesOver = rsync.NameSet("update existing ignore-non-existing ignore-existing max-size min-size safe-links append append-verify")

	// xattrRule matches a filter rule that picks extended attributes, not files.
	xattrRule = regexp.MustCompile(`^([-+],?|(in|ex)clude,)[a-z!/]*x[a-z!/]*[ _]`)
)

func whyRefused(o rsync.Option) string {
	switch {
	case deletes.Has(o), strings.HasPrefix(o.Name, "delete"):
		return "only delete records remove anything, under apply's own --delete and --max-delete"
	case filters.Has(o) && (o.Name != "filter" || !xattrRule.MatchString(o.Value)):
		return "the records say what is copied; filter in the finder"
	case changesList.Has(o), o.Name == "files-from" && o.Value != "-":
		return "the records say what is copied, and it would change that list"
	case o.Name == "dry-run":
		return "give apply its own --dry-run, before the --"
	}
	return ""
}

// copyArgs returns the options of a run that copies.
func copyArgs(options rsync.Options, withDefaults bool) []string {
	var args []string
	if withDefaults {
		args = append(args, defaults)
	}
	for _, arg := range options.Without(implied).Args() {
		if arg == "-P" {
			arg = "--partial"
		}
		args = append(args, arg)
	}
	return append(args, "--ignore-missing-args")
}
