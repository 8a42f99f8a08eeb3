package main

import (
	"fmt"
	"os"

	"syncpipe/internal/finder"
)

// coverage says what either engine compares under the request's options. Without updates, that is only the names.
func (r *request) coverage(updates bool) finder.Coverage {
	c := finder.Coverage{Compared: []string{"names"}, UnlessSeen: []string{"ACLs", "xattrs"}}
	if updates {
		r.noteAttributes(&c)
		r.noteRewrittenAttributes(&c)
	}
	r.noteOmittedEntries(&c)
	return c
}

func (r *request) noteAttributes(c *finder.Coverage) {
	criteria, transfer := r.options.Criteria, r.options.Transfer
	c.Note(true, "types")
	c.Note(true, "sizes")
	c.Note(criteria.Checksum, "contents")
	r.noteTimes(c)
	c.Note(transfer.Perms, "modes")

	// Both engines pass over an owner that a copy could not be given.
	isRoot := r.rootReadsTarget.Load() || !r.options.Job.Target.Remote() && os.Geteuid() == 0
	setsAnyOwner := isRoot && !r.asked.Options.Has("no-super")
	limit := " where they can be set"
	if setsAnyOwner {
		limit = ""
	}
	switch {
	case transfer.Owner && transfer.Group:
		c.Note(true, "owners and groups"+limit)
	case transfer.Owner:
		c.Note(true, "owners"+limit)
		c.Note(false, "groups")
	case transfer.Group:
		c.Note(true, "groups"+limit)
		c.Note(false, "owners")
	default:
		c.Note(false, "owners and groups")
	}

	if r.asked.Options.Has("copy-links") {
		c.Note(true, "what symlinks lead to")
	} else {
		c.Note(transfer.Links, "symlinks")
	}
	c.Note(criteria.HardLinks, "hard links")
	c.Note(transfer.ACLs, "ACLs")
	if transfer.Xattrs && len(r.options.Rules.XattrRules()) > 0 {
		c.Note(true, "the xattrs that the rules choose")
	} else {
		c.Note(transfer.Xattrs, "xattrs")
	}
}

// noteRewrittenAttributes is for options that have the target compared with something else than the source has.
func (r *request) noteRewrittenAttributes(c *finder.Coverage) {
	options := r.asked.Options
	c.Omit(options.Has("chmod"), "the source's own modes (--chmod)")
	for _, name := range []string{"chown", "usermap", "groupmap"} {
		c.Omit(options.Has(name), "the source's own owners or groups (--"+name+")")
	}
	for _, name := range []string{"copy-dirlinks", "copy-unsafe-links", "keep-dirlinks"} {
		c.Omit(options.Has(name), "the symlinks that --"+name+" follows")
	}
}

func (r *request) noteTimes(c *finder.Coverage) {
	criteria, transfer := r.options.Criteria, r.options.Transfer
	// Even without --times a file differs by its time, unless its contents decide.
	if criteria.SizeOnly || !transfer.Times && criteria.Checksum {
		c.Note(false, "mtimes")
		return
	}
	times := "mtimes"
	if !transfer.Times {
		times = "mtimes of files"
	}
	if criteria.ModifyWindow > 0 {
		times += fmt.Sprintf(" within %ds", criteria.ModifyWindow)
	} else if criteria.ModifyWindow < 0 {
		times += " to the nanosecond"
	}
	c.Note(true, times)
	c.Omit(!transfer.Times || transfer.OmitDirTimes, "mtimes of directories")
	c.Omit(!transfer.Times || transfer.OmitLinkTimes, "mtimes of symlinks")
}

func (r *request) noteOmittedEntries(c *finder.Coverage) {
	options, transfer := r.asked.Options, r.options.Transfer
	c.Omit(!r.options.Rules.Empty() || len(r.asked.Rules) > 0, "what the filter rules exclude")
	if size, given := options.Last("max-size"); given && transfer.MaxSize != nil {
		c.Note(false, "files over "+size)
	}
	if size, given := options.Last("min-size"); given && transfer.MinSize != nil {
		c.Note(false, "files under "+size)
	}
	c.Omit(transfer.Update, "files that are newer in the target")
	c.Omit(transfer.Existing, "entries that the target lacks")
	c.Omit(transfer.IgnoreExisting, "files that the target has")
	c.Omit(r.options.Criteria.OneFileSystem || r.asked.Criteria.OneFileSystem, "other file systems")
	c.Omit(!r.asked.Recursive(), "what subdirectories hold")
	c.Omit(len(r.options.Job.OffLimits) > 0, "the operand that lies inside another")
	c.Omit(options.Has("append") || options.Has("append-verify"), "files that are no shorter in the target")
	c.Omit(options.Has("safe-links"), "symlinks that lead out of the tree")
	c.Omit(options.Has("prune-empty-dirs"), "empty directories")
	c.Omit(options.Has("compare-dest"), "files that --compare-dest has")
	c.Omit(options.Has("remote-option"), "whatever --remote-option leaves out")
}
