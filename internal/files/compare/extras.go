package compare

import (
	"fmt"
	"sync/atomic"

	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/listing"
	"syncpipe/internal/files/scan"
	"syncpipe/internal/files/tree"
	"syncpipe/internal/wire"
)

// appendExtraDifferences compares the ACLs and extended attributes of two entries of one type.
func appendExtraDifferences(why []wire.Reason, lister *listing.Lister, d *dir, source, target *file) ([]wire.Reason, error) {
	inSource, err := source.side.extras(lister, source.name, &source.entry)
	failed := source
	var inTarget listing.Extras
	if err == nil {
		inTarget, err = target.side.extras(lister, target.name, &target.entry)
		failed = target
	}
	if err != nil {
		if fault := failed.readError("read the attributes of", d.pathOf(source.name), err); fault != nil {
			return nil, fault
		}
	}
	if lister.Transfer.ACLs && (err != nil || inSource.ACLs != inTarget.ACLs) {
		why = append(why, wire.WhyACL)
	}
	if lister.Transfer.Xattrs && (err != nil || inSource.Xattrs != inTarget.Xattrs) {
		why = append(why, wire.WhyXattr)
	}
	return why, nil
}

// warnOfLackingSupport tells of an operand whose file system can't hold what is to be compared.
func warnOfLackingSupport(report scan.Report, transfer *files.Transfer, in *operand) {
	warn := func(what, option string) {
		if in.isTarget {
			report.Warn(fmt.Sprintf("the target %s can't hold %s, so an entry that has any will always differ; mount it with them, or leave out %s", in.base, what, option))
		} else {
			report.Warn(fmt.Sprintf("the source %s shows no %s, so a repair would remove the target's; mount it with them, or leave out %s", in.base, what, option))
		}
	}
	if transfer.ACLs && !in.support.ACLs {
		warn("POSIX ACLs", "-A")
	}
	if transfer.Xattrs && !in.support.Xattrs {
		warn("extended attributes", "-X")
	}
}

// sampledFiles is how many entries an extrasSample tries, beside the directories.
const sampledFiles = 256

// An extrasSample finds out whether a local source has ACLs or extended attributes
// that the scan leaves out. To try every entry would cost as much as to compare them.
type extrasSample struct {
	lister *listing.Lister
	report scan.Report

	filesTried       atomic.Int32
	sawACL, sawXattr atomic.Bool
}

func (s *extrasSample) try(source *file) {
	if !source.entry.IsDir() && s.filesTried.Load() >= sampledFiles {
		return
	}
	query := tree.AttributeQuery{ACLs: !s.lister.Transfer.ACLs && !s.sawACL.Load()}
	if !s.lister.Transfer.Xattrs && !s.sawXattr.Load() {
		query.Xattrs = func(name string) bool {
			return s.lister.Scope.Rules.CopiesXattr(name, filter.Sender, s.lister.User.IsRoot())
		}
	}
	if source.side.local == nil || !query.ACLs && query.Xattrs == nil {
		return
	}
	if !source.entry.IsDir() {
		s.filesTried.Add(1)
	}
	found, _ := source.side.local.Attributes(source.name, query) // they were not asked for, so it is no fault
	if len(found.Access)+len(found.Default) > 0 {
		s.sawACL.Store(true)
		s.report.NotCompared("ACLs that the source has (-A)")
	}
	if len(found.Xattrs) > 0 {
		s.sawXattr.Store(true)
		s.report.NotCompared("xattrs that the source has (-X)")
	}
}
