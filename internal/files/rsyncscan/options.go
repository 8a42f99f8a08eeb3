package rsyncscan

import (
	"strconv"

	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/scan"
)

// MergeCriteria returns the criteria with those added that RSYNC-OPTIONS ask for.
func MergeCriteria(criteria scan.Criteria, asked *rsyncopts.Parsed) scan.Criteria {
	criteria.SizeOnly = criteria.SizeOnly || asked.Criteria.SizeOnly
	criteria.Checksum = criteria.Checksum || asked.Criteria.Checksum
	criteria.HardLinks = criteria.HardLinks || asked.Transfer.HardLinks
	if asked.Options.Has("modify-window") {
		criteria.ModifyWindow = asked.Criteria.ModifyWindow
	}
	return criteria
}

// dryRunArgs returns rsync's options for a scan. The scope's rules are to come on stdin.
func dryRunArgs(criteria scan.Criteria, scope *scan.Scope, asked *rsyncopts.Parsed, withDefaults, withDeletes bool) []string {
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
	addIf(!scope.Rules.Empty(), "--from0", "--filter=merge -", "--no-from0")
	addIf(asked.Transfer.DeleteExcluded && withDeletes, "--delete-excluded") // which implies --delete
	// The user's come after ours, so that they can override them.
	args = append(args, asked.ScanArgs()...)
	return append(args, "--dry-run")
}
