package main

import (
	"slices"
	"strconv"
	"sync/atomic"

	"syncpipe/internal/cli"
	"syncpipe/internal/files"
	"syncpipe/internal/files/filter"
	"syncpipe/internal/files/rsync"
	"syncpipe/internal/files/rsyncopts"
	"syncpipe/internal/files/rsyncscan"
	"syncpipe/internal/files/scan"
)

// compareFlags are those of rsync's options that may also stand before the --.
type compareFlags struct {
	SizeOnly      bool `group:"What differs:" help:"Ignore modification times."`
	Checksum      bool `group:"What differs:" short:"c" help:"Also compare the contents of files of equal size."`
	ModifyWindow  int  `group:"What differs:" placeholder:"SECONDS" help:"Take times this close for equal; -1 compares nanoseconds."`
	HardLinks     bool `group:"What differs:" short:"H" help:"Compare hard links, and report each group as one record."`
	ACLs          bool `group:"What differs:" short:"A" name:"acls" help:"Compare ACLs."`
	Xattrs        bool `group:"What differs:" short:"X" help:"Compare extended attributes."`
	Sparse        bool `group:"What differs:" short:"S" help:"Have the records ask apply to keep holes. A hole is no difference."`
	NumericIDs    bool `group:"What differs:" name:"numeric-ids" help:"Match owners on two machines by number, not by name."`
	OneFileSystem bool `group:"What differs:" short:"x" help:"Don't look inside mount points."`

	Update         bool   `group:"What is passed over:" short:"u" help:"Files that are newer in the target."`
	Existing       bool   `group:"What is passed over:" help:"Entries that the target lacks."`
	IgnoreExisting bool   `group:"What is passed over:" help:"Entries that the target has, except directories."`
	MaxSize        string `group:"What is passed over:" placeholder:"SIZE" help:"Files larger than this, such as 1.5g."`
	MinSize        string `group:"What is passed over:" placeholder:"SIZE" help:"Files smaller than this."`
}

func (f *compareFlags) passesOver() bool {
	return f.Update || f.Existing || f.IgnoreExisting || f.MaxSize != "" || f.MinSize != ""
}

// flagsAsRsyncArgs spells the flags that make a files.Transfer, so that they are read as if they stood after the --.
func (c *command) flagsAsRsyncArgs() []string {
	var args []string
	addIf := func(given bool, arg string) {
		if given {
			args = append(args, arg)
		}
	}
	f := &c.Compare
	addIf(f.HardLinks, "--hard-links")
	addIf(f.ACLs, "--acls")
	addIf(f.Xattrs, "--xattrs")
	addIf(f.Sparse, "--sparse")
	addIf(f.NumericIDs, "--numeric-ids")
	addIf(f.Update, "--update")
	addIf(f.Existing, "--existing")
	addIf(f.IgnoreExisting, "--ignore-existing")
	addIf(f.MaxSize != "", "--max-size="+f.MaxSize)
	addIf(f.MinSize != "", "--min-size="+f.MinSize)
	addIf(c.Rules.DeleteExcluded, "--delete-excluded")
	return args
}

// A request is the command line, with what stands before the -- and after it put together.
type request struct {
	options  scan.Options
	settings rsync.Settings
	asked    *rsyncopts.Parsed
	// whyRsync is empty if the walker is to scan.
	whyRsync string
	// rootReadsTarget is set by the walker, which knows the account on another machine too.
	rootReadsTarget atomic.Bool
}

func (c *command) readRequest(env *cli.Env, job *files.Job) (*request, error) {
	r := &request{settings: c.Rsync.Settings(slices.Concat(c.flagsAsRsyncArgs(), c.rsyncArgs))}
	var err error
	r.asked, err = r.settings.Parse(rsyncopts.Finder)
	if err != nil {
		return nil, err
	}
	r.whyRsync, err = c.chooseEngine(job, r.asked)
	if err != nil {
		return nil, err
	}
	ruleOptions := c.Rules.options()
	if r.whyRsync == "" { // otherwise rsync reads those after the -- itself
		ruleOptions = append(ruleOptions, r.asked.FilterOptions()...)
	}
	rules, err := filter.Parse(ruleOptions, r.asked.Transfer.DeleteExcluded, env.Stdin)
	if err != nil {
		return nil, err
	}
	warnings := rules.Warnings()
	if r.whyRsync != "" {
		warnings = slices.Concat(warnings, filter.WarningsForRsync(r.asked.FilterOptions()))
	}
	for _, warning := range warnings {
		env.Log.Warn(warning)
	}
	f := &c.Compare
	criteria := scan.Criteria{SizeOnly: f.SizeOnly, Checksum: f.Checksum, ModifyWindow: f.ModifyWindow, OneFileSystem: f.OneFileSystem}
	criteria = rsyncscan.MergeCriteria(criteria, r.asked)
	if r.whyRsync == "" {
		criteria.OneFileSystem = criteria.OneFileSystem || r.asked.Criteria.OneFileSystem
	}
	r.options = scan.Options{
		Job: job, Criteria: criteria, Transfer: r.asked.Transfer, Rules: rules, Part: c.Part,
		AllowEmptySource: c.Rsync.AllowEmptySource, Workers: int(c.Jobs), Log: env.Log, AtExit: env.AtExit,
	}
	return r, nil
}

// shaping returns the names of the options that the records are to carry.
func (r *request) shaping() []string {
	names := r.asked.Shaping()
	if r.options.Criteria.OneFileSystem && !r.asked.Criteria.OneFileSystem { // it stood before the --
		names = append(names, "one-file-system")
	}
	picksXattrs := r.options.Transfer.Xattrs && len(r.options.Rules.XattrRules()) > 0
	if picksXattrs && !slices.Contains(names, rsyncopts.XattrFilter) { // the rule stood before the --, or in a file
		names = append(names, rsyncopts.XattrFilter)
	}
	return names
}

// warnings tells of what may not do what the user thinks. barePaths is -0.
func (r *request) warnings(barePaths bool) []string {
	var warnings []string
	for _, pattern := range r.options.Rules.Spaced() {
		warnings = append(warnings, strconv.Quote(pattern)+" ends in white space, which counts as part of the name")
	}
	criteria, transfer := r.options.Criteria, r.options.Transfer
	if barePaths && (criteria.Checksum || criteria.ModifyWindow < 0) {
		warnings = append(warnings, "a bare path doesn't say why it differs; give what copies it rsync's -c or --modify-window=-1 too, or it will skip some")
	}
	if barePaths && (transfer.ACLs || transfer.Xattrs) {
		warnings = append(warnings, "a bare path doesn't ask for ACLs or extended attributes; give what copies it -A or -X too")
	}
	if barePaths && criteria.HardLinks {
		warnings = append(warnings, "a bare path doesn't name its hard links, so what copies it may not keep them; use records, without -0")
	}
	return slices.Concat(warnings, r.asked.Warnings(r.options.Job), r.options.Job.Hazards())
}
