package rsyncopts

import "strings"

// A Trait is something that the table says of an option. Traits combine with |.
type Trait uint32

const (
	takesValue Trait = 1 << iota

	// These say which runs of rsync are given the option.
	inScan
	inCopy
	inDelete

	// These say that the walker, or the native copier, can't honour it.
	rsyncScans
	rsyncCopies

	// Network is for a job's remote side. rsync refuses some of these between two local folders.
	Network
	// Access is needed by any run to reach the files.
	Access
	// Follows changes which entries a source has, by following links.
	Follows
	// Hides lets rsync leave out of its listing, on purpose, what the source has.
	Hides
	// PassesOver lets rsync leave a listed file uncopied without a word.
	PassesOver
	// Basis names a directory in which rsync looks for a file that it need not send.
	Basis
	// Backup keeps what is replaced or deleted.
	Backup

	// shapes decides what a right copy looks like, so both stages need it.
	shapes
	// deletes would have rsync remove entries, which only delete records may do.
	deletes
	// selects says which paths are in the job. A run that copies has its list instead.
	selects
	// prints changes rsync's output, which the stages read and never show.
	prints
)

// The usual combinations.
const (
	// everywhere is honoured by every engine.
	everywhere = inScan | inCopy
	// throughRsync is honoured only by rsync, in both stages.
	throughRsync = everywhere | rsyncScans | rsyncCopies
	// howToCopy changes no comparison, and only rsync copies that way.
	howToCopy = inCopy | rsyncCopies
	// toReach says how rsync gets at a remote side.
	toReach = Network | rsyncScans | rsyncCopies
)

// A row is one option of the table.
type row struct {
	// names are the long name, then any other that means the same. A name of one letter is the short form.
	names  string
	traits Trait
	// notInScan and notInCopy, if set, say why that stage refuses the option, and what to do instead.
	notInScan, notInCopy string
	// caveat is told to whoever gives the option.
	caveat string
}

func refused(names string, traits Trait, why string) row {
	return row{names: names, traits: traits, notInScan: why, notInCopy: why}
}

const (
	anotherJob   = "it turns rsync to another job than this transfer; run rsync by itself for that"
	seeSummary   = "has no effect, since rsync's own output isn't shown; see the summary, -v before the --, and -i for a list of changes"
	readsStderr  = "it changes the output that is read from rsync; leave it out, and redirect our stderr"
	hidesMissing = "a source that is missing must not pass for one without differences; name only sources that exist"
)

