// Package rsyncopts says what each of rsync's options means to the two stages of a file job.
//
// Both stages may be given the same list. Each honours what concerns it, by itself or through rsync.
package rsyncopts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"syncpipe/internal/files"
)

// Parsed is what a list of RSYNC-OPTIONS asks for.
type Parsed struct {
	Transfer files.Transfer
	Criteria Criteria
	// Rules are the filter options in order, and then the rules that rsync adds for --backup and --partial-dir.
	Rules []Rule
	// Shell is the value of -e, or empty.
	Shell string
	// Progress asks for a status line.
	Progress bool
	// Options are all that were given.
	Options Options

	withDefaults, recursive bool
}

// Criteria are the options that say when two files differ.
type Criteria struct {
	Checksum, SizeOnly, OneFileSystem bool
	// ModifyWindow is in seconds. Below 0, nanoseconds count.
	ModifyWindow int
}

// Parse reads RSYNC-OPTIONS, which add to -a if withDefaults is set. It refuses
// what neither stage can honour; Check refuses what one can't.
func Parse(args []string, withDefaults bool) (*Parsed, error) {
	options, err := Read(args)
	if err != nil {
		return nil, err
	}
	if err := options.refuse(func(o Option) string { return o.refusedByBoth() }); err != nil {
		return nil, err
	}
	p := &Parsed{Options: options, Rules: rulesOf(options), withDefaults: withDefaults}
	if withDefaults {
		p.Transfer, p.recursive = files.Archive(), true
	}
	for _, o := range options {
		if err := p.take(o); err != nil {
			return nil, fmt.Errorf("rsync option %s: %w", o, err)
		}
	}
	// rsync gives up on the times of directories in which it makes backups.
	p.Transfer.OmitDirTimes = p.Transfer.OmitDirTimes || options.BacksUpInPlace()
	return p, nil
}

// take sets what one option asks for. As for rsync, a later option overrides an earlier one.
func (p *Parsed) take(o Option) (err error) {
	name, isNegation := o.positive()
	for _, flag := range p.switchesOf(name) {
		*flag = !isNegation
	}
	switch o.Name {
	case "acls":
		p.Transfer.Perms = true
	case "rsh":
		p.Shell = o.Value
	case "info":
		p.Progress = p.Progress || slices.ContainsFunc(strings.Split(o.Value, ","), isProgressFlag)
	case "modify-window":
		p.Criteria.ModifyWindow, err = strconv.Atoi(o.Value)
		if err != nil {
			return errNoSeconds
		}
	case "max-size":
		p.Transfer.MaxSize, err = parseLimit(o.Value)
	case "min-size":
		p.Transfer.MinSize, err = parseLimit(o.Value)
	case "bwlimit":
		p.Transfer.BytesPerSecond, err = ParseSize(o.Value, 'K')
	case "no-bwlimit":
		p.Transfer.BytesPerSecond = 0
	}
	return err
}

// switchesOf returns the fields that an option turns on, and its negation off.
func (p *Parsed) switchesOf(name string) []*bool {
	t, c := &p.Transfer, &p.Criteria
	return map[string][]*bool{
		"archive":   {&p.recursive, &t.Links, &t.Perms, &t.Times, &t.Group, &t.Owner, &t.Devices, &t.Specials},
		"recursive": {&p.recursive}, "links": {&t.Links}, "perms": {&t.Perms}, "times": {&t.Times},
		"owner": {&t.Owner}, "group": {&t.Group},
		"D": {&t.Devices, &t.Specials}, "devices": {&t.Devices}, "specials": {&t.Specials},
		"acls": {&t.ACLs}, "xattrs": {&t.Xattrs}, "hard-links": {&t.HardLinks}, "sparse": {&t.Sparse},
		"numeric-ids": {&t.NumericIDs}, "omit-dir-times": {&t.OmitDirTimes}, "omit-link-times": {&t.OmitLinkTimes},
		"update": {&t.Update}, "existing": {&t.Existing}, "ignore-existing": {&t.IgnoreExisting},
		"delete-excluded": {&t.DeleteExcluded},
		"fsync":           {&t.Fsync}, "compress": {&t.Compress}, "itemize-changes": {&t.Itemize},
		"checksum": {&c.Checksum}, "size-only": {&c.SizeOnly}, "one-file-system": {&c.OneFileSystem},
		"progress": {&p.Progress}, "P": {&p.Progress},
	}[name]
}

func isProgressFlag(flag string) bool {
	return slices.Contains([]string{"progress", "progress1", "progress2"}, strings.ToLower(flag))
}

// NeedsRsyncToScan names the first option that the walker can't honour, or returns "".
func (p *Parsed) NeedsRsyncToScan() string {
	if o, found := p.firstBeyond(rsyncScans, "one-file-system", "xattrs"); found {
		return "only rsync compares with " + o
	}
	if p.ReadsNulSeparated() {
		return "only rsync reads rules under --from0"
	}
	if !p.recursive {
		return "only rsync compares without --recursive"
	}
	return ""
}

// ReadsNulSeparated reports whether any rule reads a file under --from0.
func (p *Parsed) ReadsNulSeparated() bool {
	return slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.NulSeparated })
}

// NeedsRsyncToCopy names the first option that the native copier can't honour, or returns "".
func (p *Parsed) NeedsRsyncToCopy() string {
	if o, found := p.firstBeyond(rsyncCopies, "xattrs"); found {
		return "only rsync copies with " + o
	}
	if i := slices.IndexFunc(p.Options, Option.picksXattrs); i >= 0 {
		return "only rsync copies with " + p.Options[i].String()
	}
	return ""
}

// firstBeyond spells the first option that has the trait,
// or that is one of those which mean more when they are given twice.
func (p *Parsed) firstBeyond(trait Trait, strongerTwice ...string) (string, bool) {
	for i, o := range p.Options {
		switch {
		case o.is(trait):
			return o.String(), true
		case slices.Contains(strongerTwice, o.Name) && p.Options[:i].Has(o.Name):
			return o.String() + " given twice", true
		}
	}
	return "", false
}

// XattrFilter stands in a Shaping for the filter rules that pick extended attributes.
const XattrFilter = "filter"

// Shaping returns the long names of the options in force that decide what a right copy looks like, sorted.
func (p *Parsed) Shaping() []string {
	var names []string
	for _, o := range p.Options.Only(shapes) {
		if name, _ := o.positive(); p.Options.Has(name) {
			names = append(names, name)
		}
	}
	if p.Transfer.Xattrs && slices.ContainsFunc(p.Options, Option.picksXattrs) {
		names = append(names, XattrFilter)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Shapes reports whether Shaping could return a name.
func Shapes(name string) bool { return rowsByName[name].traits&shapes != 0 || name == XattrFilter }