// table has every option of rsync 3.5. One that starts with "no-" has the row of the option that it turns off.
var table = []row{
	// What is kept.
	{names: "archive a", traits: everywhere},
	{names: "links l", traits: everywhere},
	{names: "perms p", traits: everywhere},
	{names: "times t", traits: everywhere},
	{names: "owner o", traits: everywhere},
	{names: "group g", traits: everywhere},
	{names: "D", traits: everywhere},
	{names: "devices", traits: everywhere},
	{names: "specials", traits: everywhere},
	{names: "omit-dir-times O", traits: everywhere},
	{names: "omit-link-times J", traits: everywhere},
	{names: "acls A", traits: everywhere | shapes},
	{names: "xattrs X", traits: everywhere | shapes},
	{names: "hard-links H", traits: everywhere | shapes},
	{names: "numeric-ids", traits: everywhere | shapes},
	{names: "atimes U", traits: throughRsync | shapes},
	{names: "crtimes N", traits: throughRsync | shapes},
	{names: "executability E", traits: throughRsync},
	{names: "chmod", traits: takesValue | throughRsync | shapes},
	{names: "chown", traits: takesValue | throughRsync | shapes},
	{names: "usermap", traits: takesValue | throughRsync | shapes},
	{names: "groupmap", traits: takesValue | throughRsync | shapes},
	{names: "super", traits: throughRsync},
	{names: "fake-super", traits: throughRsync | shapes},
	{names: "drop-D", traits: throughRsync},
	{names: "copy-devices", traits: throughRsync | shapes},
	{names: "write-devices", traits: throughRsync | shapes},
	{names: "open-noatime", traits: throughRsync},

	// Symbolic links.
	{names: "copy-links L", traits: throughRsync | Follows | shapes},
	{names: "copy-dirlinks k", traits: throughRsync | Follows | shapes},
	{names: "copy-unsafe-links", traits: throughRsync | Follows | shapes},
	{names: "keep-dirlinks K", traits: throughRsync | inDelete | shapes},
	{names: "safe-links", traits: throughRsync | PassesOver},
	{names: "munge-links", traits: throughRsync | shapes},

	// When two files differ.
	{names: "checksum c", traits: everywhere},
	{names: "size-only", traits: everywhere | rsyncCopies},
	{names: "modify-window @", traits: takesValue | everywhere | rsyncCopies},
	{names: "ignore-times I", traits: throughRsync | shapes},
	{names: "checksum-choice cc", traits: takesValue | throughRsync},
	{names: "checksum-seed", traits: takesValue | throughRsync},

	// Which files are copied.
	{names: "update u", traits: everywhere | PassesOver},
	{names: "existing ignore-non-existing", traits: everywhere | PassesOver},
	{names: "ignore-existing", traits: everywhere | PassesOver},
	{names: "max-size", traits: takesValue | everywhere | PassesOver},
	{names: "min-size", traits: takesValue | everywhere | PassesOver},
	{names: "append", traits: throughRsync | PassesOver},
	{names: "append-verify", traits: throughRsync | PassesOver},

	// Which paths are in the job.
	{names: "recursive r", traits: inScan | selects},
	{names: "dirs d", traits: inScan},
	{names: "old-dirs old-d", traits: inScan | rsyncScans | selects},
	{names: "inc-recursive i-r", traits: inScan},
	{names: "one-file-system x", traits: inScan | Hides | shapes},
	{names: "prune-empty-dirs m", traits: inScan | rsyncScans | selects | Hides | shapes},
	{names: "exclude", traits: takesValue | inScan | selects},
	{names: "include", traits: takesValue | inScan | selects},
	{names: "exclude-from", traits: takesValue | inScan | selects},
	{names: "include-from", traits: takesValue | inScan | selects},
	{names: "filter f", traits: takesValue | inScan | selects | Hides},
	{names: "F", traits: inScan | selects | Hides},
	{names: "cvs-exclude C", traits: inScan | selects},
	{names: "from0 0", traits: inScan},
	{names: "relative R", traits: selects},
	{names: "implied-dirs i-d", traits: inScan | rsyncScans | selects,
		notInCopy: "a copy would then be written through a link in the target; to keep such links, use -K"},
	refused("files-from", takesValue|selects, "it would leave the rest uncompared; to copy a list of paths, feed it to apply files -0"),
	{names: "ignore-missing-args", notInScan: hidesMissing},

	// Deleting.
	{names: "delete", traits: deletes},
	{names: "delete-before", traits: deletes},
	{names: "delete-during del", traits: deletes},
	{names: "delete-delay", traits: deletes},
	{names: "delete-after", traits: deletes},
	{names: "delete-excluded", traits: deletes | shapes},
	{names: "force", traits: deletes},
	refused("delete-missing-args", deletes, hidesMissing),
	refused("max-delete", takesValue|deletes, "each run of rsync would count for itself; give apply its own --max-delete, before the --"),
	refused("remove-source-files remove-sent-files", deletes, "a source is never changed; remove it once the finder reports no differences"),
	refused("ignore-errors", 0, "it would hide what could not be read; leave that out with --exclude"),

	// How files are written.
	{names: "sparse S", traits: inCopy | shapes},
	{names: "fsync", traits: inCopy},
	{names: "bwlimit", traits: takesValue | inCopy},
	{names: "whole-file W", traits: inCopy},
	{names: "partial", traits: inCopy},
	{names: "partial-dir", traits: takesValue | inScan | howToCopy},
	{names: "delay-updates", traits: inScan | howToCopy, caveat: "holds for each batch, not for the whole job"},
	{names: "inplace", traits: howToCopy},
	{names: "preallocate", traits: howToCopy},
	{names: "temp-dir T", traits: takesValue | howToCopy},
	{names: "block-size B", traits: takesValue | howToCopy},
	{names: "fuzzy y", traits: howToCopy},
	{names: "mkpath", traits: inScan | howToCopy},
	{names: "backup b", traits: inScan | howToCopy | inDelete | Backup | shapes},
	{names: "backup-dir", traits: takesValue | inScan | howToCopy | inDelete | Backup | shapes},
	{names: "suffix", traits: takesValue | inScan | howToCopy | inDelete | Backup},
	// With these two, a dry run shows no difference for a file that the target still lacks.
	{names: "link-dest", traits: takesValue | howToCopy | Basis | shapes},
	{names: "copy-dest", traits: takesValue | howToCopy | Basis},
	{names: "compare-dest", traits: takesValue | throughRsync | Basis | shapes},
	{names: "compress z", traits: everywhere},
	{names: "compress-choice zc", traits: takesValue | inScan | howToCopy},
	{names: "compress-level zl", traits: takesValue | inScan | howToCopy},
	{names: "compress-threads zt", traits: takesValue | howToCopy},
	{names: "old-compress", traits: inScan | howToCopy},
	{names: "new-compress", traits: inScan | howToCopy},
	{names: "skip-compress", traits: takesValue | howToCopy},
	{names: "max-alloc", traits: takesValue | everywhere},
	{names: "stop-at", traits: takesValue | throughRsync},
	{names: "stop-after time-limit", traits: takesValue | throughRsync, caveat: "holds for each run of rsync; --stop-at ends the whole job"},
	{names: "dry-run n", notInCopy: "give apply its own --dry-run, before the --"},

	// Reaching the files.
	{names: "rsh e", traits: takesValue},
	{names: "rsync-path", traits: takesValue | toReach},
	{names: "remote-option M", traits: takesValue | toReach},
	{names: "port", traits: takesValue | toReach},
	{names: "address", traits: takesValue | toReach},
	{names: "sockopts", traits: takesValue | toReach},
	{names: "password-file", traits: takesValue | toReach},
	{names: "early-input", traits: takesValue | toReach},
	{names: "timeout", traits: takesValue | toReach},
	{names: "contimeout", traits: takesValue | toReach},
	{names: "protocol", traits: takesValue | toReach},
	{names: "iconv", traits: takesValue | toReach | shapes},
	{names: "ipv4 4", traits: toReach},
	{names: "ipv6 6", traits: toReach},
	{names: "blocking-io", traits: Network},
	{names: "secluded-args s", traits: Network},
	{names: "protect-args", traits: Network}, // not respelled, for an rsync that knows only this name
	{names: "old-args", traits: Network},
	{names: "trust-sender", traits: Network},
	{names: "copy-as", traits: takesValue | Access | rsyncScans | rsyncCopies},
	{names: "insecure-links", traits: Access | rsyncScans | rsyncCopies},
	{names: "confine-root", traits: takesValue | Access | rsyncScans | rsyncCopies},

	// Output.
	{names: "itemize-changes i"},
	{names: "verbose v"},
	{names: "human-readable h"},
	{names: "8-bit-output 8"},
	{names: "motd"},
	{names: "quiet q", traits: prints},
	{names: "progress", traits: prints},
	{names: "P", traits: prints},
	{names: "info", traits: takesValue | prints, caveat: seeSummary},
	{names: "debug", traits: takesValue | prints, caveat: seeSummary},
	{names: "stats", traits: prints, caveat: seeSummary},
	{names: "out-format log-format", traits: takesValue | prints, caveat: seeSummary},
	{names: "outbuf", traits: takesValue | prints, caveat: seeSummary},
	{names: "log-file", traits: takesValue | howToCopy | inDelete},
	{names: "log-file-format", traits: takesValue | howToCopy | inDelete},
	refused("stderr", takesValue, readsStderr),
	refused("msgs2stderr", 0, readsStderr),

	// Other jobs.
	refused("list-only", 0, anotherJob),
	refused("read-batch", takesValue, anotherJob),
	refused("write-batch", takesValue, anotherJob),
	refused("only-write-batch", takesValue, anotherJob),
	refused("daemon", 0, anotherJob),
	refused("config", takesValue, anotherJob),
	refused("dparam", takesValue, anotherJob),
	refused("server", 0, anotherJob),
	refused("sender", 0, anotherJob),
	refused("version V", 0, anotherJob),
	refused("help", 0, anotherJob),
}

// unknown is the row of an option that the table lacks. It is left to rsync, which may be newer.
var unknown = row{traits: throughRsync}

var rowsByName = func() map[string]row {
	rows := map[string]row{}
	for _, r := range table {
		for name := range strings.FieldsSeq(r.names) {
			rows[name] = r
		}
	}
	return rows
}()

func (r row) longName() string {
	name, _, _ := strings.Cut(r.names, " ")
	return name
}
